"""Insert files: rows of a relation go into an empty VALUES block, and triples come out, with no store involved."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyoxigraph as ox
from numpy.typing import NDArray

from egolink import progress
from egolink.errors import InputError
from egolink.graph.dictionary import UNBOUND, Dictionary, Ids, Rows
from egolink.graph.rows import distinct
from egolink.graph.terms import Term, Triple, is_blank, is_iri, is_literal
from egolink.store.blank_nodes import blank_iri
from egolink.store.queries import QueryFile

log = logging.getLogger(__name__)

_ROWS_PER_CHUNK = 20_000
_MARKER = "urn:egolink:variable:"

_OPAQUE = re.compile(
    r'''<[^<>"{}|^`\\\x00-\x20]*>|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"'''
    r"""|'''(?:\\.|[^\\])*?'''|'(?:\\.|[^'\\\n])*'|\\.|#[^\n]*""",
    re.DOTALL,
)
_FORM = re.compile(r"(?<![\w:?$])INSERT\s*(?P<template>\{[^{}]*\})\s*WHERE\s*(?P<where>\{.*\})\s*\Z", re.I | re.DOTALL)
_EMPTY_VALUES = re.compile(r"VALUES\s*(?P<variables>[?$]\w+|\([\s\w?$]+\))\s*\{(?P<rows>\s*)\}", re.I)
_VARIABLE = re.compile(r"[?$](\w+)")
_UNSOUND = re.compile(r"(?<![\w:?$-])(WITH|DELETE|SERVICE|GRAPH|SELECT|NOW|RAND|UUID|STRUUID|BNODE)(?![\w:-])", re.I)


@dataclass(frozen=True)
class _Insert:
    place: str
    arity: int
    variables: list[str]
    template: list[Triple]
    """Its variables are spelt `?name`."""
    before_rows: str
    after_rows: str
    """With the rows between them, these make a SELECT of the template's variables."""


def check_insert(query: QueryFile) -> int:
    """Raise if the file cannot be used; otherwise return how many columns its VALUES block takes."""
    return _parse(query).arity


def instantiate(query: QueryFile, rows: Rows, terms: Dictionary) -> list[Triple]:
    """The distinct triples that the insert file makes of `rows`."""
    insert = _parse(query)
    if rows.shape[1] != insert.arity:
        raise InputError(
            f"{insert.place}: VALUES has {insert.arity} variables, but the relation has {rows.shape[1]} columns."
        )
    spellings = _spellings(rows, terms, insert.place)
    made = Dictionary()
    parts = [np.empty((0, 3), np.int32)]
    with progress.task(f"Applying {query.path.name}", len(rows)) as advance:
        for start in range(0, len(rows), _ROWS_PER_CHUNK):
            chunk = spellings[rows[start : start + _ROWS_PER_CHUNK]].tolist()
            parts.append(_fill_template(insert, _solve(insert, chunk, made), made))
            advance(len(chunk))
    triples = distinct(np.concatenate(parts))
    if len(rows) and not len(triples):
        log.warning(
            "%s made no triple of %d rows. Its WHERE sees those rows only, not the store.", query.path, len(rows)
        )
    for term in made.decode(np.unique(triples[:, 0])):
        if is_literal(term):
            raise InputError(f"{insert.place}: the literal {term} would be a subject. Make an IRI of it with BIND.")
    for term in made.decode(np.unique(triples[:, 1])):
        if not is_iri(term):
            raise InputError(f"{insert.place}: the literal {term} would be a predicate. Make an IRI of it with BIND.")
    return list(zip(*map(made.decode, triples.T), strict=True))


def _parse(query: QueryFile) -> _Insert:
    text, place = query.text, str(query.path)
    code = _OPAQUE.sub(lambda match: " " * len(match[0]), text)
    if unsound := _UNSOUND.search(code):
        line = text.count("\n", 0, unsound.start()) + 1
        raise InputError(
            f"{place}:{line}: an insert file cannot use {unsound[0]}. It is applied to a few rows at a time, apart from "
            "any store, and must give the same triples on every run. Compute values with BIND or in a rule."
        )
    form = _FORM.search(code)
    blocks = [block for block in _EMPTY_VALUES.finditer(code) if _is_empty(text[slice(*block.span("rows"))])]
    if not form or len(blocks) != 1:
        raise InputError(
            f"{place}: write one INSERT {{ ... }} WHERE {{ ... }} with exactly one empty block such as "
            "VALUES (?a ?b) { }, which takes the relation's rows."
        )
    prologue, rows_at = text[: form.start()], blocks[0].end() - 1
    variables = sorted(set(_VARIABLE.findall(form["template"])))
    if not variables:
        raise InputError(f"{place}: the INSERT template uses no variable.")
    columns = _VARIABLE.findall(blocks[0]["variables"])
    for name in variables:
        if name not in _VARIABLE.findall(form["where"]):
            raise InputError(f"{place}: ?{name} is in the INSERT template, but nothing in WHERE binds it.")
    insert = _Insert(
        place,
        len(columns),
        variables,
        _read_template(place, prologue, text[slice(*form.span("template"))], variables),
        before_rows=f"{prologue} SELECT {_listed(variables)} {text[form.start('where') : blocks[0].start()]}"
        f"VALUES ({_listed(columns)}) {{",
        after_rows=text[rows_at:],
    )
    _solve(insert, [], Dictionary())
    return insert


def _is_empty(block: str) -> bool:
    return not re.sub(r"#.*", "", block).strip()


def _listed(variables: Sequence[str]) -> str:
    return " ".join(f"?{name}" for name in variables)


def _read_template(place: str, prologue: str, template: str, variables: Sequence[str]) -> list[Triple]:
    """Have the SPARQL engine expand the template's abbreviations, with a marker standing in for each variable."""
    markers = {f"<{_MARKER}{name}>": f"?{name}" for name in variables}
    query = f"{prologue} CONSTRUCT {template} WHERE {{ VALUES ({_listed(variables)}) {{ ({' '.join(markers)}) }} }}"
    found = [[str(term) for term in triple] for triple in _run(place, query)]
    blanks = dict.fromkeys(term for triple in found for term in triple if is_blank(term))
    names = markers | {label: f"_:{number}" for number, label in enumerate(blanks)}
    return [(names.get(s, s), names.get(p, p), names.get(o, o)) for s, p, o in found]


def _run(place: str, query: str) -> Any:
    try:
        return ox.Store().query(query)
    except SyntaxError as error:
        raise InputError(f"{place}: not valid SPARQL: {error.msg}") from error


def _spellings(rows: Rows, terms: Dictionary, place: str) -> NDArray[np.object_]:
    """Each id's term as VALUES takes it."""
    spellings = np.empty(len(terms), object)
    ids = np.unique(rows)
    used = terms.decode(ids)
    if any(map(is_blank, used)):
        log.warning(
            "%s: a publication cannot point at blank nodes of the source, so it uses new IRIs for them, which do not "
            "join with the source. Give those nodes IRIs.",
            place,
        )
    spellings[ids] = [blank_iri(term) if is_blank(term) else term for term in used]
    return spellings


def _solve(insert: _Insert, chunk: list[list[Term]], made: Dictionary) -> Rows:
    """The values of the template's variables, a row per solution."""
    values = "".join([f"({' '.join(row)})" for row in chunk])
    # One TSV text is several times quicker to take apart than a Python object per term is to make.
    table = _run(insert.place, insert.before_rows + values + insert.after_rows).serialize(
        format=ox.QueryResultsFormat.TSV
    )
    cells = table.decode().replace("\n", "\t").split("\t")[len(insert.variables) : -1]
    ids = {cell: made.add(_term_of(cell)) if cell else UNBOUND for cell in dict.fromkeys(cells)}
    solutions = np.fromiter(map(ids.__getitem__, cells), np.int32, len(cells)).reshape(-1, len(insert.variables))
    for row, column in np.argwhere(solutions == UNBOUND)[:1]:
        known = [
            f"?{name} = {made[i]}" for name, i in zip(insert.variables, solutions[row], strict=True) if i != UNBOUND
        ]
        raise InputError(
            f"{insert.place}: ?{insert.variables[column]} is unbound, so triples would be lost"
            f"{' where ' if known else ''}{', '.join(known)}. Check the BIND that makes it."
        )
    return solutions


def _term_of(cell: str) -> Term:
    """TSV abbreviates numbers and booleans as Turtle does."""
    if is_iri(cell):
        return cell
    return str(next(ox.parse(f"[] a {cell} .", ox.RdfFormat.TURTLE)).object)


def _fill_template(insert: _Insert, solutions: Rows, made: Dictionary) -> Rows:
    columns: dict[Term, Ids] = {f"?{name}": solutions[:, number] for number, name in enumerate(insert.variables)}
    for triple in insert.template:
        for term in triple:
            if term in columns:
                continue
            if is_blank(term):
                columns[term] = made.encode(blank_iri(term, *row) for row in made.decode_rows(solutions))
            else:
                columns[term] = np.full(len(solutions), made.add(term), np.int32)
    parts = [np.column_stack([columns[term] for term in triple]) for triple in insert.template]
    return distinct(np.concatenate([np.empty((0, 3), np.int32), *parts]))

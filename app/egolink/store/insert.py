"""Insert files: rows of a relation go into an empty VALUES block, and triples come out, with no store involved."""

import logging
from dataclasses import dataclass

import numpy as np
import pyoxigraph as ox
from numpy.typing import NDArray

from egolink import progress
from egolink.errors import InputError
from egolink.graph.dictionary import UNBOUND, Dictionary, Ids, Rows
from egolink.graph.rows import union
from egolink.graph.terms import Term, Triple, is_blank, is_iri
from egolink.store import sparql
from egolink.store.blank_nodes import blank_iri
from egolink.store.queries import QueryFile
from egolink.store.tokens import SparqlError, closing, tokenize

log = logging.getLogger(__name__)

_ROWS_PER_CHUNK = 10_000
_NO_TRIPLES: Rows = np.empty((0, 3), np.int32)
_NO_SUBQUERY = {"SELECT": "an insert file sees a few rows at a time, so it cannot hold a subquery. Use a rule."}


@dataclass(frozen=True)
class _Insert:
    query: QueryFile
    template: tuple[Triple, ...]
    variables: tuple[str, ...]
    row_format: str
    before_rows: str
    after_rows: str
    """With the rows between them, these make a SELECT of the template's variables."""


def check_insert(query: QueryFile) -> int:
    """Raise if the file cannot be used; otherwise return how many columns its VALUES block takes."""
    _parse(query)
    return len(query.variables)


def instantiate(query: QueryFile, rows: Rows, terms: Dictionary) -> list[Triple]:
    """The distinct triples that the insert file makes of `rows`."""
    insert = _parse(query)
    if rows.shape[1] != len(query.variables):
        raise InputError(
            f"{query.path}: VALUES has {len(query.variables)} variables, "
            f"but {query.header.relation} has {rows.shape[1]} columns."
        )
    spellings = _spellings(query, rows, terms)
    made = Dictionary()
    parts = []
    with progress.task(f"Applying {query.name}", len(rows)) as advance:
        for start in range(0, len(rows), _ROWS_PER_CHUNK):
            chunk = spellings[rows[start : start + _ROWS_PER_CHUNK]].tolist()
            parts.append(_fill_template(insert, _solve(insert, chunk, made), made))
            advance(len(chunk))
    triples = union(_NO_TRIPLES, *parts)
    if len(rows) and not len(triples):
        log.warning("%s made no triple of %d rows. Its WHERE sees those rows, not the store.", query.path, len(rows))
    for term in made.decode(np.unique(triples[:, :2])):
        if not is_iri(term):
            raise InputError(f"{query.path}: {term} would be a subject or predicate. Make an IRI of it with BIND.")
    return list(zip(*map(made.decode, triples.T), strict=True))


def _parse(query: QueryFile) -> _Insert:
    text, tokens = query.text, tokenize(query.text)
    form = tokens[sparql.form_position(tokens, "INSERT")]
    try:
        sparql.refuse_keywords(tokens, _NO_SUBQUERY)
        end = next(token.end for token in reversed(tokens) if token.text == "}")
        construction = sparql.parse_construct(f"{text[: form.start]}CONSTRUCT{text[form.end : end]}")
    except SparqlError as error:
        raise InputError(f"{query.path}:{error.line}: {error.problem}") from None
    select = construction.selection.text
    tokens = tokenize(select)
    openings = (
        next(at for at in range(start, len(tokens)) if tokens[at].text == "{")
        for start, token in enumerate(tokens)
        if token.text == "VALUES"
    )
    opening = next(at for at in openings if closing(tokens, at) == at + 1)
    # The short form, VALUES ?x { }, takes its values without brackets.
    row_format = "({})" if tokens[opening - 1].text == ")" else " {} "
    before, after = select[: tokens[opening].end], select[tokens[opening].end :]
    return _Insert(query, construction.template, construction.selection.variables, row_format, before, after)


def _spellings(query: QueryFile, rows: Rows, terms: Dictionary) -> NDArray[np.object_]:
    """Each id's term as VALUES takes it."""
    ids = np.unique(rows)
    used = terms.decode(ids)
    if any(map(is_blank, used)):
        log.warning(
            "%s: a publication cannot point at blank nodes of the source, so it has new IRIs for them, which do not "
            "join with the source. Give those nodes IRIs.",
            query.path,
        )
    spellings = np.empty(len(terms), object)
    spellings[ids] = [blank_iri(term) if is_blank(term) else term for term in used]
    return spellings


def _solve(insert: _Insert, chunk: list[list[Term]], made: Dictionary) -> Rows:
    """The values of the template's variables, a row per solution."""
    values = "".join([insert.row_format.format(" ".join(row)) for row in chunk])
    answer = ox.Store().query(insert.before_rows + values + insert.after_rows)
    assert isinstance(answer, ox.QuerySolutions)
    # One TSV text is quicker to take apart than a Python object per term is to make.
    table = answer.serialize(format=ox.QueryResultsFormat.TSV) or b""
    width = len(insert.variables)
    cells = table.decode().replace("\n", "\t").split("\t")[width:-1]
    ids = {cell: made.add(_term_of(cell)) if cell else UNBOUND for cell in dict.fromkeys(cells)}
    solutions = np.fromiter(map(ids.__getitem__, cells), np.int32, len(cells)).reshape(-1, width)
    for row, column in np.argwhere(solutions == UNBOUND)[:1]:
        bound = [
            f"?{name} = {made[i]}" for name, i in zip(insert.variables, solutions[row], strict=True) if i != UNBOUND
        ]
        raise InputError(
            f"{insert.query.path}: ?{insert.variables[column]} is unbound{' where ' if bound else ''}"
            f"{', '.join(bound)}, so triples would be lost. Check the BIND that makes it."
        )
    return solutions


def _term_of(cell: str) -> Term:
    """TSV abbreviates numbers and booleans as Turtle does."""
    return cell if is_iri(cell) else str(next(ox.parse(f"[] a {cell} .", ox.RdfFormat.TURTLE)).object)


def _fill_template(insert: _Insert, solutions: Rows, made: Dictionary) -> Rows:
    def column(slot: str) -> Ids:
        if slot.startswith("?"):
            return solutions[:, insert.variables.index(slot[1:])]
        return np.full(len(solutions), made.add(slot), np.int32)

    return union(_NO_TRIPLES, *(np.column_stack([column(slot) for slot in triple]) for triple in insert.template))

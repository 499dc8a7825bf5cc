"""Which rows describe the same entity."""

import logging
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from urllib.parse import quote

from egolink.errors import InputError
from egolink.graph.tables.settings import Key, TableSpec
from egolink.graph.tables.table import Table, listing
from egolink.graph.terms import Term, text_of

log = logging.getLogger(__name__)

Values = dict[str, list[Term | None]]
"""A term for each row, by variable. Columns that a file lacks are absent."""


def combine(namespace: str, variables: Sequence[str], values: Values, spec: TableSpec) -> list[Term | None]:
    """For each row, an IRI that spells out its values, such as `P7+2`. Different values never share one."""
    namespaces = {name: column.namespace for name, column in spec.columns.items()}
    if spec.key:
        namespaces[spec.key.name] = spec.key.namespace
    spelt = []
    for variable in variables:
        terms = values.get(variable) or [None] * len(next(iter(values.values())))
        segments = {term: _segment(term, namespaces.get(variable, "")) for term in set(terms)}
        spelt.append(map(segments.__getitem__, terms))
    return [f"<{namespace}{'+'.join(parts)}>" for parts in zip(*spelt, strict=True)]


def _segment(term: Term | None, namespace: str) -> str:
    if term is None:
        return ""
    text = text_of(term)
    if namespace and text.startswith(namespace):
        return quote(text.removeprefix(namespace), safe="%")
    return quote(text, safe="")


def fill_ditto_blanks(table: Table, key: Key, has_lists: bool) -> None:
    """Where a table names each entity once and leaves the cells below empty, write the names in.

    A table that repeats its names elsewhere is not of that kind: there an empty cell is a missing value.
    """
    names = [name for name in (*key.columns, key.id) if name in table.cells]
    columns = [table.cells[name] for name in names]
    if not columns or all(columns[0]):
        return
    written = list(zip(*columns, strict=True))
    from_left = [name for name in table.headers if name in names]
    depths = {
        depth
        for depth in range(1, len(names) + 1)
        if set(from_left[:depth]) == set(names[:depth])
        and not any(any(above[:depth]) and above[:depth] == row[:depth] for above, row in pairwise(written))
    }
    described = [table.cells[name] for name in key.same if name in table.cells]
    filled = []
    for index in range(1, len(written)):
        depth = len(list(takewhile(lambda cell: not cell, written[index])))
        stands_alone = depth == len(names) and (has_lists or any(cells[index] for cells in described))
        if depth in depths and not stands_alone and table.rows[index - 1] == table.rows[index] - 1:
            filled.append(table.rows[index])
            for cells in columns[:depth]:
                cells[index] = cells[index - 1]
    if filled:
        log.warning(
            "%s: an empty %r was read as the same as above, in rows %s.",
            *(table.place, table.headers[names[0]], listing(filled)),
        )


def identify(table: Table, key: Key, values: Values, has_lists: bool) -> list[Term | None]:
    """The entity of each row."""
    parts = [name for name in key.columns if name in values]
    if key.id in values:
        _require(table, key.id, values)
        entities = values[key.id]
        if clash := next(filter(None, (_disagreement(entities, values[name]) for name in parts)), None):
            log.warning(
                "%s: rows %d and %d have the same %r and differ in %s, so these columns together tell rows apart.",
                *(table.place, table.rows[clash[0]], table.rows[clash[1]], table.headers[key.id]),
                " or ".join(repr(table.headers[name]) for name in parts),
            )
            for name in parts:
                _require(table, name, values)
            entities = combine(key.namespace, [*parts, key.id], values, table.spec)
    elif key.columns and key.columns[0] in values:
        _require(table, parts[0], values)
        entities = combine(key.namespace, parts, values, table.spec)
        _check_partial_keys(table, key, values, entities, has_lists)
    else:
        needed = table.spec.any_of((key.id, *key.columns[:1]))
        raise InputError(f"{table.place}: no row has a {needed}. Fill that column in.")
    for name in key.same:
        if name in values and (clash := _disagreement(entities, values[name])):
            first, second = clash
            raise table.error(
                second,
                name,
                f"{table.cells[name][second]!r} contradicts {table.cells[name][first]!r} in row {table.rows[first]}, "
                f"which is about the same {table.headers[key.id if key.id in values else parts[0]]}. "
                f"Correct one, or {_way_to_tell_apart(table.spec, key)}.",
            )
    return entities


def check_unshared(table: Table, key: Key, entities: list[Term | None], earlier: Mapping[Term | None, str]) -> None:
    """Two files that number their rows alike must not be merged."""
    for index, entity in enumerate(entities):
        if entity in earlier:
            raise InputError(
                f"{table.place}, row {table.rows[index]}: {entity} is also in {earlier[entity]}. "
                f"Put its rows in one file, or {_way_to_tell_apart(table.spec, key)}."
            )


def _require(table: Table, name: str, values: Values) -> None:
    if None in values[name]:
        raise table.error(values[name].index(None), name, "no value says what this row belongs to. Fill it in.")


def _disagreement(entities: Sequence[Term | None], terms: Sequence[Term | None]) -> tuple[int, int] | None:
    """The first two rows that give one entity different values."""
    first: dict[Term | None, int] = {}
    for index, (entity, term) in enumerate(zip(entities, terms, strict=True)):
        if term is not None and terms[first.setdefault(entity, index)] != term:
            return first[entity], index
    return None


def _check_partial_keys(table: Table, key: Key, values: Values, entities: list[Term | None], has_lists: bool) -> None:
    """Rows that lack an inner part of the key are one entity only if nothing suggests that they are several."""
    outer, *inner = key.columns
    columns = [values.get(name) or [None] * len(entities) for name in inner]
    partial = [None in parts for parts in zip(*columns, strict=True)]
    if not any(partial):
        return
    first: dict[Term | None, int] = {}
    joined = []
    for index, owner in enumerate(values[outer]):
        above = first.setdefault(owner, index)
        if above == index or not (partial[index] or partial[above]):
            continue
        if has_lists or entities[above] != entities[index]:
            raise table.error(
                index,
                outer,
                f"{table.cells[outer][index]!r} is also in row {table.rows[above]}, and nothing says whether the rows "
                f"belong together. Please {_way_to_tell_apart(table.spec, key)}.",
            )
        joined.append(table.rows[index])
    if joined:
        log.warning(
            "%s: with no %s, rows with the same %r were read as belonging together: %s.",
            *(table.place, table.spec.any_of(inner), table.headers[outer], listing(joined)),
        )


def _way_to_tell_apart(spec: TableSpec, key: Key) -> str:
    return f"give every row a {spec.any_of((*key.columns[1:], key.id))} that tells them apart"

"""Tables to triples."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import cast

from egolink.graph.tables.cells import read_column
from egolink.graph.tables.keys import Values, check_unshared, combine, fill_ditto_blanks, identify
from egolink.graph.tables.matching import match_sheets
from egolink.graph.tables.names import Names
from egolink.graph.tables.settings import TableSpec
from egolink.graph.tables.sheets import is_table
from egolink.graph.tables.table import Table, cut_table
from egolink.graph.tables.wide import packed_measurements
from egolink.graph.terms import Term, Triple

__all__ = ["is_table", "tables_to_triples"]

log = logging.getLogger(__name__)


def tables_to_triples(
    files: Sequence[tuple[str | None, Path]], specs: Mapping[str, TableSpec], known_names: Mapping[Term, Sequence[str]]
) -> list[Triple]:
    """The distinct triples of `files`, each given with the name of its table or with None.

    Tables are read in the order of `specs`, and each can use the names in `known_names` and in the tables before it.
    """
    matched = [match_sheets(name, path, specs) for name, path in files]
    names = Names(known_names)
    triples: dict[Triple, None] = {}
    for name, spec in specs.items():
        described_in: dict[Term | None, str] = {}
        for sheet in (sheets.pop(name) for sheets in matched if name in sheets):
            table = cut_table(sheet, name, spec)
            values = _row_values(table, names, described_in)
            for template in spec.templates:
                filled = _fill(template, values)
                names.learn(filled)
                triples.update(filled)
            if wide := spec.measurements:
                subjects = cast("list[Term]", values[wide.of])
                for block in packed_measurements(table, wide, subjects):
                    triples.update(dict.fromkeys(zip(subjects, repeat(spec.term(wide.predicate)), block)))
            log.info("%s: read %s rows as the table %s.", table.place, f"{len(table.rows):,}", name)
    return [*triples, *names.labels()]


def _row_values(table: Table, names: Names, described_in: dict[Term | None, str]) -> Values:
    """Each variable's term in each row, where a row with a list counts once for each of its items."""
    spec, values = table.spec, Values()
    listed = spec.list_column if spec.list_column in table.cells else None
    items = list(map(read_column(table, listed, names).__getitem__, table.cells[listed])) if listed else []
    has_lists = max(map(len, items), default=0) > 1
    if spec.key:
        fill_ditto_blanks(table, spec.key, has_lists)
    for name in spec.columns:
        if name in table.cells and name != listed:
            terms = {cell: found[0] if found else None for cell, found in read_column(table, name, names).items()}
            values[name] = list(map(terms.__getitem__, table.cells[name]))
    _check_date_order(table, values)
    if spec.key:
        values[spec.key.name] = entities = identify(table, spec.key, values, has_lists)
        check_unshared(table, spec.key, entities, described_in)
        described_in.update(dict.fromkeys(entities, table.place))
    if listed:
        if has_lists:
            times = [len(terms) or 1 for terms in items]
            values = {name: list(chain.from_iterable(map(repeat, terms, times))) for name, terms in values.items()}
        values[listed] = [term for terms in items for term in terms or (None,)]
    for name, node in spec.nodes.items():
        if not node.needs_one_of or values.keys() & node.needs_one_of:
            values[name] = combine(node.namespace, node.columns, values, spec)
    return values


def _check_date_order(table: Table, values: Values) -> None:
    for name, column in table.spec.columns.items():
        if name in values and column.not_before in values:
            for index, (earlier, later) in enumerate(zip(values[column.not_before], values[name], strict=True)):
                if earlier and later and later < earlier:  # ISO dates sort as text
                    first = f"{table.headers[column.not_before]} {table.cells[column.not_before][index]!r}"
                    raise table.error(index, name, f"{table.cells[name][index]!r} is before {first}. Correct one.")


def _fill(template: tuple[Term, ...], values: Values) -> dict[Triple, None]:
    columns: list[Iterable[Term | None]] = [
        values.get(term[1:], ()) if term.startswith("?") else repeat(term) for term in template
    ]
    return dict.fromkeys(cast("Iterable[Triple]", filter(all, zip(*columns, strict=False))))

"""The measurements of a wide table: every column that it does not declare, checked and packed."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from egolink.errors import InputError
from egolink.graph.tables import packing
from egolink.graph.tables.cells import FULL_IRI, NO_VALUE, NUMBER, THOUSANDS_OR_DECIMALS, plain_digits
from egolink.graph.tables.settings import Measurements
from egolink.graph.tables.table import Table, listing
from egolink.graph.terms import Term, iri

log = logging.getLogger(__name__)

COLUMNS_PER_LITERAL = 1_000

_CLEAN = r"-?+[0-9]++(?:[.,][0-9]++)?+(?:[eE][+-]?+[0-9]{1,3}+)?+"
_CLEAN_COLUMN = re.compile(rf"{_CLEAN}(?:\|{_CLEAN})*+")

Columns = dict[str, Sequence[str]]


def packed_measurements(table: Table, measurements: Measurements, subjects: Sequence[Term]) -> list[list[Term]]:
    """For each block of columns, a literal for each row."""
    _check_one_row_each(table, measurements.of, subjects)
    columns = _with_decimal_points(table, _numeric_columns(table))
    names = [_name(table, header) for header in columns]
    cells = list(columns.values())
    blocks = [slice(start, start + COLUMNS_PER_LITERAL) for start in range(0, len(names), COLUMNS_PER_LITERAL)]
    return [packing.pack(measurements.namespace, names[block], zip(*cells[block], strict=True)) for block in blocks]


def _check_one_row_each(table: Table, column: str, subjects: Sequence[Term]) -> None:
    first: dict[Term, int] = {}
    for index, subject in enumerate(subjects):
        if first.setdefault(subject, index) != index:
            cause = f"{table.cells[column][index]!r} is in row {table.rows[first[subject]]} too."
            raise table.error(index, column, f"{cause} Keep one row, or give each an id of its own.")


def _numeric_columns(table: Table) -> Columns:
    numeric, unread = [], []
    for position, header, cells in table.others:
        numbers = _numbers(table, header, cells) if header else None
        if numbers is not None:
            numeric.append((header, numbers))
        elif any(map(str.strip, cells)):
            unread.append(repr(header) if header else f"number {position + 1}")
    if unread:
        log.warning("%s: columns left out for having no header or no numbers: %s.", table.place, listing(unread))
    if not numeric:
        raise InputError(f"{table.place} has no column of numbers. Give each measurement a column, under its name.")
    if repeated := [repr(header) for header, count in Counter(header for header, _ in numeric).items() if count > 1]:
        raise InputError(
            f"{table.place}: several columns are headed {listing(repeated)}. Rename or remove all but one of each."
        )
    return dict(numeric)


def _numbers(table: Table, header: str, cells: Sequence[str]) -> Sequence[str] | None:
    """None for a column of words."""
    joined = "|".join(cells)
    if _CLEAN_COLUMN.fullmatch(joined) and joined.count("|") == len(cells) - 1:
        return cells
    texts = {cell: plain_digits(cell).strip() for cell in set(cells)}
    missing = {cell for cell, text in texts.items() if not text or text.casefold() in NO_VALUE}
    wrong = {cell for cell, text in texts.items() if cell not in missing and not NUMBER.fullmatch(text)}
    if not wrong:
        texts |= dict.fromkeys(missing, packing.MISSING)
        return list(map(texts.__getitem__, cells))
    if len(wrong) + len(missing) == len(texts) and all(any(map(str.isalpha, cell)) for cell in wrong):
        return None
    index = next(index for index, cell in enumerate(cells) if cell in wrong)
    raise _error(table, index, header, cells, "is not a number. Write one like 2 or 2.5, or leave the cell empty.")


def _with_decimal_points(table: Table, columns: Columns) -> Columns:
    """A comma is a decimal mark if no cell has a point, and some cell could not be a whole number of thousands."""
    joined = {header: "|".join(cells) for header, cells in columns.items()}
    with_commas = [header for header, text in joined.items() if "," in text]
    if not with_commas:
        return columns
    cells = columns[with_commas[0]]
    index = next(index for index, cell in enumerate(cells) if "," in cell)
    if pointed := next((header for header, text in joined.items() if "." in text), None):
        cause = f"has a comma, and column {pointed!r} has a point. Use one decimal mark, and none for thousands."
        raise _error(table, index, with_commas[0], cells, cause)
    if all(THOUSANDS_OR_DECIMALS.fullmatch(cell) for header in with_commas for cell in columns[header] if "," in cell):
        cause = (
            f"could be {cells[index].replace(',', '')} or {cells[index].replace(',', '.')}. Write it as one of these."
        )
        raise _error(table, index, with_commas[0], cells, cause)
    return {header: text.replace(",", ".").split("|") for header, text in joined.items()}


def _name(table: Table, header: str) -> str:
    full = FULL_IRI.fullmatch(header)
    try:
        return iri(full[1] or full[2]) if full else packing.short_name(header)
    except ValueError as error:
        raise InputError(f"{table.place}: the header {header[:80]!r} is not a valid IRI: {error}.") from error


def _error(table: Table, index: int, header: str, cells: Sequence[str], cause: str) -> InputError:
    return InputError(f"{table.place}, row {table.rows[index]}, column {header!r}: {cells[index][:80]!r} {cause}")

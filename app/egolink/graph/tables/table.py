"""The body of a table, cut out of a sheet: its data rows, by column."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from egolink.errors import InputError
from egolink.graph.tables.headers import find_header, header_key
from egolink.graph.tables.settings import TableSpec
from egolink.graph.tables.sheets import Sheet

log = logging.getLogger(__name__)

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)( ?:.*)?", re.IGNORECASE)
_NOTE = re.compile(r"[*#†]+ ?\w+ |(note|source|total|exported|generated)s?\b.*:|\(?\d+ rows?\b", re.IGNORECASE)
_SHORTEST_SENTENCE = 3
_MOST_LISTED = 8


@dataclass(frozen=True)
class Table:
    spec: TableSpec
    place: str
    rows: list[int]
    """The number that a spreadsheet shows beside each data row."""
    headers: dict[str, str]
    """The file's own header for each column that it has, from left to right."""
    cells: dict[str, list[str]]
    others: list[tuple[int, str, Sequence[str]]]
    """The position, header and cells of each undeclared column of a wide table."""

    def error(self, index: int, column: str, cause: str) -> InputError:
        return InputError(f"{self.place}, row {self.rows[index]}, column {self.headers[column]!r}: {cause}")


def listing(items: Sequence[object]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(map(str, items[:_MOST_LISTED])) + more


def cut_table(sheet: Sheet, name: str, spec: TableSpec) -> Table:
    """Every row that holds something is data, or is named in a warning."""
    filled = [index for index, row in enumerate(sheet.rows) if "".join(row).strip()]
    found = find_header(sheet.rows, spec)
    header, positions = sheet.rows[found.row], found.positions
    if not found.missing:
        body = _below_header(sheet, filled, found.row)
    elif not spec.header:
        body, header, positions = filled, list(spec.columns), _positions_in_order(sheet, filled, spec)
    else:
        row = found.row if positions else filled[0]
        seen = listing([repr(cell.strip()[:80]) for cell in sheet.rows[row] if cell.strip()])
        raise InputError(
            f"{sheet.place}, row {row + 1}: the table {name} needs a column {' and a column '.join(found.missing)}, "
            f"and this row has {seen}. Rename the column, or add it."
        )
    if spec.header:
        body = _above_notes(sheet, body)
    if not body:
        raise InputError(f"{sheet.place} has a header and no data. Export it again.")
    rows = _squared(sheet, body, len(header))
    cells = {}
    for column, places in sorted(positions.items(), key=itemgetter(1)):
        separators = spec.columns[column].separators
        if len(places) == 1:
            cells[column] = [row[places[0]].strip() for row in rows]
        elif separators:
            cells[column] = [separators[0].join(filter(None, (row[at].strip() for at in places))) for row in rows]
        else:
            raise InputError(
                f"{sheet.place}, row {found.row + 1}: {len(places)} columns are headed {header[places[0]].strip()!r}. "
                "Rename or remove all but one."
            )
    declared = set().union(*positions.values())
    others: list[tuple[int, str, Sequence[str]]] = []
    if spec.measurements:
        by_column = enumerate(zip(header, zip(*rows, strict=False), strict=False))
        others = [(at, title.strip(), column) for at, (title, column) in by_column if at not in declared]
    else:
        _report_unread_columns(sheet, header, rows, declared)
    cells = {column: values for column, values in cells.items() if spec.columns[column].required or any(values)}
    headers = {column: header[positions[column][0]].strip() for column in cells}
    return Table(spec, sheet.place, [index + 1 for index in body], headers, cells, others)


def _positions_in_order(sheet: Sheet, filled: list[int], spec: TableSpec) -> dict[str, list[int]]:
    for index in filled:
        row = sheet.rows[index]
        if len(row) < len(spec.columns) or any(map(str.strip, row[len(spec.columns) :])):
            raise InputError(
                f"{sheet.place}, row {index + 1} has {len(row)} cells. "
                f"This table has exactly {', '.join(spec.columns)}, separated by tabs or commas."
            )
    return {name: [position] for position, name in enumerate(spec.columns)}


def _below_header(sheet: Sheet, filled: list[int], header_row: int) -> list[int]:
    header = sheet.rows[header_row]
    _report_skipped(sheet, [index for index in filled if index < header_row], "above the header")
    below = [index for index in filled if index > header_row]
    _report_skipped(sheet, [index for index in below if sheet.rows[index] == header], "the header again")
    return [index for index in below if sheet.rows[index] != header]


def _above_notes(sheet: Sheet, body: list[int]) -> list[int]:
    """Cut off totals and notes. A sentence that is not marked as a note must be set off by an empty row."""
    end = len(body)
    for at in reversed(range(1, len(body))):
        first, *others = filter(None, map(str.strip, sheet.rows[body[at]]))
        if _TOTAL.fullmatch(first) or (not others and _NOTE.match(first)):
            end = at
        elif others or len(first.split()) < _SHORTEST_SENTENCE:
            break
        elif body[at - 1] < body[at] - 1:
            end = at
    _report_skipped(sheet, body[end:], "totals or notes below the table")
    return body[:end]


def _squared(sheet: Sheet, body: list[int], width: int) -> list[list[str]]:
    """The rows, each as wide as the header. One that is wider than the rest has probably shifted its cells."""
    rows = [sheet.rows[index] for index in body]
    usual = max(width, min(map(len, rows)))
    short = []
    for index, row in zip(body, rows, strict=True):
        if len(row) < width:
            short.append(index + 1)
            row += [""] * (width - len(row))
        elif len(row) > width and (len(row) > usual or "".join(row[width:]).strip()):
            raise InputError(
                f"{sheet.place}, row {index + 1} has {len(row)} cells, and the header has {width}. "
                "Put quotation marks around a cell that holds the separator."
            )
    if short:
        log.warning(
            "%s: rows shorter than the header were read as ending in empty cells: %s.", sheet.place, listing(short)
        )
    return rows


def _report_skipped(sheet: Sheet, indexes: list[int], reason: str) -> None:
    if indexes:
        log.warning("%s: rows left out as %s: %s.", sheet.place, reason, listing([index + 1 for index in indexes]))


def _report_unread_columns(sheet: Sheet, header: list[str], rows: list[list[str]], read: set[int]) -> None:
    unread = [
        repr(title.strip()) if header_key(title) else f"number {position + 1}"
        for position, title in enumerate(header)
        if position not in read and any(row[position].strip() for row in rows)
    ]
    if unread:
        log.warning("%s: columns that this table does not use: %s.", sheet.place, listing(unread))

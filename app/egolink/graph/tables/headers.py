"""Finding a table's header among the first rows of a sheet."""

import re
import unicodedata
from dataclasses import dataclass

from egolink.graph.tables.settings import TableSpec
from egolink.graph.tables.sheets import HEAD_ROWS, Grid

_REMARK_OR_PUNCTUATION = re.compile(r"\(.*?\)|\[.*?\]|[\W_]")


@dataclass(frozen=True)
class Header:
    row: int
    positions: dict[str, list[int]]
    """Where each column that was found lies. A list may be spread over numbered columns."""
    missing: list[str]
    """What the table needs and the row lacks, in words."""

    @property
    def size(self) -> int:
        return len(set().union(*self.positions.values()))

    @property
    def score(self) -> int:
        """Higher for more columns found and, among equals, for a header that lacks nothing."""
        return 2 * self.size + (not self.missing)


def header_key(text: str) -> str:
    """`Start_Date (dd/mm/yyyy)` is the same header as `start date`."""
    return _REMARK_OR_PUNCTUATION.sub("", unicodedata.normalize("NFKC", text).casefold())


def find_header(rows: Grid, spec: TableSpec) -> Header:
    """The row that is most like the table's header."""
    candidates = (_as_header(number, row, spec) for number, row in enumerate(rows[:HEAD_ROWS] or [[]]))
    return max(candidates, key=lambda header: header.score)


def _as_header(number: int, row: list[str], spec: TableSpec) -> Header:
    keys = list(map(header_key, row))
    unnumbered = [key.rstrip("0123456789") for key in keys]
    positions = {}
    for name, column in spec.columns.items():
        among = unnumbered if column.separators else keys
        found = next((key for key in map(header_key, spec.headers(name)) if key in among), None)
        if found is not None:
            positions[name] = [position for position, key in enumerate(among) if key == found]
    if spec.measurements and len(keys) > 1 and not keys[0] and all(keys[1:]):
        positions.setdefault(spec.measurements.of, [0])  # R and pandas leave the header of the row names empty
    needs = [(name,) for name, column in spec.columns.items() if column.required]
    alternatives = [*needs, (spec.key.id, *spec.key.columns[:1])] if spec.key else needs
    missing = [spec.any_of(names) for names in alternatives if not positions.keys() & names]
    return Header(number, positions, missing)

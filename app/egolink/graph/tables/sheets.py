"""Text files and workbooks as rows of text."""

import csv
import datetime
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from egolink.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
HEAD_ROWS = 50
"""A header is looked for in this many rows."""

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls")
_DELIMITERS = "\t,;|"
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_HEAD_CHARACTERS = 1_000_000

Grid = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    place: str
    title: str | None
    """None for a text file."""
    rows: Grid


def is_table(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(_WORKBOOK_SUFFIXES) or name.removesuffix(".gz").endswith(_TEXT_SUFFIXES)


def read_sheets(path: Path, fit: Callable[[Grid], int]) -> list[Sheet]:
    """`fit` rates the first rows of a text file; the delimiter is the one that it likes best."""
    try:
        _check_size(path, path.stat().st_size)
        if path.name.lower().endswith(_WORKBOOK_SUFFIXES):
            return _read_workbook(path)
        return [Sheet(str(path), None, _read_delimited(path, fit))]
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as an Excel workbook.') from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). "
            "Copy the table into a new workbook with no password, or save it as CSV."
        ) from error


def _check_size(path: Path, size: int, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS:
        raise InputError(
            f"{path} is past the limit for a table, which is {MAX_BYTES // 10**6} MB unpacked and {MAX_ROWS:,} rows. "
            "Split it into several files."
        )


def _read_delimited(path: Path, fit: Callable[[Grid], int]) -> Grid:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        text = file.read(MAX_BYTES + 1)
    _check_size(path, len(text), text.count("\n"))
    if declared := _DELIMITER_LINE.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: fit(_head(text, candidate)))
    rows: Grid = []
    try:
        rows.extend(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: {error}. Check its quotation marks: "
            "they come in pairs around a whole cell, and one inside a cell is doubled."
        ) from error
    return rows


def _head(text: str, delimiter: str) -> Grid:
    # Splitting on the wrong delimiter upsets quoting, so this ignores it.
    lines = islice(io.StringIO(text[:_HEAD_CHARACTERS]), HEAD_ROWS)
    return [line.split(delimiter) for line in lines]


def _read_workbook(path: Path) -> list[Sheet]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()))
    with CalamineWorkbook.from_path(path) as workbook:
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [
            Sheet(f"{path}, sheet {title!r}", title, _grid(workbook.get_sheet_by_name(title, load_merged_cells=True)))
            for title in titles
        ]


def _grid(sheet: CalamineSheet) -> Grid:
    rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


def _as_text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:  # Excel keeps 15 digits
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)

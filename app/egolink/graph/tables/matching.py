"""Which of a project's tables a file or a sheet holds."""

import logging
from collections.abc import Mapping
from pathlib import Path

from egolink.errors import InputError
from egolink.graph.tables.headers import find_header, header_key
from egolink.graph.tables.settings import TableSpec
from egolink.graph.tables.sheets import Grid, Sheet, read_sheets

log = logging.getLogger(__name__)


def match_sheets(name: str | None, path: Path, specs: Mapping[str, TableSpec]) -> dict[str, Sheet]:
    """The file's sheets by table. With no `name`, a sheet's title or header says which table it is."""
    if not specs:
        raise InputError(f"{path} is a table, and this project declares none. Give the data as RDF.")
    if name is not None and name not in specs:
        raise InputError(f"{name}={path}: this project has no table {name!r}. Its tables are {', '.join(specs)}.")
    wanted = specs if name is None else {name: specs[name]}
    sheets = read_sheets(path, lambda rows: max(_fit(rows, spec) for spec in wanted.values()))
    sheets = [sheet for sheet in sheets if any(cell.strip() for row in sheet.rows for cell in row)]
    if not sheets:
        raise InputError(f"{path} is empty. Export it again.")
    if name is not None and len(sheets) == 1:
        return {name: sheets[0]}

    titles = {header_key(table): table for table in specs}
    titled = [(titles.get(header_key(sheet.title or "")), sheet) for sheet in sheets]
    matched = {table: sheet for table, sheet in titled if table is not None and table in wanted}
    by_title = set(matched)
    unread = []
    for sheet in (sheet for table, sheet in titled if table is None):
        table = _table_by_header(sheet, wanted)
        if table is None or table in by_title:
            unread.append(sheet)
        elif matched.setdefault(table, sheet) is not sheet:
            raise InputError(
                f"{path}: the sheets {matched[table].title!r} and {sheet.title!r} both look like the table {table}. "
                f"Join them, or rename the one to read {table!r}."
            )
    if not matched:
        choices = "; ".join(_needs(table, spec, sheets) for table, spec in wanted.items())
        raise InputError(
            f"{path}: no header shows which table this is ({choices}). "
            f"Correct the header, name the sheet after its table, or give the file as NAME={path}."
        )
    for sheet in unread:
        log.warning("%s was not read as %s.", sheet.place, " or ".join(wanted))
    return matched


def _fit(rows: Grid, spec: TableSpec) -> int:
    header = find_header(rows, spec)
    if spec.header or not header.missing:
        return header.score
    return int(len(next((row for row in rows if "".join(row).strip()), [])) == len(spec.columns))


def _table_by_header(sheet: Sheet, specs: Mapping[str, TableSpec]) -> str | None:
    headers = {table: find_header(sheet.rows, spec) for table, spec in specs.items()}
    top = max(header.size for header in headers.values())
    best = [table for table, header in headers.items() if header.size == top]
    return best[0] if len(best) == 1 and not headers[best[0]].missing else None


def _needs(table: str, spec: TableSpec, sheets: list[Sheet]) -> str:
    if not spec.header:
        return f"{table} has no header"
    missing = min((find_header(sheet.rows, spec).missing for sheet in sheets), key=len)
    return f"{table} needs a column {' and a column '.join(missing)}" if missing else f"it could be {table}"

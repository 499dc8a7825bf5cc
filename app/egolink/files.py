"""Reading and writing files: clear errors, private outputs, and nothing half written."""

import csv
import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from egolink.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8. Save the file as UTF-8.") from error


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staged(folder: Path, *, private: bool = True) -> Iterator[Path]:
    """Yield an empty folder whose entries replace their namesakes in `folder` only if the block succeeds."""
    folder.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".staging-") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        old.mkdir()
        yield new
        for entry in sorted(new.iterdir()):
            target = folder / entry.name
            if private:
                entry.chmod(0o700 if entry.is_dir() else 0o600)
            if target.is_dir():
                shutil.move(target, old)
            entry.replace(target)


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_versioned_json(path: Path, format_version: int) -> dict[str, Any]:
    """Read a JSON object that egolink stored with a `format_version` key."""
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from error
    found = content.get("format_version") if isinstance(content, dict) else None
    if found != format_version:
        raise InputError(
            f"{path} has format version {found}, and this egolink reads version {format_version}. "
            "If a newer egolink wrote it, upgrade."
        )
    return content


def spreadsheet_safe(cell: object) -> object:
    """Keep text as text: a spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(spreadsheet_safe, header))
        writer.writerows(map(spreadsheet_safe, row) for row in rows)

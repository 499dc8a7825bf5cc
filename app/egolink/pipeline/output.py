"""The output folder: private, ignored by git, and changed only once all of a command's files are whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from egolink.errors import InputError
from egolink.files import staged

_OURS = ".egolink"


def require_replaceable(path: Path) -> None:
    if path.is_dir() and any(path.iterdir()) and not (path / _OURS).exists():
        raise InputError(f"{path} would be replaced, and egolink did not write it. Choose another --out.")


@contextmanager
def output_folder(out: Path) -> Iterator[Path]:
    """Yields the folder to write in. `out` may be one that the user keeps other things in, and those stay."""
    if out.is_file():
        raise InputError(f"--out {out} is a file. Name a folder.")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(out.iterdir()):
        (out / ".gitignore").touch(mode=0o600)
        (out / ".gitignore").write_text("*\n", encoding="utf-8")
    with staged(out) as staging:
        yield staging
        for entry in staging.iterdir():
            require_replaceable(out / entry.name)
            if entry.is_dir():
                (entry / _OURS).touch()

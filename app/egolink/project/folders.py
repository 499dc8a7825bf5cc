"""Finding a project's files, with those that it inherits, and copying them."""

import shutil
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from egolink.errors import InputError
from egolink.files import read_text, staged

SETTINGS_FILE = "egolink.toml"
TABLES_FILE = "tables.toml"
CASES_FOLDER = "cases"
DEFAULT_PROJECT = "treatments"

_PACKAGE = Path(__file__).parents[1]
# The wheel holds queries/ inside the package; a checkout has it at the top.
SHIPPED = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE.parents[1] / "queries"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from error


def find(project: str | Path, beside: Path = Path()) -> Path:
    """The folder of that name if it holds a project, else the shipped project of that name."""
    for folder in (beside / project, SHIPPED / project):
        if (folder / SETTINGS_FILE).is_file():
            return folder
    shipped = ", ".join(sorted(path.parent.name for path in SHIPPED.glob(f"*/{SETTINGS_FILE}")))
    raise InputError(f"{project} is neither a folder with an {SETTINGS_FILE} nor a shipped project ({shipped}).")


def lineage(folder: Path) -> list[Path]:
    """The folders that make up a project, from its furthest ancestor to its own."""
    folders = [folder]
    while parent := read_toml(folders[0] / SETTINGS_FILE).get("inherit"):
        found = find(str(parent), beside=folders[0].resolve().parent)
        if any(map(found.samefile, folders)):
            raise InputError(f"{folders[0] / SETTINGS_FILE}: inherit: the project would inherit from itself.")
        folders.insert(0, found)
    return folders


def files_of(folders: list[Path]) -> dict[str, Path]:
    """Each file by name. A project's own file replaces its ancestor's."""
    paths = [path for folder in folders for path in folder.iterdir() if path.is_file() and path.name[0] != "."]
    return dict(sorted({path.name: path for path in paths}.items()))


def inherit(settings: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    """Apply a project's own settings to its ancestor's."""
    if isinstance(changes.get("target"), Mapping) and "property" in changes["target"]:
        # It explained another property's values.
        settings.get("target", {}).pop("meaning", None)
    _merge(settings, changes)


def _merge(settings: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(settings.get(key), MutableMapping):
            _merge(settings[key], value)
        else:
            settings[key] = value


def copy(project: str | Path, destination: Path) -> None:
    """Copy a project, with all that it inherits, to a folder that then stands alone."""
    import tomlkit

    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise InputError(f"{destination} is not an empty folder. Choose a new name.")
    folders = lineage(find(project))
    settings, *later = [tomlkit.parse(read_text(folder / SETTINGS_FILE)) for folder in folders]
    for changes in later:
        inherit(settings, changes)
    settings.pop("inherit", None)

    with staged(destination, private=False) as staging:
        for name, path in files_of(folders).items():
            shutil.copyfile(path, staging / name)
        for subfolder in filter(Path.is_dir, (folders[-1] / name for name in (CASES_FOLDER, "samples"))):
            shutil.copytree(subfolder, staging / subfolder.name, copy_function=shutil.copyfile)
        (staging / SETTINGS_FILE).write_text(tomlkit.dumps(settings), encoding="utf-8")

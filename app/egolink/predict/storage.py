"""A model's parts on disk: JSON beside safetensors, with a format version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from egolink.errors import InputError
from egolink.files import read_versioned_json, write_json

FORMAT_VERSION = 1


def save_part(folder: Path, name: str, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_json(folder / f"{name}.json", {"format_version": FORMAT_VERSION, **description})
    save_file({key: np.ascontiguousarray(array) for key, array in arrays.items()}, folder / f"{name}.safetensors")


def load_part(folder: Path, name: str) -> dict[str, Any]:
    """The description and the arrays in one mapping."""
    description = read_versioned_json(folder / f"{name}.json", FORMAT_VERSION)
    path = folder / f"{name}.safetensors"
    try:
        return description | load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} cannot be read: {error}. Train the model again.") from error

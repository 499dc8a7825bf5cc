"""Saved states of fits. A file is named by a hash of all that decides the result, so a stale one is never found."""

import hashlib
import json
import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from egolink.embed.embedding import Arrays
from egolink.embed.fit import Fit, State
from egolink.errors import EgolinkError
from egolink.files import staged

FORMAT_VERSION = 1
_GROUPS = ("weights", "first_moments", "second_moments")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def load(self, fit: Fit) -> State:
        """The fit's latest state, which is its start if none was saved."""
        path = self.folder / _file_name(fit)
        if not path.exists():
            return State(fit)
        try:
            arrays = load_file(path)
            step = int(arrays.pop("step"))
        except (KeyError, OSError, SafetensorError) as error:
            logger.warning("%s is damaged (%s), so that fit starts again.", path, error)
            return State(fit)
        groups: dict[str, Arrays] = {group: {} for group in _GROUPS}
        for key, array in arrays.items():
            group, name = key.split("/", 1)
            groups[group][name] = array
        return State(fit, step, **groups)

    def save(self, state: State) -> None:
        arrays = {f"{group}/{name}": array for group in _GROUPS for name, array in getattr(state, group).items()}
        try:
            with staged(self.folder) as new:
                save_file({"step": np.array(state.step), **arrays}, new / _file_name(state.fit))
        except (OSError, SafetensorError) as error:
            raise EgolinkError(f"{self.folder}: cannot save a checkpoint ({error}). Check space and rights.") from error


def _file_name(fit: Fit) -> str:
    graph = fit.graph
    software = [FORMAT_VERSION, *map(version, ("egolink", "numpy", "pykeen", "torch"))]
    settings = [software, fit.training.model_dump(), int(fit.seed), graph.entities, graph.relations]
    digest = hashlib.sha256(json.dumps(settings).encode() + graph.triples.astype("<i4").tobytes())
    return f"{digest.hexdigest()}.safetensors"

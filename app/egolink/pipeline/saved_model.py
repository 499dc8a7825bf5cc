"""A model's folder, with the record of the run that trained it."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from egolink.errors import InputError
from egolink.files import write_json
from egolink.pipeline.job import Job
from egolink.pipeline.record import RUN_FILE, file_hashes, read_run
from egolink.project.model import Project

logger = logging.getLogger(__name__)

MODEL_FOLDER = "model"


def start_model_folder(job: Job, folder: Path, metrics: Mapping[str, Any]) -> Path:
    """Made even when there is no model, so that an older one cannot outlive the metrics that describe it."""
    (model_folder := folder / MODEL_FOLDER).mkdir()
    write_json(model_folder / RUN_FILE, job.record() | {"metrics": metrics})
    return model_folder


def read_training_run(project: Project, model_folder: Path) -> dict[str, Any]:
    """The record of how the model was trained, if that fits this project."""
    if not (model_folder / RUN_FILE).is_file():
        raise InputError(f"{model_folder} holds no saved model. Run `egolink run` first, or name its folder.")
    run = read_run(model_folder)
    now = project.settings.model_dump(mode="json")
    for section, key in (
        ("target", "task"),
        ("target", "property"),
        ("predictor", "documented"),
        ("predictor", "deduced"),
    ):
        if (trained := run["settings"][section].get(key)) != now[section].get(key):
            raise InputError(
                f"{model_folder} was trained with {section}.{key} = {trained}, which {project.settings_file} "
                "does not have. Choose the model's project with -p, or train again."
            )
    hashes = file_hashes(project)
    if run["hashes"]["rules"] != hashes["rules"]:
        raise InputError(f"The rules have changed since {model_folder} was trained on their deductions. Train again.")
    changed = [name for name, digest in hashes["queries"].items() if run["hashes"]["queries"].get(name) != digest]
    if changed:
        logger.warning("These queries have changed since the model was trained: %s.", ", ".join(changed))
    return run

"""The model and the report of the output folder, read as one run left them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from egolink.errors import EgolinkError, InputError
from egolink.files import read_text
from egolink.pipeline.record import RUN_FILE, read_run
from egolink.pipeline.saved_model import MODEL_FOLDER, read_training_run
from egolink.predict.model import Model
from egolink.project.model import Project
from egolink.report.page import REPORT_FILE

Stamp = tuple[tuple[int, int] | None, ...]


@dataclass(frozen=True)
class Run:
    training: dict[str, Any] | None
    """The record of the run that trained the model, with its metrics."""
    model: Model | None
    why_no_model: str
    report: str | None


def stamp_of(out: Path) -> Stamp:
    """Differs once a run has replaced any file that the service reads."""
    return tuple(map(_identity, (out / RUN_FILE, out / MODEL_FOLDER / RUN_FILE, out / REPORT_FILE)))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def last_record(out: Path) -> dict[str, Any] | None:
    return read_run(out) if (out / RUN_FILE).exists() else None


def read_whole_run(project: Project, out: Path) -> Run:
    """A run moves its files in one by one, so a read that overlaps that is done again."""
    while True:
        before = stamp_of(out)
        try:
            run = _read(project, out)
        except (EgolinkError, OSError):
            if stamp_of(out) == before:
                raise
        else:
            if stamp_of(out) == before:
                return run


def _read(project: Project, out: Path) -> Run:
    folder, last = out / MODEL_FOLDER, last_record(out)
    report = read_text(out / REPORT_FILE) if (out / REPORT_FILE).exists() else None
    if not (folder / RUN_FILE).exists():
        return Run(None, None, "No model has been trained yet. `egolink run` trains one.", report)
    try:
        training = read_training_run(project, folder)
        model = Model.load(folder) if (folder / "model.json").exists() else None
    except InputError as error:
        return Run(None, None, f"The saved model cannot be used. {error}", None)
    # run.json moves in after the report. While it is older than the model, the report may be too.
    is_whole = last and (last["run"] == training["run"] or last["started"] > training["started"])
    return Run(training, model, "The last run had too few labels to fit a model.", report if is_whole else None)

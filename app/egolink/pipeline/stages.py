"""The commands that read a graph and write an output folder."""

import importlib
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from types import ModuleType

from egolink import progress
from egolink.files import write_json
from egolink.pipeline.deduction import DEDUCED_FILE
from egolink.pipeline.job import Job
from egolink.pipeline.output import output_folder, require_replaceable
from egolink.pipeline.record import RUN_FILE
from egolink.pipeline.saved_model import MODEL_FOLDER
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.store.lock import writer_lock

logger = logging.getLogger(__name__)

SYNTHETIC_NOTICE = "The data is synthetic. Nothing made from it describes real cases."

Summary = list[str]
"""What a command did, a sentence a line."""


def run(project: Project, options: Options) -> Summary:
    """Deduce, publish, train on the updated store, evaluate and predict."""
    with _job("run", project, options) as job:
        return _notice(job) + _publish_deductions(job) + _write(job, _task(project).train)


def deduce(project: Project, options: Options) -> Summary:
    """Extract the facts, apply the rules and publish what they add."""
    with _job("deduce", project, options) as job:
        written = [f"Deductions: {options.out / DEDUCED_FILE}"]
        return _notice(job) + _publish_deductions(job) + _write(job, lambda *_: written)


def train(project: Project, options: Options) -> Summary:
    """Train on the store as `deduce` left it, evaluate and predict."""
    with _job("train", project, options) as job:
        return _notice(job) + _write(job, _task(project).train)


def study(project: Project, options: Options) -> Summary:
    """Compare graphs, models and samplers. Nothing is published."""
    with _job("study", project, options) as job:
        return _notice(job) + _write(job, _task(project).study)


def predict(project: Project, options: Options, model_folder: Path | None = None) -> Summary:
    """Score the entities that have no known value with a saved model."""
    saved = model_folder or options.out / MODEL_FOLDER
    with _job("predict", project, options) as job:
        return _notice(job) + _write(job, lambda job, folder: _task(project).predict(job, saved, folder))


def _task(project: Project) -> ModuleType:
    return importlib.import_module(f"egolink.pipeline.tasks.{project.settings.target.task}")


@contextmanager
def _job(command: str, project: Project, options: Options) -> Iterator[Job]:
    if command not in ("deduce", "predict"):
        require_replaceable(options.out / MODEL_FOLDER)
    job = Job.open(project, options, command)
    if job.source.is_endpoint:
        from egolink.store.shapes import unsafe_shapes

        for shape in chain.from_iterable(map(unsafe_shapes, project.all_queries)):
            logger.warning("%s", shape)
    writes = command != "study" and job.source.is_endpoint and job.source.store.writable
    with writer_lock(job.source.store, project.name) if writes else nullcontext():
        for finding in job.deduction.findings:
            logger.warning("%s", finding)
        yield job
    shutil.rmtree(job.checkpoints, ignore_errors=True)


def _notice(job: Job) -> Summary:
    return [SYNTHETIC_NOTICE] if job.source.synthetic else []


def _publish_deductions(job: Job) -> Summary:
    facts = sum(map(len, job.deduction.extracted.values()))
    deduced = len(job.deduction.deduced)
    summary = [f"Deduced {deduced:,} fact{'s' * (deduced != 1)} from {facts:,} in {job.source.description}."]
    triples = job.deduced_triples
    if not job.project.queries("insert"):
        return summary if job.project.program else []
    if not job.source.store.writable:
        return [*summary, "There is no update URL, so the deductions stay in the output folder."]
    with job.stopwatch.stage("publish"), progress.task("Publishing"):
        publication, changed = job.publisher("deductions").publish(
            triples, job.provenance(), confirm_drop=job.options.confirm_drop
        )
    if job.source.is_endpoint:
        state = "Published" if changed else "Nothing changed in the"
        summary.append(f"{state} {publication.triples:,} triples in <{publication.graph}>.")
    return summary


def _write(job: Job, stage: Callable[[Job, Path], Summary]) -> Summary:
    with output_folder(job.options.out) as staging:
        job.deduction.write(staging)
        summary = stage(job, staging)
        write_json(staging / RUN_FILE, job.record())
    return summary

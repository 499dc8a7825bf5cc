"""Classify entities, such as treatments by their response."""

from pathlib import Path

import numpy as np

from egolink.embed.settings import Training
from egolink.errors import InputError
from egolink.evaluate.assessment import Assessment
from egolink.files import write_json
from egolink.graph.dictionary import Dictionary
from egolink.pipeline.facts import extract
from egolink.pipeline.job import Job
from egolink.pipeline.learning import basic_and_enriched, knowledge, read_examples, target_of
from egolink.pipeline.predictions import deliver, deliver_from_saved
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.predict.examples import Examples
from egolink.predict.model import Model
from egolink.predict.predictions import Predictions


def train(job: Job, folder: Path) -> Summary:
    from egolink.pipeline.reporting import report_line, run_report

    examples, training = read_examples(job), job.single_training()
    assessment, predictions = _fit(job, examples, training, folder)
    with job.stopwatch.stage("report"):
        run_report(job, examples, training, assessment).write(folder)
    delivered = deliver(job, predictions, assessment.model, folder, synthetic=job.source.synthetic)
    return [assessment.message, *delivered, report_line(job)]


def study(job: Job, folder: Path) -> Summary:
    """The ordinary run, which alone sets the verdict, and then the paper's grid. Nothing is published or withdrawn."""
    from egolink.pipeline import studying
    from egolink.pipeline.reporting import report_line, run_report
    from egolink.report.study import FIGURES_FOLDER, StudyReport

    examples, training = read_examples(job), studying.verdict_training(job)
    trainings, graphs = studying.study_trainings(job), studying.enriched_graphs(job)
    assessment, predictions = _fit(job, examples, training, folder)
    deliver(job, predictions, assessment.model, folder, synthetic=job.source.synthetic)
    result = studying.run_study(job, examples, graphs, trainings) if assessment.validation else None
    studying.write_tables(result, folder)
    (folder / FIGURES_FOLDER).mkdir()
    with job.stopwatch.stage("report"):
        report = run_report(job, examples, training, assessment)
        (StudyReport(report, result, trainings[0].epochs) if result else report).write(folder)
    if not result:
        return [assessment.message, "A study needs enough labels to validate, so none was run.", report_line(job)]
    out, fits = job.options.out, sum(len(cell.by_fold) for cell in result.cells)
    tables = f"Study: {fits:,} fits in {out / studying.STUDY_FILE}, and figures in {out / FIGURES_FOLDER}"
    return [assessment.message, tables, report_line(job)]


def _fit(job: Job, examples: Examples, training: Training, folder: Path) -> tuple[Assessment, Predictions]:
    from egolink.evaluate.classification import assess

    basic, enriched = basic_and_enriched(job)
    with job.stopwatch.stage("train"):
        assessment = assess(
            basic,
            enriched,
            examples,
            target=target_of(job.project),
            predictor=job.project.settings.predictor,
            training=training,
            seed=job.options.seed,
            checkpoints=job.checkpoints,
            cluster=job.options.cluster,
        )
    model, metrics = assessment.model, assessment.metrics | {"synthetic": job.source.synthetic}
    write_json(folder / "metrics.json", metrics)
    model_folder = start_model_folder(job, folder, metrics)
    if model:
        model.save(model_folder)
    with job.stopwatch.stage("predict"):
        predictions = model.predict(enriched, examples.unlabelled) if model else Predictions.none(examples.classes)
    return assessment, predictions


def predict(job: Job, model_folder: Path, folder: Path) -> Summary:
    run = read_training_run(job.project, model_folder)
    if not (model_folder / "model.json").exists():
        raise InputError(f"The run that wrote {model_folder} had too few labels to fit a model.")
    model = Model.load(model_folder)
    _require_catalogue(job, run["facts"])
    examples, deduction = read_examples(job), job.deduction
    triples = np.empty((0, 3), np.int32) if job.project.settings.predictor.documented else job.enriched_triples
    with job.stopwatch.stage("predict"):
        known = knowledge(job.project, deduction.terms, deduction.facts, triples)
        predictions = model.predict(known, examples.unlabelled)
    return deliver_from_saved(job, predictions, model, folder, trained_on_synthetic=run["synthetic"])


def _require_catalogue(job: Job, facts_in_training: dict[str, int]) -> None:
    """New entities given without the catalogue would be scored as if none of its facts applied to them."""
    for query in job.project.queries("catalogue"):
        lost = [name for name in query.relations if facts_in_training.get(name) and not len(job.deduction.facts[name])]
        if lost and not any(map(len, extract(job.source, [query], Dictionary()).values())):
            raise InputError(
                f"{query.name} finds no catalogue in {job.source.description}, but the model was trained with one. "
                "Give the catalogue too; --data can be repeated."
            )

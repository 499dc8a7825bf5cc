"""Classify unordered pairs of entities: which ones should a catalogue list?"""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from egolink import progress
from egolink.embed.settings import RDF2VEC, Training
from egolink.errors import InputError
from egolink.evaluate.pairs.validation import MEASURES, SCHEMES, Validation, unlisted_pairs, validate, with_negatives
from egolink.files import write_csv, write_json
from egolink.graph.terms import local_name, text_of
from egolink.pipeline.job import Job
from egolink.pipeline.pair_inputs import Listing, PairInputs, Vectors
from egolink.pipeline.predictions import PREDICTIONS_FILE
from egolink.pipeline.reporting import heading, report_line
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.predict.pairs.background import Background, positions_among
from egolink.predict.pairs.joined import Joined
from egolink.predict.pairs.lesson import Predictor
from egolink.predict.pairs.scores import PairScores
from egolink.predict.pairs.settings import CLASSIFIERS
from egolink.predict.pairs.stacked import Stacked
from egolink.project.tasks.pairs import Settings
from egolink.report.page import plural
from egolink.report.pairs import StudyCell, write_report

logger = logging.getLogger(__name__)

_PAPER_EMBEDDINGS = (RDF2VEC, "TransE", "TransD")


@dataclass(frozen=True)
class _Outcome:
    measured: Listing
    """The pairs that the headline figures are for."""
    validation: Validation
    metrics: dict[str, Any]
    scores: PairScores


def train(job: Job, folder: Path) -> Summary:
    inputs = PairInputs.read(job)
    outcome = _fit(job, inputs, job.single_training(), asked_for=bool(job.options.model))
    return _deliver(job, inputs, outcome, [], folder)


def study(job: Job, folder: Path) -> Summary:
    """The ordinary run, and then each embedding with each of the paper's classifiers, on the same folds."""
    from egolink.pipeline.studying import STUDY_FILE, SUMMARY_FILE

    inputs, trainings, settings = PairInputs.read(job), _study_trainings(job), _settings(job).predictor
    embeddings = _embed(job, inputs, trainings) + ([inputs.given] if inputs.given else [])
    outcome = _fit(job, inputs, job.training(), asked_for=False)
    cells = []
    for vectors in embeddings:
        for classifier in CLASSIFIERS:
            predictor = Joined(vectors.of(outcome.measured.entities), classifier, settings.examples)
            cells.append(StudyCell(vectors.name, classifier, _validate(job, predictor, outcome.measured)))
    cells.append(StudyCell(outcome.metrics["background"], settings.name, outcome.validation))

    by_fold = [
        [cell.embedding, cell.classifier, scheme, fold, *(measures[name] for name in MEASURES)]
        for cell in cells
        for scheme, folds in cell.validation.by_fold.items()
        for fold, measures in folds.items()
    ]
    write_csv(folder / STUDY_FILE, ["embedding", "classifier", "scheme", "fold", *MEASURES], by_fold)
    columns = [f"{measure}_{scheme}" for scheme in SCHEMES for measure in MEASURES]
    means = [[cell.embedding, cell.classifier, *map(cell.validation.metrics().get, columns)] for cell in cells]
    write_csv(folder / SUMMARY_FILE, ["embedding", "classifier", *columns], means)
    line = f"Study: {len(cells)} predictors in {job.options.out / SUMMARY_FILE}"
    return [line, *_deliver(job, inputs, outcome, cells, folder)]


def predict(job: Job, model_folder: Path, folder: Path) -> Summary:
    """List the pairs that the saved model expects and the source, as it is now, lacks."""
    run = read_training_run(job.project, model_folder)
    scores, listing = PairScores.load(model_folder), Listing.read(job)
    unknown = int((positions_among(scores.entities, listing.entities) < 0).sum())
    if unknown == len(listing.entities):
        raise InputError(f"The model in {model_folder} knows no entity of {job.source.description}. Train on it.")
    if unknown:
        logger.warning("Entities that the model does not know, and scores only once it is trained again: %d.", unknown)
    return [_write_predictions(job, scores, listing, folder, synthetic=run["synthetic"])]


def _settings(job: Job) -> Settings:
    return job.project.settings_as(Settings)


def _study_trainings(job: Job) -> list[Training]:
    trainings = []
    for model in job.options.model or _PAPER_EMBEDDINGS:
        if (training := job.training(model)).model == RDF2VEC:
            both = (training.walks.model_copy(update={"architecture": each}) for each in ("skip-gram", "cbow"))
            trainings += [training.model_copy(update={"walks": walks}) for walks in both]
        else:
            trainings += map(partial(job.training, model), job.options.sampler or [training.sampler])
    return list(dict.fromkeys(trainings))


def _embed(job: Job, inputs: PairInputs, trainings: list[Training]) -> list[Vectors]:
    """The background holds no pair, so one embedding serves every fold."""
    from egolink.embed.training import Fit, train

    fits = [Fit(inputs.background.graph, training, job.options.seed) for training in trainings]
    with job.stopwatch.stage("train"):
        embeddings = train(fits, checkpoints=job.checkpoints, cluster=job.options.cluster)
    return [Vectors(_title(each.training), each.entities, each.vectors()) for each in embeddings]


def _title(training: Training) -> str:
    return f"{training.model} ({training.walks.architecture if training.model == RDF2VEC else training.sampler})"


def _fit(job: Job, inputs: PairInputs, training: Training, *, asked_for: bool) -> _Outcome:
    settings, listing, seed = _settings(job).predictor, inputs.listing, job.options.seed
    stacked, vectors = settings.name == "stacked", [inputs.given] if inputs.given else []
    if asked_for or not (stacked or vectors):
        vectors = _embed(job, inputs, [training]) + (vectors if stacked else [])

    def predictor_for(part: Listing) -> Predictor:
        own = [each.of(part.entities) for each in vectors]
        if settings.name == "stacked":
            return Stacked(Background.of(inputs.background.graph, part.entities, own))
        return Joined(own[0], settings.name, settings.examples)

    everyone, covered = listing.among(listing.paired), listing.among(listing.paired & inputs.has_background)
    measured = everyone if covered.shortfall else covered
    if covered.shortfall:
        logger.warning("With a background there are %s. So every figure is for all entities.", covered.shortfall)
    validation = of_all = _validate(job, predictor_for(measured), measured)
    if len(measured.entities) < len(everyone.entities):
        of_all = _validate(job, predictor_for(everyone), everyone)
    with job.stopwatch.stage("predict"), progress.task("Scoring the unlisted pairs"):
        wanted = unlisted_pairs(listing.pairs, np.ones(len(listing.entities), bool))
        scores = predictor_for(listing)(with_negatives(listing.pairs, listing.paired, seed), wanted, seed)

    metrics = validation.metrics() | {f"{key}_all": value for key, value in of_all.metrics().items()}
    description = {
        "auc": metrics["auc_traditional"],
        "measured_on": "all" if covered.shortfall else "with_background",
        "entities": len(everyone.entities),
        "entities_with_background": len(covered.entities),
        "entities_without_background": len(everyone.entities) - len(covered.entities),
        "pairs": len(everyone.pairs),
        "pairs_with_background": len(covered.pairs),
        "background_edges_removed": sum(inputs.background.removed.values()),
        "deductions_left_out": inputs.deductions_left_out,
        "predictor": settings.name,
        "background": " + ".join(["graph"] * stacked + [each.name for each in vectors]),
        "synthetic": job.source.synthetic,
    }
    return _Outcome(
        measured, validation, metrics | description, PairScores(listing.entities, listing.paired, wanted, scores)
    )


def _validate(job: Job, predictor: Predictor, listing: Listing) -> Validation:
    whole = with_negatives(listing.pairs, np.ones(len(listing.entities), bool), job.options.seed)
    with job.stopwatch.stage("train"):
        return validate(predictor, whole, _settings(job).predictor, job.options.seed)


def _deliver(job: Job, inputs: PairInputs, outcome: _Outcome, cells: list[StudyCell], folder: Path) -> Summary:
    metrics, settings = outcome.metrics, _settings(job)
    write_json(folder / "metrics.json", metrics)
    outcome.scores.save(start_model_folder(job, folder, metrics))
    predictions = _write_predictions(job, outcome.scores, inputs.listing, folder, synthetic=job.source.synthetic)
    removed = {job.deduction.wording.name(name): count for name, count in inputs.background.removed.items()}
    with job.stopwatch.stage("report"):
        write_report(folder, heading(job), settings.target, settings.predictor, metrics, removed, cells)

    def aucs(suffix: str) -> str:
        values = (metrics[f"auc_{scheme}{suffix}"] for scheme in SCHEMES)
        seen, one, both = ("not measurable" if value is None else f"{value:.3f}" for value in values)
        return f"AUC {seen} on held-out pairs, {one} with one {settings.target.entity} unseen, {both} with both."

    entities, without = plural(settings.target.entity), metrics["entities_without_background"]
    lines = [f"All {metrics['entities']:,} {entities}, {without:,} of them with no background: {aucs('_all')}"]
    if len(outcome.measured.entities) < metrics["entities"]:
        lines.insert(0, f"The {metrics['entities_with_background']:,} {entities} with a background: {aucs('')}")
    return [*lines, predictions, report_line(job)]


def _write_predictions(job: Job, model: PairScores, listing: Listing, folder: Path, *, synthetic: bool) -> str:
    """Each row says what it is, since a table travels without its report."""
    listed = np.sort(positions_among(model.entities, listing.entities)[listing.pairs])
    pairs, scores = model.likeliest(_settings(job).target.predictions, listed)
    names, status, rows = job.deduction.wording.names, "synthetic" if synthetic else "predicted", []
    for pair, score in zip(pairs, scores.tolist(), strict=True):
        ends = [model.entities[at] for at in pair]
        shown = [names.get(term, local_name(term)) for term in ends]
        rows.append([*map(text_of, ends), round(score, 6), *shown, int((~model.seen[pair]).sum()), status])
    header = ("subject", "object", "score", "subject_name", "object_name", "unseen", "status")
    write_csv(folder / PREDICTIONS_FILE, header, rows)
    return f"Predictions: {len(rows):,} unlisted pairs, which are hypotheses, in {job.options.out / PREDICTIONS_FILE}"

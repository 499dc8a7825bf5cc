"""Rank links: which entities complete (head, relation, ?) and (?, relation, tail)."""

import logging
from pathlib import Path

from egolink.embed.large.ranker import Ranker
from egolink.embed.large.settings import RankTraining
from egolink.embed.large.suggestions import suggest
from egolink.embed.settings import FAST_MODELS, Training
from egolink.errors import InputError
from egolink.evaluate.ranking import Assessment, assess
from egolink.evaluate.ranking_splits import Split, seen_links
from egolink.files import write_csv, write_json
from egolink.graph.dictionary import Rows
from egolink.graph.rows import union
from egolink.graph.terms import local_name, text_of
from egolink.pipeline.job import Job
from egolink.pipeline.link_inputs import marked_links, read_splits
from egolink.pipeline.predictions import PREDICTIONS_FILE
from egolink.pipeline.reporting import heading, report_line
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.pipeline.studying import STUDY_FILE
from egolink.project.tasks.rank import Settings
from egolink.report.ranking import write_report

logger = logging.getLogger(__name__)

_STUDY_COLUMNS = ("model", "valid_mrr", "mrr", "hits_at_1", "hits_at_3", "hits_at_10", "best_epoch", "epochs")


def train(job: Job, folder: Path) -> Summary:
    training, split = job.single_training(), [*read_splits(job).values()][-1]
    return _deliver(job, split, _assess(job, split, training), [], folder)


def study(job: Job, folder: Path) -> Summary:
    """Train each model, with and without deductions if there are any, and keep the one that validates best."""
    trainings, splits = _trainings(job), read_splits(job)
    rows, best = [], None
    for graph, split in splits.items():
        for training in trainings:
            assessment = _assess(job, split, training)
            rows.append({"graph": graph} | {column: assessment.metrics[column] for column in _STUDY_COLUMNS})
            if best is None or assessment.trained.valid_mrr > best[1].trained.valid_mrr:
                best = split, assessment
    assert best
    write_csv(folder / STUDY_FILE, [*rows[0]], ([*row.values()] for row in rows))
    line = f"Study: {len(rows)} fits in {job.options.out / STUDY_FILE}. The one that validated best is kept."
    return [line, *_deliver(job, *best, rows, folder)]


def predict(job: Job, model_folder: Path, folder: Path) -> Summary:
    """List the links that the saved model expects and the source, as it is now, lacks."""
    read_training_run(job.project, model_folder)
    ranker, links = Ranker.load(model_folder), union(job.enriched_triples, *marked_links(job))
    seen = seen_links(links, job.deduction.terms, ranker.entities, ranker.relations)
    if not len(seen):
        raise InputError(f"The model in {model_folder} knows no link of {job.source.description}. Train on this data.")
    if unseen := len(links) - len(seen):
        logger.warning("Links with an entity or a relation that the model does not know: %d.", unseen)
    return [_write_predictions(job, ranker, seen, folder)]


def _trainings(job: Job) -> list[Training]:
    models, samplers = job.options.model or FAST_MODELS, job.options.sampler or ("uniform",)
    return list(dict.fromkeys(job.training(model, sampler) for model in models for sampler in samplers))


def _assess(job: Job, split: Split, training: Training) -> Assessment:
    assert isinstance(training, RankTraining)
    with job.stopwatch.stage("train"):
        return assess(split, job.deduction.terms, training, job.options.seed, checkpoints=job.checkpoints)


def _deliver(
    job: Job, split: Split, assessment: Assessment, study: list[dict[str, float | str]], folder: Path
) -> Summary:
    ranker, metrics = assessment.trained.ranker, assessment.metrics | {"synthetic": job.source.synthetic}
    if unseen := metrics["test_links_unseen"]:
        logger.warning("Test links with an entity or a relation that training lacks count as missed: %d.", unseen)
    write_json(folder / "metrics.json", metrics)
    ranker.save(start_model_folder(job, folder, metrics))
    ranker.embedding.write_vectors(folder / "vectors.csv")
    listed = seen_links(split.listed, job.deduction.terms, ranker.entities, ranker.relations)
    predictions = _write_predictions(job, ranker, listed, folder)
    with job.stopwatch.stage("report"):
        write_report(folder, heading(job), assessment, split.drawn, study, job.deduction.wording)
    origin = ", drawn from the data" if "test" in split.drawn else ""
    result = (
        f"{metrics['model']}: MRR {metrics['mrr']:.3f} and Hits@10 {metrics['hits_at_10']:.3f} on "
        f"{metrics['test_links']:,} test links{origin}. "
        f"Frequency alone gives MRR {metrics['mrr_frequency_baseline']:.3f}."
    )
    return [result, predictions, report_line(job)]


def _write_predictions(job: Job, ranker: Ranker, listed: Rows, folder: Path) -> str:
    with job.stopwatch.stage("predict"):
        links, scores = suggest(ranker, listed, job.project.settings_as(Settings).target.predictions)
    names, rows = job.deduction.wording.names, []
    for (head, relation, tail), score in zip(links.tolist(), scores.tolist(), strict=True):
        link = ranker.entities[head], ranker.relations[relation], ranker.entities[tail]
        rows.append([*map(text_of, link), float(f"{score:.4g}"), *(names.get(term, local_name(term)) for term in link)])
    header = ("subject", "relation", "object", "score", "subject_name", "relation_name", "object_name")
    write_csv(folder / PREDICTIONS_FILE, header, rows)
    return f"Predictions: {len(rows):,} in {job.options.out / PREDICTIONS_FILE}"

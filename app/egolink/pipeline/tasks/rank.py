"""Rank links: which entities complete (head, relation, ?) and (?, relation, tail)."""

import logging
from dataclasses import replace
from pathlib import Path

from egolink.embed.large.ranker import Ranker
from egolink.embed.large.settings import RankTarget, RankTraining
from egolink.embed.large.suggestions import suggest
from egolink.embed.settings import FAST_MODELS
from egolink.errors import InputError
from egolink.evaluate.ranking import Assessment, assess
from egolink.evaluate.ranking_splits import Split, seen_links
from egolink.files import write_csv, write_json
from egolink.graph.dictionary import Rows
from egolink.graph.rows import difference, union
from egolink.graph.terms import Term, local_name, text_of
from egolink.pipeline.job import Job
from egolink.pipeline.predictions import PREDICTIONS_FILE
from egolink.pipeline.reporting import heading, report_line
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.pipeline.studying import STUDY_FILE
from egolink.project.options import checked
from egolink.report.ranking import write_report
from egolink.store.extract import read_solutions

logger = logging.getLogger(__name__)

_LINK_VARIABLES = ("subject", "relation", "value")
_STUDY_COLUMNS = ("model", "valid_mrr", "mrr", "hits_at_1", "hits_at_3", "hits_at_10", "best_epoch", "epochs")
_UNSUPPORTED = {
    "publish_predictions": "--publish-predictions",
    "cluster": "--cluster",
    "compare_rules": "--compare-rules",
}


def train(job: Job, folder: Path) -> Summary:
    training, *others = _trainings(job, (job.project.settings.embedding.model,))
    if others:
        raise InputError("Give one --model. `egolink study` compares several.")
    split = [*_splits(job).values()][-1]
    return _deliver(job, split, _assess(job, split, training), [], folder)


def study(job: Job, folder: Path) -> Summary:
    """Train each model, with and without deductions if there are any, and keep the one that validates best."""
    trainings, splits = _trainings(job, FAST_MODELS), _splits(job)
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
    _refuse_unsupported(job)
    read_training_run(job.project, model_folder)
    ranker, links = Ranker.load(model_folder), union(job.enriched_triples, *_marked_links(job))
    seen = seen_links(links, job.deduction.terms, ranker.entities, ranker.relations)
    if not len(seen):
        raise InputError(f"The model in {model_folder} knows no link of {job.source.description}. Train on this data.")
    if unseen := len(links) - len(seen):
        logger.warning("Links with an entity or a relation that the model does not know: %d.", unseen)
    return [_write_predictions(job, ranker, seen, folder)]


def _refuse_unsupported(job: Job) -> None:
    for option, flag in _UNSUPPORTED.items():
        if getattr(job.options, option):
            raise InputError(f"{flag} is for projects that classify, and this one ranks links. Leave it out.")


def _target(job: Job) -> RankTarget:
    target = job.project.settings.target
    assert isinstance(target, RankTarget)
    return target


def _trainings(job: Job, default_models: tuple[str, ...]) -> list[RankTraining]:
    _refuse_unsupported(job)
    given = job.project.settings.embedding.model_dump(exclude_unset=True)
    given |= {"epochs": job.options.epochs} if job.options.epochs else {}
    return [
        checked(RankTraining, given | {"model": model, "sampler": sampler}, "options")
        for model in dict.fromkeys(job.options.model or default_models)
        for sampler in dict.fromkeys(job.options.sampler or ("uniform",))
    ]


def _marked_links(job: Job) -> list[Rows]:
    """The validation links and the test links that the labels queries give."""
    marked: dict[str, list[list[Term | None]]] = {"valid": [], "test": []}
    for query in job.project.queries("labels"):
        with job.stopwatch.stage("read graph"):
            variables, rows = read_solutions(job.source.store, query, job.source.graphs)
        for row in rows:
            found = dict(zip(variables, row, strict=True))
            link, split = [found.get(variable) for variable in _LINK_VARIABLES], found.get("split")
            if not (all(link) and split and local_name(split) in marked):
                raise InputError(
                    f"{query.path}: every row needs a ?subject, a ?relation, a ?value, and a ?split that is valid "
                    f"or test, but one is {' '.join(term or 'unbound' for term in row)}."
                )
            marked[local_name(split)].append(link)
    return [union(job.deduction.terms.encode_rows(links, 3)) for links in marked.values()]


def _splits(job: Job) -> dict[str, Split]:
    """The basic graph and, if the rules add links, the graph with those."""
    links, (valid, test) = job.basic_triples, _marked_links(job)
    split = Split.of(links, valid, test, job.deduction.terms, share=_target(job).held_out, seed=job.options.seed)
    if count := split.repeated_in_training:
        logger.warning("Held-out links that are also in the training data, and were taken out of it: %d.", count)
    if count := split.repeated_in_validation:
        logger.warning("Test links that are also validation links, and were taken out of those: %d.", count)
    if not len(deduced := difference(job.enriched_triples, links)):
        return {"basic": split}
    if len(split.train) < len(links):
        raise InputError(
            "The rules have read links that are to be held out, so their deductions would give those away. "
            "Mark validation and test links, and keep them out of the training data."
        )
    return {"basic": split, "deduced": replace(split, train=union(split.train, deduced))}


def _assess(job: Job, split: Split, training: RankTraining) -> Assessment:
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
        links, scores = suggest(ranker, listed, _target(job).predictions)
    names, rows = job.deduction.wording.names, []
    for (head, relation, tail), score in zip(links.tolist(), scores.tolist(), strict=True):
        link = ranker.entities[head], ranker.relations[relation], ranker.entities[tail]
        rows.append([*map(text_of, link), float(f"{score:.4g}"), *(names.get(term, local_name(term)) for term in link)])
    header = ("subject", "relation", "object", "score", "subject_name", "relation_name", "object_name")
    write_csv(folder / PREDICTIONS_FILE, header, rows)
    return f"Predictions: {len(rows):,} in {job.options.out / PREDICTIONS_FILE}"

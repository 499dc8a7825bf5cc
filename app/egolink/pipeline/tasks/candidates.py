"""Rank the candidates of one relation for each query, and explain a pair with a subgraph."""

import logging
from itertools import permutations, product
from pathlib import Path

import numpy as np

from egolink.errors import InputError
from egolink.evaluate.candidates.assessment import SPLITS, Assessment, assess
from egolink.evaluate.candidates.fidelity import tested_explanation
from egolink.evaluate.candidates.measures import SAMPLED_RIVALS
from egolink.files import write_csv, write_json
from egolink.graph.rows import contains, distinct
from egolink.graph.terms import iri, local_name, text_of
from egolink.pipeline.explanation import Index
from egolink.pipeline.job import Job
from egolink.pipeline.predictions import PREDICTIONS_FILE
from egolink.pipeline.reporting import heading, report_line
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.predict.candidates.graph import Scores, TypedGraph
from egolink.predict.candidates.model import Model
from egolink.predict.candidates.settings import ARCHITECTURES, NetworkSettings
from egolink.project.options import checked
from egolink.project.tasks.candidates import Settings

logger = logging.getLogger(__name__)

_SHOWN_QUERIES, _SHOWN_CANDIDATES = 2, 10


def train(job: Job, folder: Path) -> Summary:
    networks = _networks(job, ())
    if len(networks) > 1:
        raise InputError("Give one --model. `egolink study` compares several.")
    return _deliver(job, _assess(job, networks), folder)


def study(job: Job, folder: Path) -> Summary:
    """Measure each network on the same splits. The first is kept, so that test links have no part in the choice."""
    assessment = _assess(job, _networks(job, ARCHITECTURES))
    rows = [
        {"model": method, "fold": fold} | measures
        for method, splits in assessment.by_split.items()
        for fold, measures in enumerate(splits, 1)
    ]
    write_csv(folder / "study.csv", [*rows[0]], ([*row.values()] for row in rows))
    lines = [f"{method}: {_hits(mean['hits_at_5'], mean['hits_at_10'])}" for method, mean in assessment.means.items()]
    return [*lines, f"Study: {job.options.out / 'study.csv'}", *_deliver(job, assessment, folder)]


def predict(job: Job, model_folder: Path, folder: Path) -> Summary:
    """Rank with the saved weights on the source as it is now."""
    read_training_run(job.project, model_folder)
    model, graph = Model.load(model_folder)[0], _graph(job)
    if graph.target != model.graph.target:
        raise InputError(f"{model_folder} was trained on other kinds than [target] names. Train again.")
    if unseen := len(set(graph.entities).difference(model.graph.entities)):
        logger.warning("Entities that the model was not trained on, and has no embedding for: %s.", f"{unseen:,}")
    return [_write_predictions(job, graph, model.on(graph).scores(), folder)]


def _networks(job: Job, others: tuple[str, ...]) -> list[NetworkSettings]:
    own = job.project.settings_as(Settings).network
    given = own.model_dump() | {"epochs": job.options.epochs or own.epochs}
    models = dict.fromkeys(job.options.model or (own.model, *others))
    return [checked(NetworkSettings, given | {"model": model}, "options") for model in models]


def _graph(job: Job) -> TypedGraph:
    return TypedGraph.of(job.enriched_triples, job.deduction.terms, job.project.settings_as(Settings).target)


def _assess(job: Job, networks: list[NetworkSettings]) -> Assessment:
    graph, explanation = _graph(job), job.project.settings_as(Settings).explanation
    _refuse_deductions_from_links(job, graph)
    for key, kinds in (("through", [*filter(None, [explanation.through])]), ("neighbours", explanation.neighbours)):
        if kinds and graph.members.keys().isdisjoint(map(iri, kinds)):
            logger.warning("No entity has a kind that explanation.%s names, so no edge is salient. Change it.", key)
    with job.stopwatch.stage("train"):
        return assess(graph, networks, explanation, job.options.seed)


def _refuse_deductions_from_links(job: Job, graph: TypedGraph) -> None:
    """Rules run once, before the links are split, so whatever they made of the links would carry the test's answers."""
    if not (job.project.program and job.deduced_triples):
        return
    ids = job.deduction.terms.encode(graph.entities)
    links = np.column_stack([ids[graph.candidates[graph.links[:, 0]]], ids[graph.queries[graph.links[:, 1]]]])
    for relation in sorted(job.project.program.inputs):
        rows = job.deduction.extracted[relation]
        pairs = (distinct(rows[:, columns]) for columns in permutations(range(rows.shape[1]), 2))
        if any(2 * contains(own, links).sum() > min(len(own), len(links)) for own in pairs):
            raise InputError(
                f"The rules read {relation}, which holds {local_name(graph.target.relation)} links, so their "
                "deductions would give away those held out. Leave those links out of the facts."
            )


def _hits(at_5: float | str, at_10: float | str) -> str:
    return f"Hits@5 {at_5:.3f} and Hits@10 {at_10:.3f}"


def _deliver(job: Job, assessment: Assessment, folder: Path) -> Summary:
    model, metrics = assessment.model, assessment.metrics | {"synthetic": job.source.synthetic}
    write_json(folder / "metrics.json", metrics)
    model.save(start_model_folder(job, folder, metrics), job.deduction.wording.names)
    with job.stopwatch.stage("predict"):
        scores = model.scores()
    with job.stopwatch.stage("report"):
        _write_report(job, assessment, scores, folder)
    own, whole, paths, degree = (
        _hits(metrics[f"hits_at_5{suffix}"], metrics[f"hits_at_10{suffix}"])
        for suffix in ("", "_all", "_path_baseline", "_degree_baseline")
    )
    if (rivals := int(metrics["fewest_sampled_rivals"])) < SAMPLED_RIVALS:
        logger.warning("A query has only %d rivals, so the figures against %d are too high.", rivals, SAMPLED_RIVALS)
    return [
        f"{assessment.method}, over {SPLITS} splits: {own} against 99 random candidates; {whole} against all.",
        f"Against 99, path counts give {paths}, and degree gives {degree}.",
        _write_predictions(job, model.graph, scores, folder),
        report_line(job),
    ]


def _best_new(graph: TypedGraph, scores: Scores, query: int, count: int) -> list[int]:
    order = np.argsort(-scores[:, query], kind="stable")
    return order[~graph.known[order, query]][:count].tolist()


def _write_report(job: Job, assessment: Assessment, scores: Scores, folder: Path) -> None:
    from egolink.report.candidates import write_report

    model, settings, wording = assessment.model, job.project.settings_as(Settings), job.deduction.wording
    graph = model.graph
    candidates, queries = ([graph.entities[at] for at in side] for side in (graph.candidates, graph.queries))
    find_candidate, find_query = Index(candidates, wording).find, Index(queries, wording).find
    featured = [query for name in settings.target.featured for query in find_query(name)]
    featured = featured or np.argsort(-graph.known.sum(axis=0), kind="stable")[:_SHOWN_QUERIES].tolist()
    best = {query: _best_new(graph, scores, query, _SHOWN_CANDIDATES) for query in featured}
    pairs = [(listed[0], query) for query, listed in best.items() if listed]
    for candidate, query in settings.explanation.drawn:
        pairs += product(find_candidate(candidate), find_query(query))
    shortlists = {
        wording.name(queries[query]): [(wording.name(candidates[at]), float(scores[at, query])) for at in listed]
        for query, listed in best.items()
    }
    told = [tested_explanation(model, *pair, wording, settings.explanation) for pair in dict.fromkeys(pairs)]
    write_report(folder, heading(job), assessment, shortlists, told, wording)


def _write_predictions(job: Job, graph: TypedGraph, scores: Scores, folder: Path) -> str:
    count, name, rows = job.project.settings_as(Settings).target.predictions, job.deduction.wording.name, []
    for query, value in enumerate(graph.entities[at] for at in graph.queries):
        for rank, candidate in enumerate(_best_new(graph, scores, query, count), 1):
            subject, score = graph.entities[graph.candidates[candidate]], round(float(scores[candidate, query]), 3)
            link = map(text_of, (subject, graph.target.relation, value))
            rows.append([*link, score, rank, name(subject), name(value)])
    header = ("subject", "relation", "object", "score", "rank", "subject_name", "object_name")
    write_csv(folder / PREDICTIONS_FILE, header, rows)
    return f"Predictions: {len(rows):,} in {job.options.out / PREDICTIONS_FILE}"

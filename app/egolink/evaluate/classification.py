"""Fit a classifier, and find out whether it beats chance and whether the rules helped."""

import logging
from pathlib import Path

import numpy as np

from egolink import progress
from egolink.embed.settings import Training
from egolink.evaluate import verdicts
from egolink.evaluate.assessment import Assessment, Metrics
from egolink.evaluate.baselines import baselines
from egolink.evaluate.folds import assign_folds, find_groups
from egolink.evaluate.leaks import check_leaks
from egolink.evaluate.metrics import MIN_PER_CLASS
from egolink.evaluate.random_graph import random_graph
from egolink.evaluate.validation import validate
from egolink.graph.dictionary import Ids
from egolink.predict.calibration import Calibration
from egolink.predict.ego import EgoPredictor
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge
from egolink.predict.known import Known
from egolink.predict.link import LinkPredictor
from egolink.predict.model import Model
from egolink.predict.neighbour_vectors import neighbour_vectors
from egolink.predict.predictor import ENRICHED, Lesson, Predictor
from egolink.predict.settings import PredictorSettings, Target

logger = logging.getLogger(__name__)

MIN_GROUPS = 20
CONTROLS = {"basic": "Without deductions", "random": "With random links"}


def assess(
    basic: Knowledge,
    enriched: Knowledge,
    examples: Examples,
    *,
    target: Target,
    predictor: PredictorSettings,
    training: Training,
    seed: int,
    checkpoints: Path | None = None,
    cluster: str | None = None,
) -> Assessment:
    """`basic` and `enriched` share a dictionary. `checkpoints` and `cluster` are for training the embeddings."""
    groups = find_groups(enriched, examples, predictor.members)
    cautions = check_leaks(enriched, examples, groups, target)
    for caution in cautions:
        logger.warning("%s", caution)
    counts = _counts(examples, groups, predictor) | {"possible_leaks": len(cautions)}
    if reason := _why_no_model(examples, target, predictor):
        return Assessment(verdicts.UNVALIDATED | counts, reason, examples.class_counts, None, None)

    def prepare(graphs: dict[str, Knowledge], folds: Ids) -> Predictor:
        if predictor.name == "link":
            return LinkPredictor(graphs, examples, folds, target, training, seed, checkpoints, cluster)
        vectors = {}
        if predictor.embeddings:
            vectors = neighbour_vectors(
                graphs, examples.everyone, predictor.members, training, seed, checkpoints=checkpoints, cluster=cluster
            )
        return EgoPredictor(graphs, vectors, examples.subjects, len(examples.classes), folds, predictor.members)

    graphs, known = {ENRICHED: enriched}, Known.of(enriched, examples, predictor.members)
    if reason := _why_no_validation(examples, groups):
        (fitted,) = prepare(graphs, np.zeros_like(groups)).fit([Lesson(ENRICHED, (), examples.labels[None])])
        model = Model(fitted.scorer, Calibration.unfitted(known.shares), known, predictor.members, False, "no_evidence")
        return Assessment(verdicts.UNVALIDATED | counts, reason, examples.class_counts, model, None)

    reads_deductions = enriched.adds_triples_to(basic) if predictor.name == "link" else enriched.adds_to(basic)
    controls = CONTROLS if reads_deductions else {}
    if controls:
        graphs |= {"basic": basic, "random": random_graph(basic, enriched, examples.everyone, seed)}
    folds = assign_folds(groups, predictor.folds, seed)
    prepared = prepare(graphs, folds)
    with progress.task("Validating"):
        validation, scorer = validate(
            prepared,
            examples,
            groups,
            folds,
            controls=controls,
            baselines=baselines(known, examples, predictor),
            permutations=predictor.permutations,
            seed=seed,
        )
    calibration = Calibration.fit(validation.predictor.scores, examples.labels)
    model = Model(scorer, calibration, known, predictor.members, True, verdicts.verdict(validation))
    metrics = verdicts.as_metrics(validation) | {"folds": predictor.folds} | counts
    return Assessment(metrics, verdicts.in_words(validation), examples.class_counts, model, validation, cautions)


def _counts(examples: Examples, groups: Ids, settings: PredictorSettings) -> Metrics:
    return {
        "predictor": settings.name,
        "labelled": len(examples.subjects),
        "unlabelled": len(examples.unlabelled) - examples.left_out,
        "left_out": examples.left_out,
        "groups": len(np.unique(groups)),
        "grouped_by": "group" if any(examples.groups) else "members" if settings.members else "entity",
        **{f"labelled_{name}": count for name, count in examples.class_counts.items()},
    }


def _why_no_model(examples: Examples, target: Target, settings: PredictorSettings) -> str | None:
    seen = [name for name, count in examples.class_counts.items() if count]
    if not seen:
        return (
            f"No {target.entity} has a known value of <{target.property}>, so there is no model. "
            "If the data has such values, check the labels query."
        )
    # A link predictor can still rank a declared class that has no example.
    if len(examples.classes if settings.name == "link" else seen) < 2:
        return f"Every labelled {target.entity} is {seen[0]}, so there is no model. It takes two classes to learn from."
    return None


def _why_no_validation(examples: Examples, groups: Ids) -> str | None:
    total = len(np.unique(groups))
    by_class = [len(np.unique(groups[examples.labels == each])) for each in range(len(examples.classes))]
    if total < MIN_GROUPS:
        need = f"it takes {MIN_GROUPS} independent groups, and the labels come from {total}"
    elif sorted(by_class)[-2] < MIN_PER_CLASS:
        need = f"it takes two classes with {MIN_PER_CLASS} independent groups each"
    else:
        return None
    return f"Too few labels to validate the model: {need}. Its predictions are unvalidated."

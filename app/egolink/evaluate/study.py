"""The experiment of Rivas et al.: every graph under every model and sampler, fold by fold. It sets no verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egolink.embed.embedding import Embedding
from egolink.embed.settings import Training
from egolink.embed.training import Fit, train_each
from egolink.evaluate.folds import assign_folds, find_groups, resample
from egolink.evaluate.leaks import check_leaks
from egolink.evaluate.random_graph import random_graph
from egolink.evaluate.significance import RESAMPLES, interval
from egolink.evaluate.study_graphs import GraphStatistics, Tallies, fact_counts, gains, member_counts
from egolink.evaluate.study_metrics import METRICS, chance_level, fold_metrics
from egolink.graph.dictionary import Dictionary, Ids
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge
from egolink.predict.link import class_scores, labelled_graph
from egolink.predict.predictions import Floats
from egolink.predict.settings import PredictorSettings, Target

BASIC, DEDUCED, RANDOM = "basic", "deduced", "random"


class Estimate(NamedTuple):
    """A mean over the folds, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Cell:
    """One graph under one model and sampler. Each entity's rows come from the fit that left its fold out."""

    graph: str
    model: str
    sampler: str
    scores: Floats
    """(entities, classes)."""
    similarities: Floats
    """(entities, 2): the mean cosine to the training entities of its own class, and to those of the others."""
    by_fold: Floats
    """(folds, METRICS)."""
    estimates: dict[str, Estimate]


@dataclass(frozen=True, eq=False)
class Study:
    """Arrays line up with `Examples.subjects`, and name nobody."""

    cells: list[Cell]
    chance: dict[str, float]
    statistics: dict[str, GraphStatistics]
    labels: Ids
    folds: Ids
    members: Tallies
    facts: dict[str, Tallies]
    gains: dict[str, NDArray[np.bool_]]
    """For each graph that rules made."""


def conduct(
    basic: Knowledge,
    enriched: Mapping[str, Knowledge],
    examples: Examples,
    *,
    target: Target,
    predictor: PredictorSettings,
    trainings: Sequence[Training],
    seed: int,
    checkpoints: Path | None = None,
    cluster: str | None = None,
) -> Study:
    """`enriched` has the graphs that rules made, in the dictionary of `basic`. DEDUCED gets a random control."""
    subjects, labels = examples.subjects, examples.labels
    groups = find_groups(basic, examples, predictor.members)
    folds = assign_folds(groups, predictor.folds, seed)
    graphs = {BASIC: basic}
    for name, knowledge in enriched.items():
        check_leaks(knowledge, examples, groups, target)
        graphs[name] = knowledge
        if name == DEDUCED:
            graphs[RANDOM] = random_graph(basic, knowledge, examples.everyone, seed)

    everyone = np.arange(len(subjects), dtype=np.int32)
    training_graphs = {
        name: [labelled_graph(knowledge, examples, target, everyone[folds != fold]) for fold in range(predictor.folds)]
        for name, knowledge in graphs.items()
    }
    grid = list(product(graphs, trainings))
    fits = [Fit(graph, training, seed) for name, training in grid for graph in training_graphs[name]]
    scores = np.empty((len(grid), len(subjects), len(examples.classes)))
    similarities = np.empty((len(grid), len(subjects), 2))
    for number, embedding in train_each(fits, checkpoints=checkpoints, cluster=cluster):
        cell, fold = divmod(number, predictor.folds)
        test = folds == fold
        scores[cell, test] = class_scores(embedding, subjects[test], basic.terms, examples, target)
        similarities[cell, test] = _similarities(embedding, examples, basic.terms, test)

    cells = [
        Cell(name, training.model, training.sampler, own, alike, *_measure(labels, own, folds, groups, seed))
        for (name, training), own, alike in zip(grid, scores, similarities, strict=True)
    ]
    return Study(
        cells=cells,
        chance=dict(zip(METRICS, chance_level(labels, folds).tolist(), strict=True)),
        statistics={
            name: GraphStatistics.of(labelled_graph(knowledge, examples, target, everyone))
            for name, knowledge in graphs.items()
        },
        labels=labels,
        folds=folds,
        members=member_counts(basic, subjects, predictor.members),
        facts={name: fact_counts(knowledge, subjects, predictor.members) for name, knowledge in graphs.items()},
        gains={name: gains(basic, knowledge, subjects) for name, knowledge in enriched.items()},
    )


def _measure(labels: Ids, scores: Floats, folds: Ids, groups: Ids, seed: int) -> tuple[Floats, dict[str, Estimate]]:
    """Every cell gets the same resamples of the groups."""
    by_fold = fold_metrics(labels, scores, folds)[0]
    batches = resample(groups, RESAMPLES, np.random.default_rng([seed, 2]))
    resampled = np.concatenate([fold_metrics(labels, scores, folds, weights).mean(axis=1) for weights in batches])
    means = by_fold.mean(axis=0)
    # An entity drawn twice ties with itself, which lifts AUPR. So only the resamples' spread is used.
    centred = (resampled - resampled.mean(axis=0) + means).clip(0, 1)
    return by_fold, {name: Estimate(float(means[at]), *interval(centred[:, at])) for at, name in enumerate(METRICS)}


def _similarities(embedding: Embedding, examples: Examples, terms: Dictionary, test: NDArray[np.bool_]) -> Floats:
    """Only held-out entities are measured: training pulls the others towards their class by construction."""
    vectors = embedding.vectors()[Dictionary(embedding.entities).encode(terms.decode(examples.subjects))]
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    member_of = np.eye(len(examples.classes))[examples.labels]
    sums, sizes = units[test] @ (units[~test].T @ member_of[~test]), member_of[~test].sum(axis=0)
    sides = (member_of[test], 1 - member_of[test])
    return np.column_stack([(sums * side).sum(axis=1) / np.maximum(side @ sizes, 1) for side in sides])

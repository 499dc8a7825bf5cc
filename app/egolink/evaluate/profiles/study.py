"""The paper's joint embedding of entities and network, over tails and models, beside the network held still."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from egolink.embed.settings import Training
from egolink.embed.training import train, train_each
from egolink.evaluate.profiles.cohort import Cohort
from egolink.evaluate.profiles.validation import first_repeat, measure
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import Term
from egolink.graph.triples import Graph
from egolink.predict.profiles.tails import DIRECTIONS, Links
from egolink.predict.profiles.vectors import feature_vectors, network_fit, vectors_of


class Cell(NamedTuple):
    model: str
    tail: float
    auc_joint: float
    aupr_joint: float
    auc_fixed: float
    aupr_fixed: float


def run_study(
    cohort: Cohort,
    network: Graph,
    features: list[Term],
    trainings: Sequence[Training],
    *,
    checkpoints: Path | None = None,
    cluster: str | None = None,
) -> list[Cell]:
    """On the folds of the first repeat. Held-out entities are in the joint graph, and their labels never are."""
    folds, seed = cohort.held_out(0), cohort.seed
    nodes = [f"<urn:egolink:profile:entity:{number}>" for number in range(len(cohort.labels))]
    fits = [network_fit(network, training, seed) for training in trainings]
    fixed = [feature_vectors(each, features) for each in train(fits, checkpoints=checkpoints, cluster=cluster)]
    cells = []
    for tail in cohort.settings.study_tails:
        own = replace(cohort, settings=cohort.settings.model_copy(update={"tail": tail}))
        graphs = [joined(network, own.tails(~held).links(own.values), nodes, features) for held in folds]
        fits = [network_fit(graph, training, seed) for training in trainings for graph in graphs]
        scores = np.empty((len(trainings), len(nodes), len(own.classes)))
        for number, embedding in train_each(fits, checkpoints=checkpoints, cluster=cluster):
            held = folds[number % len(folds)]
            scores[number // len(folds), held] = own.fit(vectors_of(embedding, nodes).astype(float), ~held).scores
        cells += [
            Cell(training.model, tail, *measure(own, joint), *measure(own, first_repeat(own, vectors)))
            for training, joint, vectors in zip(trainings, scores, fixed, strict=True)
        ]
    return sorted(cells)


def joined(network: Graph, links: Links, nodes: list[Term], features: list[Term]) -> Graph:
    terms = Dictionary()
    heads, ways, tails = np.nonzero(links)
    entities, relations, own = terms.encode(network.entities), terms.encode(network.relations), terms.encode(nodes)
    head, relation, tail = network.triples.T
    triples = np.concatenate(
        [
            np.column_stack([entities[head], relations[relation], entities[tail]]),
            np.column_stack([own[heads], terms.encode(DIRECTIONS)[ways], terms.encode(features)[tails]]),
        ]
    )
    return Graph.from_ids(triples, terms, also_entities=own)

"""The subgraph that explains a pair's score.

An entity's input is its embedding, which the network reads, and a 1 that multiplies each path through it. Its
*saliency* is the length of the score's gradient with respect to that input.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from egolink.graph.dictionary import Ids
from egolink.graph.terms import iri
from egolink.predict.candidates.graph import Scores, TypedGraph
from egolink.predict.candidates.model import Model
from egolink.predict.candidates.network import blocks_of
from egolink.predict.candidates.path_scorer import PathScorer
from egolink.predict.candidates.paths import Metapath, Walks
from egolink.predict.candidates.settings import ExplanationSettings

Edges = NDArray[np.intp]
"""Rows of a graph's `edges`."""

_METAPATHS_SEARCHED = 12


class UsedPath(NamedTuple):
    contribution: float
    """Its weight times the score's slope in its metapath's count: to first order, what it adds to the score."""
    entities: list[int]
    edges: list[int]


@dataclass(frozen=True, eq=False)
class Subgraph:
    graph: TypedGraph
    ends: tuple[int, int]
    """The candidate and the query, as entities."""
    score: float
    rank: int
    """Among the candidates that have no link to the query in `graph`."""
    rivals: int
    saliency: Scores
    salient_entities: Ids
    salient_edges: Edges
    paths: list[UsedPath]

    @property
    def edges(self) -> Edges:
        return np.union1d(self.salient_edges, np.array([edge for path in self.paths for edge in path.edges], np.intp))


def explain(model: Model, candidate: int, query: int, settings: ExplanationSettings) -> Subgraph:
    """A pair that is already a link is explained without that edge, as it was learnt."""
    if model.graph.known[candidate, query]:
        model = model.on(model.graph.hiding(np.array([[candidate, query]], np.int32)))
    graph, asked = model.graph, np.array([query], np.int32)
    by_network = model.network_weight * model.network(graph, blocks_of(graph), asked)[:, 0]
    (gradient,) = torch.autograd.grad(by_network[candidate], model.network.embeddings)
    scores, saliency = by_network.detach().numpy(), gradient.norm(dim=1).numpy()
    paths: list[UsedPath] = []
    if model.paths:
        by_paths, slopes, paths = _trace(model.paths, graph, candidate, asked, settings.paths)
        scores, saliency = scores + by_paths, np.hypot(saliency, slopes)
    ends = int(graph.candidates[candidate]), int(graph.queries[query])
    rivals = scores[~graph.known[:, query]]
    rank = 1 + int((rivals > scores[candidate]).sum())
    entities, edges = _most_salient(graph, saliency, ends, settings)
    return Subgraph(graph, ends, float(scores[candidate]), rank, len(rivals), saliency, entities, edges, paths)


def _trace(
    scorer: PathScorer, graph: TypedGraph, candidate: int, asked: Ids, count: int
) -> tuple[Scores, Scores, list[UsedPath]]:
    """Every candidate's score, this one's slope in each entity's 1, and the paths that add most to it."""
    walks = Walks(graph, asked)
    inputs = torch.from_numpy(scorer.inputs(walks, asked)[0]).requires_grad_()
    scores = scorer(inputs)
    slopes = torch.autograd.grad(scores[candidate], inputs)[0][candidate, len(scorer.degrees) :].numpy()
    gains = slopes * inputs.detach()[candidate, len(scorer.degrees) :].numpy()
    by_entity = np.zeros(len(graph.entities), np.float32)
    for at in np.flatnonzero(gains):
        for entities, weights in walks.through(scorer.metapaths[at], candidate):
            by_entity[entities] += slopes[at] * weights
    found = [
        (float(slopes[at]) * weight, scorer.metapaths[at], list(entities))
        for at in np.argsort(-gains, kind="stable")[:_METAPATHS_SEARCHED]
        if gains[at] > 0
        for weight, entities in walks.heaviest(scorer.metapaths[at], candidate)
    ]
    paths = [
        UsedPath(contribution, entities, _edges_along(graph, metapath, entities))
        for contribution, metapath, entities in sorted(found, key=lambda path: -path[0])[:count]
    ]
    return scores.detach().numpy(), by_entity, paths


def _edges_along(graph: TypedGraph, metapath: Metapath, entities: list[int]) -> list[int]:
    heads, relations, tails = graph.edges.T
    return [
        int(
            np.argmax((relations == graph.relations.index(step.relation)) & np.isin(heads, pair) & np.isin(tails, pair))
        )
        for step, pair in zip(metapath, pairwise(entities), strict=True)
    ]


def _most_salient(
    graph: TypedGraph, saliency: Scores, ends: tuple[int, int], settings: ExplanationSettings
) -> tuple[Ids, Edges]:
    """The top entities of one kind, and their top edges by the sum of both ends' saliency."""
    everything = np.arange(len(graph.entities), dtype=np.int32)
    eligible = np.setdiff1d(graph.of_kind(iri(settings.through)) if settings.through else everything, ends)
    eligible = eligible[saliency[eligible] > 0]
    top = eligible[np.argsort(-saliency[eligible], kind="stable")[: settings.entities]]
    allowed = np.concatenate([graph.of_kind(iri(kind)) for kind in settings.neighbours] or [everything])
    pairs = graph.edges[:, [0, 2]]
    edges = np.flatnonzero((np.isin(pairs, top) & np.isin(pairs, allowed)[:, ::-1]).any(axis=1))
    return top, edges[np.argsort(-saliency[pairs[edges]].sum(axis=1), kind="stable")[: settings.edges]]

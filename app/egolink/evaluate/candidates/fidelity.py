"""Does a score rest on the edges that are said to explain it? Remove them, and see how far it falls."""

import numpy as np

from egolink.graph.wording import Wording
from egolink.predict.candidates.model import Model
from egolink.predict.candidates.saliency import Edges, Subgraph, explain
from egolink.predict.candidates.settings import ExplanationSettings
from egolink.predict.candidates.telling import Told

_DRAWS_FOR_ONE_PAIR = 5


def falls(model: Model, subgraph: Subgraph, edges: Edges, draws: int, random: np.random.Generator) -> list[float]:
    """The score's fall without `edges`, and its mean fall without as many random ones."""
    graph = subgraph.graph
    candidate, query = graph.candidates == subgraph.ends[0], np.flatnonzero(graph.queries == subgraph.ends[1])
    own, *by_chance = (
        subgraph.score - model.on(graph.without(removed)).scores(query.astype(np.int32))[candidate].item()
        for removed in (edges, *(random_like(subgraph, edges, random) for _ in range(draws)))
    )
    return [own, float(np.mean(by_chance))]


def random_like(subgraph: Subgraph, edges: Edges, random: np.random.Generator) -> Edges:
    """As many edges of each relation, within two steps of the pair. Edges from anywhere would be too easy to beat."""
    pairs, relations = subgraph.graph.edges[:, [0, 2]], subgraph.graph.edges[:, 1]
    neighbours = pairs[np.isin(pairs, subgraph.ends).any(axis=1)]
    near = np.union1d(np.flatnonzero(np.isin(pairs, neighbours).any(axis=1)), edges)
    drawn = [
        random.choice(near[relations[near] == relation], count, replace=False)
        for relation, count in zip(*np.unique(relations[edges], return_counts=True), strict=True)
    ]
    return np.concatenate(drawn) if drawn else edges


def tested_explanation(
    model: Model, candidate: int, query: int, wording: Wording, settings: ExplanationSettings
) -> Told:
    subgraph = explain(model, candidate, query, settings)
    fell = falls(model, subgraph, subgraph.edges, _DRAWS_FOR_ONE_PAIR, np.random.default_rng(0))
    return Told.of(subgraph, bool(model.graph.known[candidate, query]), fell, wording, settings)

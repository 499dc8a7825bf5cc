"""The control for a network: the same nodes with the same degrees, wired at random (Maslov and Sneppen, 2002)."""

import numpy as np
from numpy.typing import NDArray

from egolink.graph.rows import contains, distinct
from egolink.graph.triples import Graph

_ROUNDS = 20

Pairs = NDArray[np.int64]


def shuffled(graph: Graph, seed: int) -> Graph:
    """Each node keeps its in-degree and out-degree in each relation, and links that ran both ways still do."""
    random, nodes, parts = np.random.default_rng([seed, 2]), len(graph.entities), []
    for relation in range(len(graph.relations)):
        own = graph.triples[graph.triples[:, 1] == relation][:, ::2]
        mutual, pairs = contains(own, own[:, ::-1]), own.astype(np.int64)
        loops, one_way = pairs[pairs[:, 0] == pairs[:, 1]], pairs[~mutual]
        two_way = _swapped(pairs[mutual & (pairs[:, 0] < pairs[:, 1])], one_way, nodes, random, directed=False)
        one_way = _swapped(one_way, two_way, nodes, random, directed=True)
        parts.append(np.insert(np.concatenate([loops, two_way, two_way[:, ::-1], one_way]), 1, relation, axis=1))
    return Graph(graph.entities, graph.relations, distinct(np.concatenate(parts).astype(np.int32)))


def _swapped(pairs: Pairs, others: Pairs, nodes: int, random: np.random.Generator, *, directed: bool) -> Pairs:
    """In each round, links pair off and trade tails, unless that would make a loop or join two nodes twice."""

    def keys(links: Pairs) -> Pairs:
        return np.minimum(*links.T) * nodes + np.maximum(*links.T)

    half = len(pairs) // 2
    for _ in range(_ROUNDS if half else 0):
        pairs = pairs[random.permutation(len(pairs))]
        if not directed:
            pairs = np.where(random.random((len(pairs), 1)) < 0.5, pairs, pairs[:, ::-1])
        traded = np.column_stack([pairs[: 2 * half, 0], np.roll(pairs[: 2 * half, 1], half)])
        every = np.concatenate([keys(traded), keys(pairs), keys(others)])
        _, places, counts = np.unique(every, return_inverse=True, return_counts=True)
        fine = (counts[places[: 2 * half]] == 1) & (traded[:, 0] != traded[:, 1])
        accepted = np.flatnonzero(fine & np.roll(fine, half))
        pairs[accepted] = traded[accepted]
    return pairs

"""Random walks along a graph's edges, biased as in Cochez et al., "Biased graph walks for RDF graph embeddings"."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from egolink.embed.settings import Walks, Weighting
from egolink.graph.dictionary import Rows
from egolink.graph.rows import distinct
from egolink.graph.triples import Graph

ENDED = -1
_DAMPING = 0.85
_PAGERANK_ROUNDS = 100
_WALKS_AT_ONCE = 500_000


def pagerank(graph: Graph) -> NDArray[np.float64]:
    heads, _, tails = graph.triples.T
    count = len(graph.entities)
    follow = sparse.csr_array((1 / np.bincount(heads)[heads], (tails, heads)), shape=(count, count))
    ranks = np.full(count, 1 / count)
    for _ in range(_PAGERANK_ROUNDS):
        ranks = _DAMPING * (follow @ ranks)
        ranks += (1 - ranks.sum()) / count
    return ranks


def edge_weights(graph: Graph, weighting: Weighting) -> NDArray[np.float64]:
    """An edge has its tail's PageRank, which `pagerank-split` shares among the edges that lead there."""
    tails = graph.triples[:, 2]
    if weighting == "uniform":
        return np.ones(len(tails))
    ranks = pagerank(graph)[tails]
    return ranks if weighting == "pagerank" else ranks / np.bincount(tails)[tails]


def draw_walks(graph: Graph, settings: Walks, random: np.random.Generator) -> Rows:
    """Distinct walks as entity, relation, entity and so on, padded with ENDED. Relations count on from entities."""
    heads, relations, tails = graph.triples.T
    count, weights = len(graph.entities), edge_weights(graph, settings.weighting)
    # A graph's triples are sorted by head, so the edges of entity e divide the interval from e to e + 1.
    shares = weights / np.bincount(heads, weights)[heads]
    starts = np.unique(heads)
    limits = np.cumsum(shares) + heads - np.searchsorted(starts, heads)
    first_edge = np.searchsorted(heads, np.arange(count + 1))

    def walk(origins: Rows, depth: int) -> Rows:
        walks = np.full((len(origins), 2 * settings.depth + 1), ENDED, np.int32)
        walks[:, 0], going = origins, np.arange(len(origins))
        for step in range(0, 2 * depth, 2):
            going = going[np.isin(walks[going, step], starts)]
            here = walks[going, step]
            edges = np.searchsorted(limits, here + random.random(len(here)))
            edges = edges.clip(first_edge[here], first_edge[here + 1] - 1)
            walks[going, step + 1], walks[going, step + 2] = count + relations[edges], tails[edges]
        return walks

    found = []
    for some in np.array_split(starts, 1 + len(starts) * settings.count // _WALKS_AT_ONCE):
        origins = some.repeat(settings.count)
        found.append(distinct(np.concatenate([walk(origins, depth) for depth in range(1, settings.depth + 1)])))
    return np.concatenate(found)

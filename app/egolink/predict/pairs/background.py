"""What is known about entities apart from their pairs, as likenesses between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy import sparse

from egolink.graph.dictionary import Dictionary, Ids
from egolink.graph.terms import Term
from egolink.graph.triples import Graph
from egolink.predict.pairs.lesson import Mask, Matrix

MAX_VIEWS = 24
MAX_CROSSINGS = 12


def positions_among(entities: Sequence[Term], terms: Sequence[Term]) -> Ids:
    """The position of each of `terms` among `entities`, or -1."""
    positions = Dictionary(entities).encode(terms)
    return np.where(positions < len(entities), positions, -1)


def rows_of(entities: Sequence[Term], terms: Sequence[Term], vectors: Matrix) -> Matrix:
    """The entities' rows of `vectors`, which has one for each of `terms`. An entity with none gets zeros."""
    positions = positions_among(terms, entities)
    return vectors[positions] * (positions >= 0)[:, None]


def described(graph: Graph, entities: Sequence[Term]) -> Mask:
    """The entities that have an edge. One that they all have, such as their type, says nothing."""
    found = np.zeros(len(entities), bool)
    for _, links in neighbourhoods(graph, positions_among(entities, graph.entities), len(entities)):
        found |= links @ (links.sum(axis=0) < len(entities)) > 0
    return found


def neighbourhoods(graph: Graph, owners: Ids, entities: int) -> list[tuple[int, sparse.csr_array]]:
    """For each relation and direction, which nodes each entity is linked to. `owners` maps nodes to entities."""
    found = []
    for relation in range(len(graph.relations)):
        ends = graph.triples[graph.triples[:, 1] == relation][:, [0, 2]]
        for near, far in (ends.T, ends.T[::-1]):
            if (own := owners[near] >= 0).any():
                links = np.ones(own.sum(), np.float32), (owners[near[own]], far[own])
                found.append((relation, sparse.csr_array(links, shape=(entities, len(graph.entities))).sign()))
    return found


def cosines(rows: Matrix) -> Matrix:
    unit = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return unit @ unit.T


@dataclass(frozen=True, eq=False)
class Background:
    likenesses: Matrix
    """(views, entities, entities). A view is a relation in one direction, or the entities' vectors."""
    crossings: Matrix
    """(entities, entities, crossings): how many nodes the first has under one relation and the second under another."""
    sizes: Matrix
    """(entities, views): how much each view says about each entity."""

    @classmethod
    def of(cls, graph: Graph, entities: Sequence[Term], vectors: Sequence[Matrix]) -> Self:
        count = len(entities)
        views = [links for _, links in neighbourhoods(graph, positions_among(entities, graph.entities), count)]
        views = sorted(views, key=lambda links: -links.nnz)[:MAX_VIEWS]
        likenesses = [_likeness(links) for links in views]
        sizes = [np.log1p(links.sum(axis=1)) for links in views]
        for each in vectors:
            known = np.count_nonzero(each, axis=1) > 0
            likenesses.append(cosines((each - each.sum(axis=0) / max(1, known.sum())) * known[:, None]) ** 3)
            sizes.append(known)
        # A relation that is part of another, as "inhibits" is of "binds", crosses it without adding anything.
        crossed = [one @ other.T for one, other in combinations(views, 2) if not _nested(one, other)]
        crossed = sorted((each for each in crossed if each.nnz), key=lambda each: -each.nnz)[:MAX_CROSSINGS]
        crossings = np.empty((count, count, len(crossed)), np.float32)
        for at, each in enumerate(crossed):
            crossings[:, :, at] = np.log1p(each.toarray())
        return cls(
            np.array(likenesses, np.float32).reshape(-1, count, count),
            crossings,
            np.array(sizes, np.float32).reshape(-1, count).T,
        )


def _likeness(links: sparse.csr_array) -> Matrix:
    """The cosine of two neighbourhoods, in which a rare neighbour counts for more."""
    holders = links.sum(axis=0)
    used = np.flatnonzero(holders)
    weighted = links[:, used] * np.sqrt(np.log1p(links.shape[0] / holders[used]))
    shared = (weighted @ weighted.T).toarray()
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1e-12))
    return shared / lengths / lengths[:, None]


def _nested(one: sparse.csr_array, other: sparse.csr_array) -> bool:
    return (one * other).sum() == min(one.nnz, other.nnz)

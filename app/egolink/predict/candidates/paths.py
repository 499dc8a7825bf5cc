"""Degree-weighted path counts (Himmelstein and Baranzini, 2015), and the paths behind one.

A *metapath* is a sequence of steps from the candidates' kind to the queries'. Its count for a pair is the sum of the
weights of the walks that follow it, which is an entry of the product of its steps' matrices.
"""

import heapq
import logging
from collections.abc import Iterator, Sequence

import numpy as np

from egolink.graph.dictionary import Ids
from egolink.predict.candidates.graph import Scores, Step, TypedGraph

logger = logging.getLogger(__name__)

Metapath = tuple[Step, ...]

SHORT = 3
MOST_METAPATHS = 400
_BEAM = 20


def find_metapaths(graph: TypedGraph, longest: int) -> list[Metapath]:
    """Those of two to `longest` steps, or of fewer where a graph of many relations would have too many."""
    found: list[Metapath] = []
    endings: list[Metapath] = [(step,) for step in graph.steps if step.end == graph.target.end]
    for length in range(2, longest + 1):
        endings = [(step, *rest) for rest in endings for step in graph.steps if step.end == rest[0].start]
        whole = [metapath for metapath in endings if metapath[0].start == graph.target.start]
        if len(found) + len(whole) > MOST_METAPATHS:
            logger.warning("Paths of %d or more edges are of over %d types, and are left out.", length, MOST_METAPATHS)
            break
        found += whole
    return found


class Walks:
    """The weight of the walks from each entity to some queries. Metapaths that end alike share the work."""

    def __init__(self, graph: TypedGraph, queries: Ids) -> None:
        start = np.zeros((len(graph.queries), len(queries)), np.float32)
        start[queries, np.arange(len(queries))] = 1
        self.graph = graph
        self._along: dict[Metapath, Scores] = {(): start}

    def along(self, steps: Metapath) -> Scores:
        """(entities of the first step's kind, queries)"""
        if steps not in self._along:
            self._along[steps] = self.graph.matrix(steps[0]) @ self.along(steps[1:])
        return self._along[steps]

    def through(self, metapath: Metapath, candidate: int) -> Iterator[tuple[Ids, Scores]]:
        """For each place on the metapath, its entities and the weight that passes each, bound for the first query."""
        reached = np.zeros(len(self.graph.candidates), np.float32)
        reached[candidate] = 1
        for place, step in enumerate(metapath):
            yield self.graph.of_kind(step.start), reached * self.along(metapath[place:])[:, 0]
            reached = reached @ self.graph.matrix(step)
        yield self.graph.queries, reached * self.along(())[:, 0]

    def heaviest(self, metapath: Metapath, candidate: int) -> list[tuple[float, Sequence[int]]]:
        """The weights and entities of the heaviest paths to the first query that a beam search finds, without loops."""
        beam: list[tuple[float, float, int, tuple[int, ...]]] = [
            (1, 1, candidate, (int(self.graph.candidates[candidate]),))
        ]
        for place, step in enumerate(metapath):
            matrix, members = self.graph.matrix(step), self.graph.of_kind(step.end)
            ahead, longer = self.along(metapath[place + 1 :])[:, 0], []
            for _, weight, last, path in beam:
                row = slice(*matrix.indptr[last : last + 2])
                ends, weights = matrix.indices[row], weight * matrix.data[row]
                promise = weights * ahead[ends]
                longer += [
                    (float(promise[at]), float(weights[at]), int(ends[at]), (*path, int(members[ends[at]])))
                    for at in np.argsort(-promise, kind="stable")[:_BEAM]
                    if promise[at] and members[ends[at]] not in path
                ]
            beam = heapq.nlargest(_BEAM, longer)
        return [(weight, path) for _, weight, _, path in beam]

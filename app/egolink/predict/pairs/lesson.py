"""What a pair predictor may learn from. Entities are positions in one list, and a pair has the lower one first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import Rows

Mask = NDArray[np.bool_]
Matrix = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Lesson:
    seen: Mask
    """The entities whose pairs are known. An unseen one is not the same as one that has no partner."""
    pairs: Rows
    listed: Mask
    """For each of `pairs`, whether it is listed or was drawn as a negative."""

    def without_pairs(self, hidden: Mask) -> "Lesson":
        return Lesson(self.seen, self.pairs[~hidden], self.listed[~hidden])

    def without_entities(self, hidden: Mask) -> "Lesson":
        kept = ~hidden[self.pairs].any(axis=1)
        return Lesson(self.seen & ~hidden, self.pairs[kept], self.listed[kept])

    def partners(self) -> Matrix:
        return adjacency(self.pairs[self.listed], len(self.seen)).astype(np.float32)

    def unseen_ends(self, pairs: Rows) -> NDArray[np.intp]:
        return (~self.seen[pairs]).sum(axis=1)


Predictor = Callable[[Lesson, Rows, int], Matrix]
"""Learns a lesson, and gives each of the pairs a score from 0 to 1. The last argument is the seed."""


def adjacency(pairs: Rows, entities: int) -> Mask:
    joined = np.zeros((entities, entities), bool)
    joined[pairs[:, 0], pairs[:, 1]] = True
    return joined | joined.T


def in_both_orders(score: Callable[[Rows], Matrix], pairs: Rows) -> Matrix:
    """The mean of a pair's two scores, which no longer depends on its order."""
    batches = np.array_split(pairs, 1 + len(pairs) // 50_000)
    return np.concatenate([(score(batch) + score(batch[:, ::-1])) / 2 for batch in batches])


def in_either_order(pairs: Rows, random: np.random.Generator) -> Rows:
    """For training, where a pair's order must tell nothing."""
    return random.permuted(pairs, axis=1)

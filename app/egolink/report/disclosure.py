"""Keeping small numbers of people out of a report: from its text, from subtraction, and from its figures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

MIN_COUNT = 5
Table = NDArray[np.int64]


def is_small(count: int) -> bool:
    return 0 < count < MIN_COUNT


def rounded(count: int) -> int:
    return MIN_COUNT * round(count / MIN_COUNT)


@dataclass(frozen=True)
class Counts:
    """Words the parts of a whole, and their sums. One small part makes all inexact, or the rest would give it away."""

    exact: bool

    @classmethod
    def of(cls, parts: Iterable[int]) -> Self:
        return cls(not any(map(is_small, parts)))

    def __call__(self, count: int) -> str:
        if is_small(count):
            return f"fewer than {MIN_COUNT}"
        return f"{count:,}" if self.exact or not count else f"about {rounded(count):,}"

    def share(self, part: int, whole: int) -> float | None:
        """None if the part, or the rest of the whole, is small."""
        if not whole or is_small(part) or is_small(whole - part):
            return None
        return part / whole if self.exact else rounded(part) / rounded(whole)


def pooled_starts(table: Table) -> list[int]:
    """Join neighbouring rows of counts until no cell is small. Gives each pool's first row; none if that fails."""
    starts, pool = [0], np.zeros(table.shape[1], np.int64)
    for at, row in enumerate(table):
        pool += row
        if pool.any() and not any(map(is_small, pool.tolist())):
            starts.append(at + 1)
            pool[:] = 0
    starts.pop()
    while starts and any(map(is_small, table[starts[-1] :].sum(axis=0))):
        starts.pop()
    return starts

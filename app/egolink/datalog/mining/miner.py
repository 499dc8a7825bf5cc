"""The level-wise search of WARMR (Dehaspe and Toivonen, 1999). It is given no targets.

Level k holds the frequent patterns of k atoms. One that covers the same examples as an earlier one is dropped, which
removes every logical equivalent too. Nothing is lost by that: a pattern is either one branch, and shapes of branches
grow whatever was dropped, or it joins two shorter patterns, and then only their covers matter.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from egolink import progress
from egolink.datalog.mining.joins import matches
from egolink.datalog.mining.modes import Mode
from egolink.datalog.mining.patterns import Branch, Pattern, filled, grown, leaves
from egolink.datalog.mining.settings import Mining
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Ids, Rows

logger = logging.getLogger(__name__)

MAX_SHAPES = 5_000
_SHAPES_AT_ONCE = 16

Level = dict[bytes, Pattern]
"""Patterns by their cover, which has a bit for each example."""


@dataclass(frozen=True)
class Mined:
    patterns: list[Pattern]
    """Shortest first, and then by falling cover."""
    covers: list[int]
    examples: int


def mine(modes: Sequence[Mode], examples: Ids, facts: Facts, terms: Dictionary, settings: Mining) -> Mined:
    examples = np.unique(examples)
    # Rounding keeps 7% of 100 from becoming 8.
    search = _Search(examples, facts, terms, max(1, math.ceil(round(settings.min_cover * len(examples), 6))))
    shapes = leaves(modes, settings.about)
    kept: Level = {}
    levels: list[Level] = []
    while len(levels) < settings.max_length and len(kept) < settings.max_patterns:
        if levels:
            shapes = sorted({longer for shape in shapes for longer in grown(shape, modes)})
        if len(shapes) > MAX_SHAPES:
            logger.warning(
                "Mining stopped at %s atoms: the modes allow more than %s shapes of longer patterns.",
                len(levels),
                f"{MAX_SHAPES:,}",
            )
            break
        # Conjunctions come first, because of two patterns with one cover they are the easier to read.
        level = search.conjunctions(levels)
        with progress.task(f"Mining patterns of length {len(levels) + 1}", len(shapes)) as advance:
            shapes = search.add_branches(shapes, level, advance)
        level = {cover: pattern for cover, pattern in level.items() if cover not in kept}
        order = sorted(level, key=lambda cover: (-_size(cover), level[cover]))
        chosen = _most_varied(order, list(kept), settings.max_patterns - len(kept), len(examples))
        levels.append({cover: level[cover] for cover in chosen})
        kept |= levels[-1]
    return Mined(list(kept.values()), list(map(_size, kept)), len(examples))


@dataclass(frozen=True)
class _Search:
    examples: Ids
    """Sorted."""
    facts: Facts
    terms: Dictionary
    least: int

    def conjunctions(self, levels: Sequence[Level]) -> Level:
        """The frequent ones among those of two kept patterns whose lengths add up to the next level's."""
        found: Level = {}
        for shorter, longer in zip(levels[: (len(levels) + 1) // 2], reversed(levels), strict=False):
            if not longer:
                continue
            others, covers = list(longer.values()), _words(list(longer))
            for cover, pattern in shorter.items():
                both = covers & _words([cover])
                for at in np.flatnonzero(_sizes(both) >= self.least).tolist():
                    found.setdefault(both[at].tobytes(), tuple(sorted(pattern + others[at])))
        return found

    def add_branches(self, shapes: Sequence[Branch], level: Level, advance: progress.Advance) -> list[Branch]:
        """Add each frequent way to fill each shape. Returns the shapes that have one: no other is worth growing."""
        frequent: dict[Branch, None] = {}
        for start in range(0, len(shapes), _SHAPES_AT_ONCE):
            batch = shapes[start : start + _SHAPES_AT_ONCE]
            try:
                found = matches([(shape,) for shape in batch], self.examples, self.facts, self.terms)
            except InputError as error:
                raise InputError(
                    "The patterns match in more ways than the rule engine's limits allow. "
                    "Under [mining], lower max_length, or remove a mode whose output has very many values."
                ) from error
            for shape, rows in zip(batch, found, strict=True):
                for cover, constants in self._frequent(rows):
                    frequent[shape] = None
                    if cover not in level:
                        level[cover] = filled((shape,), iter(self.terms.decode(constants)))
            advance(len(batch))
        return list(frequent)

    def _frequent(self, rows: Rows) -> Iterator[tuple[bytes, Ids]]:
        """Each frequent choice of constants with its cover, in the text order of the constants."""
        if not len(rows):
            return
        if rows.shape[1] > 1:
            rows = rows[np.lexsort(self.terms.ranks(rows[:, 1:])[1].T[::-1])]
        starts = np.flatnonzero(np.r_[True, (rows[1:, 1:] != rows[:-1, 1:]).any(axis=1)])
        ends = np.r_[starts[1:], len(rows)]
        places = np.searchsorted(self.examples, rows[:, 0])
        for start, end in np.c_[starts, ends][ends - starts >= self.least].tolist():
            cover = np.zeros(math.ceil(len(self.examples) / 64) * 64, bool)
            cover[places[start:end]] = True
            yield np.packbits(cover).tobytes(), rows[start, 1:]


def _most_varied(candidates: list[bytes], kept: list[bytes], room: int, examples: int) -> list[bytes]:
    """If not all fit, take again and again the one that correlates least with any that is already taken."""
    if len(candidates) <= room:
        return candidates
    covers = _words(candidates)
    sizes = _sizes(covers)
    spreads = np.sqrt(np.maximum(sizes * (examples - sizes), 1))
    closest = np.where(sizes == examples, 1.0, 0.0)

    def take(cover: bytes) -> None:
        size = _size(cover)
        covariance = examples * _sizes(covers & _words([cover])) - sizes * size
        np.maximum(closest, np.abs(covariance) / (spreads * math.sqrt(max(size * (examples - size), 1))), out=closest)

    for cover in kept:
        take(cover)
    chosen = []
    for _ in range(room):
        chosen.append(best := int(closest.argmin()))
        take(candidates[best])
        closest[best] = np.inf
    return [candidates[at] for at in sorted(chosen)]


def _words(covers: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(covers), np.uint64).reshape(len(covers), -1)


def _sizes(covers: NDArray[np.uint64]) -> NDArray[np.int64]:
    return np.bitwise_count(covers).sum(axis=1, dtype=np.int64)


def _size(cover: bytes) -> int:
    return int.from_bytes(cover).bit_count()

"""An ego network as numbers: how many of an entity's facts fit each pattern.

A pattern fixes the values in some columns of a relation. A feature is a ramp from 0 to 1 over the count of one
pattern, or of two together, so that a linear model can follow thresholds and saturation. No label is read here.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from egolink.predict.knowledge import Keys, View, is_neighbourly
from egolink.predict.regression import Columns, Prior

MAX_FEATURES = 2500
MAX_BACKGROUND = 800
MAX_BACKGROUNDS = 8
MAX_KINDS = 12
"""A column with no more values than this sorts facts into kinds; one with more names things."""
POOLED_KINDS = 5
MIN_SUPPORT = 10
"""The entities that a pattern needs, unless it is a neighbour."""
_LEVELS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 1024])

Template = tuple[str, tuple[int, ...]]
"""A view's name, and the columns that its patterns fix."""


@dataclass(frozen=True, eq=False)
class Features:
    templates: list[Template]
    patterns: Keys
    """Sorted."""
    pools: sparse.csr_array
    """(patterns, features): the patterns that each feature counts."""
    ramps: NDArray[np.float32]
    """For each feature, the counts at which it leaves 0 and reaches 1."""

    def matches(self, view: View) -> Iterator[tuple[Columns, Columns]]:
        """For each of the view's templates, the facts that fit a pattern, and those patterns."""
        for name, columns in self.templates:
            if name == view.name:
                keys = view.keys(columns)
                found = np.searchsorted(self.patterns, keys).clip(max=len(self.patterns) - 1)
                facts = np.flatnonzero(self.patterns[found] == keys)
                yield facts, found[facts]

    def counts(self, views: list[View], entities: int) -> sparse.csr_array:
        """(entities, features): the facts that each feature counts."""
        pairs = [(view.owners[facts], patterns) for view in views for facts, patterns in self.matches(view)]
        at = np.concatenate([np.empty((2, 0), np.int32), *pairs], axis=1, dtype=np.int32)
        return tally(at[0], at[1], (entities, len(self.patterns))) @ self.pools

    def values(self, counts: sparse.csr_array) -> sparse.csr_array:
        start, stop = self.ramps[counts.indices].T
        values = counts.copy()
        values.data = ((counts.data - start) / (stop - start)).clip(0, 1)
        return values


def tally(rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix of how often each (row, column) occurs."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


class _Feature(NamedTuple):
    template: Template
    patterns: tuple[int, ...]
    ramp: tuple[int, int]
    priority: float
    background: bool = False


def choose_features(views: list[View], entities: int, members: str | None) -> tuple[Features, Prior]:
    """The features that these entities give enough support, and what to expect of them before seeing labels."""
    candidates: list[_Feature] = []
    base_templates = set()
    for view in views:
        kinds = tuple(at for at, column in enumerate(view.values.T) if len(np.unique(column)) <= MAX_KINDS)
        for columns in _templates(view.values.shape[1], kinds):
            template = (view.name, columns)
            keys, found = np.unique(view.keys(columns), return_inverse=True)
            counts = tally(found, view.owners, (len(keys), entities))
            if len(columns) == 1 and is_neighbourly(view, members):
                base_templates.add(template)
                candidates += _specific(template, keys, counts, support=2, priority=entities)
            elif set(columns) <= set(kinds):
                candidates += _broad(template, keys, counts, pool=columns == kinds)
            else:
                alone = len(columns) == 1
                candidates += _specific(template, keys, counts, support=2 if alone else MIN_SUPPORT, priority=0)
    chosen = sorted(candidates, key=lambda feature: -feature.priority)[:MAX_FEATURES]
    return _assemble(chosen), _prior(chosen, base_templates)


def _templates(width: int, kinds: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Any fact; each column's values; each kind of fact, alone and with each thing named; the whole fact."""
    singles = [(column,) for column in range(width)]
    with_kind = [tuple(sorted({*kinds, column})) for column in range(width)]
    return list(dict.fromkeys([(), *singles, kinds, *with_kind, tuple(range(width))]))


def _commonest(counts: sparse.csr_array, support: int, limit: int) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Patterns, each with its count in every entity that has it."""
    holders = np.diff(counts.indptr)
    for row in np.argsort(-holders, kind="stable")[: min(limit, (holders >= support).sum())].tolist():
        yield row, counts.data[counts.indptr[row] : counts.indptr[row + 1]]


def _specific(
    template: Template, keys: Keys, counts: sparse.csr_array, *, support: int, priority: int
) -> Iterator[_Feature]:
    """Whether a pattern occurs, and where it often repeats, how much."""
    for row, own in _commonest(counts, support, MAX_BACKGROUND):
        pattern = (int(keys[row]),)
        yield _Feature(template, pattern, (0, 1), priority + len(own), background=len(template[1]) == 1)
        if (repeats := np.count_nonzero(own > 1)) >= 2 * MIN_SUPPORT:
            yield _Feature(template, pattern, (0, 3), int(repeats))


def _broad(template: Template, keys: Keys, counts: sparse.csr_array, *, pool: bool) -> Iterator[_Feature]:
    """Caps and thresholds on the count of each kind of fact, and of each two common kinds together."""
    common = list(_commonest(counts, MIN_SUPPORT, MAX_KINDS**2))
    pools: list[tuple[tuple[int, ...], NDArray[np.float32]]] = [((row,), own) for row, own in common]
    if pool:
        for (first, _), (second, _) in combinations(common[:POOLED_KINDS], 2):
            together = counts[[first, second]].sum(axis=0)
            pools.append(((first, second), together[together > 0]))
    for rows, own in pools:
        patterns = tuple(int(keys[row]) for row in rows)
        reached = (own[:, None] >= _LEVELS).sum(axis=0)
        for level, holders in zip(_LEVELS.tolist(), reached.tolist(), strict=True):
            if holders >= MIN_SUPPORT:
                for start in sorted({0, level - 1}):
                    yield _Feature(template, patterns, (start, level), 10 * holders)


def _assemble(chosen: list[_Feature]) -> Features:
    keys = np.array([key for feature in chosen for key in feature.patterns], np.uint64)
    features = np.repeat(np.arange(len(chosen)), np.array([len(feature.patterns) for feature in chosen], np.intp))
    patterns, found = np.unique(keys, return_inverse=True)
    return Features(
        templates=sorted({feature.template for feature in chosen}),
        patterns=patterns,
        pools=tally(found, features, (len(patterns), len(chosen))),
        ramps=np.array([feature.ramp for feature in chosen], np.float32).reshape(-1, 2),
    )


def _prior(chosen: list[_Feature], base_templates: set[Template]) -> Prior:
    """Templates share the odds equally. Each background is the neighbours, alone or with one column's values."""
    by_template: dict[Template, list[int]] = {}
    for at, feature in enumerate(chosen):
        by_template.setdefault(feature.template, []).append(at)
    odds = np.zeros(len(chosen))
    base: list[int] = []
    others: list[list[int]] = []
    for template, own in by_template.items():
        odds[own] = 1 / (len(own) * len(by_template))
        background = [at for at in own if chosen[at].background]
        if template in base_templates:
            base += background
        elif background:
            others.append(background)
    base = sorted(base)[:MAX_BACKGROUND]
    extras = [[], *others[: MAX_BACKGROUNDS - 1]]
    return Prior(odds, [np.array(base + extra[: MAX_BACKGROUND // 2], np.intp) for extra in extras])

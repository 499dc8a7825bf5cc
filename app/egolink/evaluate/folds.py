"""Groups of entities that are not independent, and the folds, permutations and resamples that keep them whole."""

from collections.abc import Hashable, Iterator

import numpy as np

from egolink.graph.dictionary import Ids
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge, neighbours

_WEIGHTS_AT_ONCE = 500_000


def find_groups(knowledge: Knowledge, examples: Examples, members: str | None) -> Ids:
    """Number each labelled entity by its ?group, or else by its set of members, or else alone."""
    own: list[list[int]] = [[] for _ in examples.subjects]
    if members:
        for owner, member in neighbours(knowledge.views(examples.subjects), members).tolist():
            own[owner].append(member)
    numbers: dict[Hashable, int] = {}
    keys = [named or tuple(own[at]) or at for at, named in enumerate(examples.groups)]
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)


def assign_folds(groups: Ids, count: int, seed: int) -> Ids:
    """Each entity's fold. Labels play no part, so the same folds are fair to every permutation of them."""
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled = [0] * count
    fold_of = np.empty(len(sizes), np.int32)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
        fold_of[group] = emptiest = filled.index(min(filled))
        filled[emptiest] += int(sizes[group])
    return fold_of[groups]


def permute(labels: Ids, groups: Ids, count: int, random: np.random.Generator) -> Ids:
    """(count, entities): groups of equal size trade all their labels, so labels stay as alike within a group."""
    sizes = np.bincount(groups)
    places = np.lexsort((groups, sizes[groups]))
    permuted = np.empty((count, len(labels)), np.int32)
    for row in permuted:
        order = (sizes.astype(np.int64) * len(sizes) + random.permutation(len(sizes)))[groups]
        row[places] = labels[np.argsort(order * len(labels) + random.permutation(len(labels)))]
    return permuted


def resample(groups: Ids, count: int, random: np.random.Generator) -> Iterator[Ids]:
    """Bootstrap whole groups. Yields batches of (resamples, entities): how often each entity was drawn."""
    total = int(groups.max()) + 1
    batch = max(1, _WEIGHTS_AT_ONCE // len(groups))
    for start in range(0, count, batch):
        rows = min(batch, count - start)
        drawn = random.integers(total, size=(rows, total)) + total * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=rows * total).reshape(rows, total).astype(np.int32)[:, groups]

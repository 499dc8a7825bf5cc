"""The cut-off precision, recall and F1 of Rivas et al., with AUC and AUPR beside them."""

import numpy as np
from numpy.typing import NDArray

from egolink.evaluate.metrics import measurable_classes, weighted_aucs
from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

METRICS = ("precision", "recall", "f1", "auc", "aupr")


def fold_metrics(labels: Ids, scores: Floats, folds: Ids, weights: Ids | None = None) -> Floats:
    """(rows of `weights`, folds, METRICS). A row of weights says how often each entity counts; by default, once."""
    weights = np.ones((1, len(labels)), np.int32) if weights is None else weights
    shares = np.bincount(labels) / len(labels)
    tests = [folds == fold for fold in np.unique(folds)]
    return np.stack([_metrics(labels[test], scores[test], shares, weights[:, test]) for test in tests], axis=1)


def chance_level(labels: Ids, folds: Ids) -> Floats:
    """The expected METRICS of a random ranking. Tied scores give all but AUPR, which luck lifts in a short list."""
    *others, _ = fold_metrics(labels, np.zeros((len(labels), labels.max() + 1)), folds)[0].mean(axis=0)
    return np.array([*others, np.mean([_random_aupr(labels[folds == fold]) for fold in np.unique(folds)])])


def _random_aupr(labels: Ids) -> float:
    """A positive at rank k has itself, and on average `others` × (k − 1) more, among the first k."""
    ranks = np.arange(1, len(labels) + 1)
    others = (np.bincount(labels)[measurable_classes(labels)].mean() - 1) / max(len(labels) - 1, 1)
    return float(np.mean((1 + others * (ranks - 1)) / ranks))


def _metrics(labels: Ids, scores: Floats, shares: Floats, weights: Ids) -> Floats:
    """The cut-off ranks by a class's own score, as the paper does. AUC and AUPR rank by its lead over the others."""
    leads = scores - scores.mean(axis=1, keepdims=True)
    classes = measurable_classes(labels)
    cut = [_cut_off(*_tiers(labels == each, scores[:, each], weights), shares[each]) for each in classes]
    areas = [_average_precision(*_tiers(labels == each, leads[:, each], weights)) for each in classes]
    return np.column_stack([*np.mean(cut, axis=0), weighted_aucs(labels, leads, weights), np.mean(areas, axis=0)])


def _tiers(positive: NDArray[np.bool_], scores: Floats, weights: Ids) -> tuple[Ids, Ids]:
    """The entities, and the positives among them, at each distinct score from the highest down."""
    order = np.argsort(-scores)
    starts = np.unique(-scores[order], return_index=True)[1]
    ranked = weights[:, order]
    return np.add.reduceat(ranked, starts, axis=1), np.add.reduceat(ranked * positive[order], starts, axis=1)


def _cut_off(sizes: Ids, positives: Ids, share: float) -> tuple[Floats, Floats, Floats]:
    """A tier that the cut passes through counts in proportion, so the order of the entities never breaks a tie."""
    cut, wanted = np.maximum(1, np.rint(share * sizes.sum(axis=1))), positives.sum(axis=1)
    taken = np.clip(cut[:, None] - (sizes.cumsum(axis=1) - sizes), 0, sizes)
    found = (positives * taken / np.maximum(sizes, 1)).sum(axis=1)
    return found / cut, found / np.maximum(wanted, 1), 2 * found / (cut + wanted)


def _average_precision(sizes: Ids, positives: Ids) -> Floats:
    precisions = positives.cumsum(axis=1) / np.maximum(sizes.cumsum(axis=1), 1)
    return (positives * precisions).sum(axis=1) / np.maximum(positives.sum(axis=1), 1)

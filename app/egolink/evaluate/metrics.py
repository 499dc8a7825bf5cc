"""Measures of held-out scores and probabilities. Scores have a row for each entity and a column for each class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

MIN_PER_CLASS = 5


def measurable_classes(labels: Ids) -> list[int]:
    """The classes with enough entities to be averaged over; one with fewer would only add noise."""
    counts = np.bincount(labels)
    enough = np.flatnonzero(counts >= MIN_PER_CLASS)
    return (enough if len(enough) > 1 else np.flatnonzero(counts)).tolist()


def auc(labels: Ids, scores: Floats) -> float:
    """The area under the ROC curve; with more than two classes, the mean of each against the rest."""
    return float(weighted_aucs(labels, scores, np.ones((1, len(labels)), np.int32))[0])


def weighted_aucs(labels: Ids, scores: Floats, weights: Ids) -> Floats:
    """The AUC for each row of `weights`, which says how often each entity counts."""
    classes = measurable_classes(labels)
    if scores.shape[1] == 2:
        return _binary_aucs(labels == 1, scores[:, 1] - scores[:, 0], weights)
    return np.mean([_binary_aucs(labels == each, scores[:, each], weights) for each in classes], axis=0)


def _binary_aucs(positive: NDArray[np.bool_], scores: Floats, weights: Ids) -> Floats:
    """Ties count half, and a sample that lacks either side is at chance."""
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.zeros((len(weights), len(negatives) + 1))
    np.cumsum(weights[:, negatives], axis=1, out=below[:, 1:])
    beaten = sum(below[:, np.searchsorted(scores[negatives], scores[positive], side)] for side in ("left", "right"))
    pairs = 2 * weights[:, positive].sum(axis=1) * below[:, -1]
    return np.divide((weights[:, positive] * beaten).sum(axis=1), pairs, out=np.full(len(pairs), 0.5), where=pairs > 0)


def brier(labels: Ids, probabilities: Floats) -> float:
    """Half the mean squared error over all classes, which for two is the usual Brier score."""
    return float(((probabilities - np.eye(probabilities.shape[1])[labels]) ** 2).sum(axis=1).mean() / 2)


class Reliability(NamedTuple):
    """Entities in equally filled bins of predicted probability."""

    predicted: Floats
    observed: Floats
    sizes: NDArray[np.intp]


def reliability(positive: NDArray[np.bool_], probabilities: Floats) -> Reliability:
    """For one class: up to ten bins, of at least twenty entities where there are that many."""
    edges = np.quantile(probabilities, np.linspace(0, 1, np.clip(len(positive) // 20, 1, 10) + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return Reliability(np.bincount(bins, probabilities) / sizes, np.bincount(bins, positive) / sizes, sizes)


def calibration_error(labels: Ids, probabilities: Floats) -> float:
    """The mean gap between predicted and observed shares, over bins and classes."""
    curves = [reliability(labels == each, probabilities[:, each]) for each in measurable_classes(labels)]
    return float(np.mean([np.average(abs(each.predicted - each.observed), weights=each.sizes) for each in curves]))

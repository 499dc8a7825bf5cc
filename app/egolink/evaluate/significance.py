"""One-sided tests on out-of-fold scores."""

from collections.abc import Mapping

import numpy as np

from egolink.evaluate.folds import permute, resample
from egolink.evaluate.metrics import auc, weighted_aucs
from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

ALPHA = 0.05
RESAMPLES = 1000
# AUCs that are equal but for rounding must count as ties.
_TOLERANCE = 1e-12


def p_value(observed: float, by_chance: Floats) -> float:
    """The share of draws that do as well, counting the observed one (Phipson and Smyth, 2010)."""
    return float(1 + (by_chance >= observed - _TOLERANCE).sum()) / (1 + len(by_chance))


def held_out_permutation_test(
    labels: Ids, scores: Floats, groups: Ids, folds: Ids, count: int, random: np.random.Generator
) -> tuple[float, Floats]:
    """A p-value without refitting, and the pooled AUC under each permutation.

    Within one fold the scores owe nothing to the labels, so permuting those is an exact test. The folds' tests
    depend on each other through the training labels; twice the mean of p-values is valid under any dependence
    (Rüschendorf, 1982; Vovk and Wang, 2020).
    """
    permuted = np.empty((count, len(labels)), np.int32)
    p_values = []
    for fold in np.unique(folds):
        own = folds == fold
        permuted[:, own] = permute(labels[own], groups[own], count, random)
        by_chance = np.array([auc(row, scores[own]) for row in permuted[:, own]])
        p_values.append(p_value(auc(labels[own], scores[own]), by_chance))
    return min(1.0, 2 * float(np.mean(p_values))), np.array([auc(row, scores) for row in permuted])


def bootstrap_aucs(
    labels: Ids, scores: Mapping[str, Floats], groups: Ids, random: np.random.Generator
) -> dict[str, Floats]:
    """Each predictor's AUC on the same resamples of the groups, so that differences are paired."""
    batches = [
        [weighted_aucs(labels, own, weights) for own in scores.values()]
        for weights in resample(groups, RESAMPLES, random)
    ]
    return dict(zip(scores, np.concatenate(batches, axis=1), strict=True))


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return low, high

"""Cross-validated R² of patterns, of fingerprints, of both joined, and of the mean of the two predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from egolink import progress
from egolink.evaluate.folds import assign_folds, resample
from egolink.evaluate.significance import RESAMPLES, interval
from egolink.graph.dictionary import Ids
from egolink.predict.numeric.fit import Matrix
from egolink.predict.numeric.learners import BLEND, LEARNERS, predict_with_each
from egolink.predict.numeric.settings import NumericTarget
from egolink.predict.predictions import Floats

FEATURE_SETS = PATTERNS, FINGERPRINTS, BOTH, AVERAGE = "patterns", "fingerprints", "both", "average"

_INNER_FOLDS = 3


class Comparison(NamedTuple):
    learner: str
    first: str
    second: str
    difference: float
    """In mean R², the first less the second."""
    wins: int
    losses: int
    sign_test_p: float | None
    t_test_p: float | None


@dataclass(frozen=True)
class Assessment:
    r2: dict[tuple[str, str], Matrix]
    """For each feature set and learner, the R² of each target."""
    resampled: dict[str, Floats]
    """For each feature set, its blend's mean R² on the same resamples of the groups."""

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [
            _compare(learner, first, second, self.r2[first, learner] - self.r2[second, learner])
            for learner in LEARNERS
            for first, second in combinations(self.resampled, 2)
        ]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {f"r2_{features}": None for features in FEATURE_SETS}
        for (features, learner), r2 in self.r2.items():
            metrics[f"r2_{features}" if learner == BLEND else f"r2_{features}_{learner}"] = float(r2.mean())
        for features, resampled in self.resampled.items():
            metrics[f"r2_{features}_low"], metrics[f"r2_{features}_high"] = interval(resampled)
        if FINGERPRINTS in self.resampled:
            metrics["gain_low"], metrics["gain_high"] = interval(self.resampled[BOTH] - self.resampled[FINGERPRINTS])
            metrics["patterns_help"] = metrics["gain_low"] > 0
        for test in (test for test in self.comparisons if test.learner == BLEND):
            metrics[f"sign_test_p_{test.first}_vs_{test.second}"] = test.sign_test_p
            metrics[f"t_test_p_{test.first}_vs_{test.second}"] = test.t_test_p
        return metrics | {"verdict": "better_than_chance" if metrics["r2_patterns_low"] > 0 else "no_evidence"}


def inner_folds(groups: Ids, seed: int) -> Ids:
    return assign_folds(np.unique(groups, return_inverse=True)[1].astype(np.int32), _INNER_FOLDS, seed)


def assess(
    features: Mapping[str, Matrix], values: Matrix, groups: Ids, settings: NumericTarget, seed: int
) -> Assessment:
    """`features` has patterns, and may have fingerprints. `values` is (entities, targets), with NaN for a gap."""
    predicted = out_of_fold(features, values, groups, settings, seed)
    known = ~np.isnan(values)
    deviations = np.where(known, values - np.nanmean(values, axis=0), 0)
    errors = {key: np.where(known, values - own, 0) ** 2 for key, own in predicted.items()}
    r2 = {key: 1 - own.sum(axis=0) / (deviations**2).sum(axis=0) for key, own in errors.items()}

    weights = np.vstack(list(resample(groups, RESAMPLES, np.random.default_rng(seed)))).astype(float)
    totals = weights @ deviations**2 - (weights @ deviations) ** 2 / np.maximum(weights @ known, 1)
    # A resample can leave a target with one value only, and then it has no R² there.
    varies = totals > 1e-9 * (deviations**2).sum(axis=0)
    usable = varies.any(axis=1)
    resampled = {
        name: 1 - np.mean(((weights @ own) / np.where(varies, totals, 1))[usable], axis=1, where=varies[usable])
        for (name, learner), own in errors.items()
        if learner == BLEND
    }
    return Assessment(r2, resampled)


def out_of_fold(
    features: Mapping[str, Matrix], values: Matrix, groups: Ids, settings: NumericTarget, seed: int
) -> dict[tuple[str, str], Matrix]:
    """By feature set and learner. No prediction has read a value of its own fold."""
    tables = dict(features)
    if FINGERPRINTS in features:
        tables[BOTH] = np.hstack([features[PATTERNS], features[FINGERPRINTS]])
    folds = assign_folds(groups, settings.folds, seed)
    predicted = {(name, learner): np.empty_like(values) for name in tables for learner in LEARNERS}
    with progress.task("Cross-validating", settings.folds * len(tables)) as advance:
        for held in (folds == fold for fold in range(settings.folds)):
            inner = inner_folds(groups[~held], seed)
            for name, table in tables.items():
                own = predict_with_each(
                    table[~held], values[~held], inner, table[held], trees=settings.trees, seed=seed
                )
                for learner in LEARNERS:
                    predicted[name, learner][held] = own[learner]
                advance(1)
    for learner in LEARNERS if FINGERPRINTS in features else ():
        predicted[AVERAGE, learner] = (predicted[PATTERNS, learner] + predicted[FINGERPRINTS, learner]) / 2
    return predicted


def _compare(learner: str, first: str, second: str, differences: Matrix) -> Comparison:
    """Two-sided tests across targets. One that the differences cannot support gives None."""
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    sign = float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else None
    paired = float(stats.ttest_1samp(differences, 0).pvalue) if np.ptp(differences) > 0 else None
    return Comparison(learner, first, second, float(differences.mean()), wins, losses, sign, paired)

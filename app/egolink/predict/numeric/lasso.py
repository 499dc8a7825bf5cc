"""The lasso, min |y - Xw|² / 2n + penalty · |w|₁, for many targets at once.

Coordinate descent (Friedman et al., 2010) runs on a small working set of each target's features, and each step
updates all targets in one array operation. The set changes until no feature outside it should have a weight.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from egolink.graph.dictionary import Ids
from egolink.predict.numeric.fit import Matrix

MAX_WEIGHTS = 100
"""A target's penalty is not lowered further once it has this many weights."""

_STEP, _STEPS, _PATIENCE = 0.7, 14, 2
_NEWCOMERS, _SWEEPS, _ROUNDS = 12, 8, 50
_TOLERANCE = 0.02
"""By how much of the penalty a gradient may miss the optimum's."""
_TARGETS_AT_ONCE = 1000


class Lasso(NamedTuple):
    weights: Matrix
    """(targets, features)."""
    intercepts: Matrix
    left_out: Matrix

    def predict(self, features: Matrix) -> Matrix:
        return features @ self.weights.T + self.intercepts


def lasso(features: Matrix, targets: Matrix, folds: Ids) -> Lasso:
    """Each target's penalty is lowered step by step, while that lessens its error across `folds`."""
    starts = range(0, targets.shape[1], _TARGETS_AT_ONCE)
    parts = [_lasso(features, targets[:, start : start + _TARGETS_AT_ONCE], folds) for start in starts]
    weights, intercepts, left_out = zip(*parts, strict=True)
    return Lasso(np.vstack(weights), np.hstack(intercepts), np.hstack(left_out))


def _lasso(features: Matrix, targets: Matrix, folds: Ids) -> Lasso:
    whole = Path(features, targets)
    inner = [(folds == fold, Path(features[folds != fold], targets[folds != fold])) for fold in np.unique(folds)]
    largest = np.maximum(np.abs(whole.gradients).max(axis=1), 1e-6)
    # Step 0 is the model with no weights, which predicts the mean: 0.
    left_out, least = np.zeros_like(targets), (targets**2).sum(axis=0)
    best, going = np.zeros(targets.shape[1], int), np.arange(targets.shape[1])
    for step in range(1, _STEPS + 1):
        predicted = np.empty((len(targets), len(going)), np.float32)
        for held, path in inner:
            path.descend(going, largest * _STEP**step)
            predicted[held] = (csr_array(path.weights[going]) @ (features[held] - path.means).T).T
        errors = ((targets[:, going] - predicted) ** 2).sum(axis=0)
        better = errors < least[going]
        best[going[better]], least[going[better]] = step, errors[better]
        left_out[:, going[better]] = predicted[:, better]
        sizes = np.max([np.count_nonzero(path.weights[going], axis=1) for _, path in inner], axis=0)
        if not len(going := going[(step - best[going] < _PATIENCE) & (sizes < MAX_WEIGHTS)]):
            break
    for step in range(1, best.max() + 1):
        whole.descend(np.flatnonzero(best >= step), largest * _STEP**step)
    return Lasso(whole.weights, targets.mean(axis=0) - whole.weights @ whole.means, left_out)


class Path:
    """The weights of each target, which start at zero and follow its penalty down."""

    def __init__(self, features: Matrix, targets: Matrix) -> None:
        self.means = features.mean(axis=0)
        centred = features - self.means
        self._gram = centred.T @ centred / len(features)
        self._covariances = targets.T @ centred / len(features)
        self.gradients = self._covariances.copy()
        self.weights = np.zeros_like(self._covariances)

    def descend(self, going: NDArray[np.intp], penalties: Matrix) -> None:
        """Solve the targets numbered in `going`."""
        for _ in range(_ROUNDS):
            weights, gradients, limits = self.weights[going], self.gradients[going], penalties[going, None]
            active, pull = weights != 0, np.abs(gradients)
            missed = np.where(active, np.abs(gradients - limits * np.sign(weights)), pull - limits)
            unsolved = missed.max(axis=1) > _TOLERANCE * penalties[going]
            if not len(going := going[unsolved]):
                return
            pull[active] = np.inf
            size = min(int(active[unsolved].sum(axis=1).max()) + _NEWCOMERS, len(self._gram))
            working = np.sort(np.argpartition(pull[unsolved], -size, axis=1)[:, -size:], axis=1)
            self._sweep(going, working.T, penalties[going])
            self.gradients[going] = self._covariances[going] - csr_array(self.weights[going]) @ self._gram

    def _sweep(self, going: NDArray[np.intp], working: NDArray[np.intp], penalties: Matrix) -> None:
        """`working` is (size, targets), so that a step reads memory in order."""
        gram = self._gram[working[:, None], working[None]]
        weights, gradients = self.weights[going, working], self.gradients[going, working]
        variances = np.maximum(self._gram[working, working], 1e-9)
        for _ in range(_SWEEPS):
            for at, variance in enumerate(variances):
                free = gradients[at] + variance * weights[at]
                updated = (free - np.minimum(np.maximum(free, -penalties), penalties)) / variance
                gradients -= gram[at] * (updated - weights[at])
                weights[at] = updated
        self.weights[going, working] = weights

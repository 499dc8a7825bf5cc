"""Scores to probabilities: Platt scaling, for any number of classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

# The slope at which the logistic curve matches a linear probability near one half.
_UNFITTED_SLOPE = 2.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """probabilities = softmax(slopes × scores + intercepts)."""

    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, scores: Floats, labels: Ids) -> Self:
        """From held-out scores. No slope is negative: a ranking that fails is flattened, never reversed."""
        rows, classes = scores.shape
        # One imagined entity of each class, spread over all rows, keeps every probability off 0 and 1.
        targets = (np.eye(classes)[labels] + 1 / rows) / (1 + classes / rows)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            slopes, intercepts = parameters.reshape(2, classes)
            logs = log_softmax(scores * slopes + intercepts, axis=1)
            errors = np.exp(logs) - targets
            gradient = np.append((errors * scores).sum(axis=0) + slopes / 25, errors.sum(axis=0))
            return slopes @ slopes / 50 - (targets * logs).sum(), gradient

        bounds = [(0, None)] * classes + [(None, None)] * classes
        return cls(*minimize(loss, np.zeros(2 * classes), jac=True, bounds=bounds).x.reshape(2, classes))

    @classmethod
    def unfitted(cls, shares: Floats) -> Self:
        """For labels too few to hold any out."""
        return cls(np.full(len(shares), _UNFITTED_SLOPE), np.log(shares))

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(scores * self.slopes + self.intercepts, axis=1)

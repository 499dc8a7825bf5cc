"""What every learner is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]


class Fit(NamedTuple):
    predicted: Matrix
    """(new entities, targets)."""
    left_out: Matrix
    """(training entities, targets), each predicted without its own values. Model choice reads only these."""


@dataclass(frozen=True)
class Standardised:
    """Training targets with mean 0, variance 1 and no gaps, so that one solve serves them all."""

    values: Matrix
    means: Matrix
    scales: Matrix

    @classmethod
    def of(cls, values: Matrix) -> Self:
        """A gap is filled by regressing its target on the mean of the entity's other targets."""
        known = ~np.isnan(values)
        counts = np.maximum(known.sum(axis=0), 1)
        means = np.nansum(values, axis=0) / counts
        centred = np.where(known, values - means, 0)
        scales = np.sqrt((centred**2).sum(axis=0) / counts)
        scaled = centred / np.where(scales > 0, scales, 1)
        others = (scaled.sum(axis=1, keepdims=True) - scaled) / np.maximum(known.sum(axis=1, keepdims=True) - known, 1)
        others -= (others * known).sum(axis=0) / counts
        slopes = (others * scaled).sum(axis=0) / ((others**2 * known).sum(axis=0) + 1)
        complete = np.where(known, scaled, others * slopes)
        shift = complete.mean(axis=0)
        return cls((complete - shift).astype(np.float32), means + shift * scales, scales)

    def restored(self, predicted: Matrix) -> Matrix:
        return self.means + predicted * self.scales

"""Which measurements lie in a tail of a reference distribution."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from egolink.graph.terms import Term
from egolink.predict.predictions import Floats

MIN_REFERENCE = 5
DIRECTIONS: tuple[Term, Term] = ("<urn:egolink:profile:up>", "<urn:egolink:profile:down>")

Links = NDArray[np.bool_]
"""(entities, directions, features)."""


@dataclass(frozen=True, eq=False)
class Tails:
    """A value at or past a bound is in that tail. Both are NaN for a feature with too small a reference."""

    low: Floats
    high: Floats

    @classmethod
    def fit(cls, reference: Floats, method: str, tail: float) -> Self:
        counts = np.isfinite(reference).sum(axis=0)
        usable = counts >= MIN_REFERENCE
        bounds = np.full((2, len(counts)), np.nan)
        if usable.any():
            bounds[:, usable] = (_by_rank if method == "ecdf" else _by_z_score)(reference[:, usable], tail)
        return cls(*bounds)

    def links(self, values: Floats) -> Links:
        return np.stack([values >= self.high, values <= self.low], axis=1)


def _by_rank(reference: Floats, tail: float) -> tuple[Floats, Floats]:
    """The bound is the tail's last member, so that a new entity passes it about as often as a reference one does."""
    ordered, counts = np.sort(reference, axis=0), np.isfinite(reference).sum(axis=0)
    size = np.maximum(1, np.rint(tail * counts).astype(int))
    low, above, high, below = np.take_along_axis(
        ordered, np.stack([size - 1, size, counts - size, counts - size - 1]), axis=0
    )
    # A value shared with the middle of the distribution, such as a count of zero, is in no tail.
    return np.minimum(low, np.nextafter(above, -np.inf)), np.maximum(high, np.nextafter(below, np.inf))


def _by_z_score(reference: Floats, tail: float) -> tuple[Floats, Floats]:
    mean = np.nanmean(reference, axis=0)
    # Rounding must not put the value of a constant feature into a tail.
    reach = np.maximum(-ndtri(tail) * np.nanstd(reference, axis=0, ddof=1), 1e-9 * np.abs(mean) + 1e-300)
    return mean - reach, mean + reach

"""The interface between evaluation, which owns the folds, and a predictor, which sees only training labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import Ids
from egolink.predict.knowledge import Knowledge, View
from egolink.predict.predictions import Floats

ENRICHED = "enriched"
"""The graph that the final model reads."""


class Scores(NamedTuple):
    values: Floats
    """(entities, classes); higher is likelier."""
    scored: NDArray[np.bool_]
    shares: list[Floats]
    """For each view, (facts, classes): each fact's part of its entity's scores. Empty if that cannot be told."""


class Scorer(Protocol):
    """A fitted predictor."""

    name: ClassVar[str]

    def score(self, knowledge: Knowledge, subjects: Ids, views: list[View]) -> Scores: ...

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path) -> Self: ...


class Lesson(NamedTuple):
    """One fit."""

    variant: str
    """A graph's name, or one of the predictor's `ablations`."""
    held_out: tuple[int, ...]
    """The folds whose labels it must not see."""
    labels: Ids
    """(label sets, labelled entities): the true labels, then any permutations of them."""


class Fitted(NamedTuple):
    scores: Floats
    """(label sets, held-out entities, classes)."""
    scorer: Scorer
    """For the first label set."""


class Predictor(Protocol):
    @property
    def fits_permutations(self) -> bool:
        """Whether a lesson may have several label sets."""

    @property
    def ablations(self) -> dict[str, str]:
        """The names and titles of its reduced forms, to be shown as baselines."""

    def fit(self, lessons: Sequence[Lesson]) -> list[Fitted]: ...

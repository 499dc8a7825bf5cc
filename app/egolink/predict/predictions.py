"""What a model says about entities."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from egolink.graph.terms import Term, is_iri
from egolink.graph.wording import Wording

Floats = NDArray[np.float64]


class Reason(NamedTuple):
    """One of an entity's facts, and the class that facts like it went with in the training data."""

    relation: str
    arguments: tuple[Term, ...]
    deduced: bool
    favours: str
    strength: float
    """Its share of the log-odds for that class; always positive."""

    def fact(self, wording: Wording) -> str:
        if is_iri(self.relation):
            head, tail = self.arguments
            return " ".join(map(wording.name, (head, self.relation, tail)))
        return wording.sentence(self.relation, self.arguments)

    def sentence(self, wording: Wording) -> str:
        kind = "hypothesis" if self.deduced else "documented"
        return f"{self.fact(wording)} ({kind}): associated with {self.favours}"


class Similar(NamedTuple):
    """An entity whose class is known."""

    subject: Term
    label: str
    similarity: float
    """Shared members as a share of the members of either (Jaccard)."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """Every field but `classes` has one entry for each subject."""

    classes: tuple[str, ...]
    subjects: list[Term]
    probabilities: Floats
    scored: NDArray[np.bool_]
    """False where the predictor had nothing to read; the probabilities are then the classes' shares."""
    reasons: list[list[Reason]]
    similar: list[list[Similar]]
    unseen: list[list[Term]]
    """Members that no labelled entity had."""

    @classmethod
    def none(cls, classes: tuple[str, ...]) -> Self:
        return cls(classes, [], np.empty((0, len(classes))), np.empty(0, bool), [], [], [])

    @property
    def predicted(self) -> list[str]:
        return [self.classes[best] for best in self.probabilities.argmax(axis=1)]

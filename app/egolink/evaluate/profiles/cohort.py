"""The labelled entities of a profile task, and how they are split and linked without sight of held-out labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from egolink.evaluate.folds import assign_folds
from egolink.evaluate.metrics import auc
from egolink.graph.dictionary import Ids
from egolink.graph.terms import Term
from egolink.predict.predictions import Floats
from egolink.predict.profiles.classifiers import MAIN, Scaling, Tuned, tune
from egolink.predict.profiles.settings import ProfileSettings
from egolink.predict.profiles.tails import Tails

INNER_FOLDS = 3
MOST_COLUMNS = 300
"""The classifiers beside the main one read this many columns at most, for speed."""

Mask = NDArray[np.bool_]


def independent_groups(named: Sequence[Term | None], values: Floats) -> Ids:
    """Entities that share a ?group, or every measurement, are one group: a copy must not test its original."""
    first: dict[Term | bytes, int] = {}
    joined = DisjointSet(range(len(named)))
    for at, (name, row) in enumerate(zip(named, values, strict=True)):
        for key in filter(None, (name, row.tobytes())):
            joined.merge(first.setdefault(key, at), at)
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(joined[at], len(numbers)) for at in range(len(named))], np.int32)


class Fitted(NamedTuple):
    scaling: Scaling
    tuned: Tuned
    spread: float
    """Of the inner scores. Folds that chose different settings are pooled on this common scale."""
    scores: Floats
    """Of the rows that were not trained on."""


@dataclass(frozen=True, eq=False)
class Cohort:
    classes: tuple[str, ...]
    labels: Ids
    groups: Ids
    raw: Floats
    """Every measurement."""
    values: Floats
    """The measurements of features that the network has."""
    control: int | None
    """The class that is the reference; None for all entities."""
    settings: ProfileSettings
    seed: int

    def held_out(self, repeat: int) -> list[Mask]:
        folds = assign_folds(self.groups, self.settings.folds, self.seed * self.settings.repeats + repeat)
        return [folds == fold for fold in np.unique(folds)]

    def tails(self, training: Mask) -> Tails:
        reference = training if self.control is None else training & (self.labels == self.control)
        return Tails.fit(self.values[reference], self.settings.method, self.settings.tail)

    def fit(self, rows: Floats, training: Mask, classifier: str = MAIN) -> Fitted:
        labels, scaling = self.labels[training], Scaling.fit(rows[training])
        rows = scaling(rows)
        if classifier != MAIN and rows.shape[1] > MOST_COLUMNS:
            between = sum(rows[training][labels == c].sum(axis=0) ** 2 / (labels == c).sum() for c in np.unique(labels))
            rows = rows[:, np.argsort(-between, kind="stable")[:MOST_COLUMNS]]
        groups = np.unique(self.groups[training], return_inverse=True)[1].astype(np.int32)
        folds = assign_folds(groups, INNER_FOLDS, self.seed)
        tuned = tune(classifier, rows[training], labels, len(self.classes), folds, auc)
        spread = float(tuned.inner_scores.std()) or 1.0
        held = rows[~training]
        scores = tuned.learnt.scores(held) / spread if len(held) else np.empty((0, len(self.classes)))
        return Fitted(scaling, tuned, spread, scores)

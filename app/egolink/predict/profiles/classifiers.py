"""Five classifiers of numeric rows, each tuned by cross-validation inside its training rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

MAIN = "logistic"


class Classifier(NamedTuple):
    title: str
    make: Callable[[Any], Any]
    candidates: tuple[float, ...]
    """Values of its one tuned setting, the simplest model first."""


CLASSIFIERS = {
    MAIN: Classifier("Logistic regression (L2)", lambda c: LogisticRegression(C=c, tol=1e-3), (0.001, 0.03, 1)),
    "elastic_net": Classifier(
        "Logistic regression (elastic net)",
        lambda c: LogisticRegression(C=c, l1_ratio=0.5, solver="saga", tol=1e-2, random_state=0),
        (0.1, 1),
    ),
    "svm": Classifier("Support vector machine", lambda c: SVC(C=c), (0.3, 3)),
    "random_forest": Classifier(
        "Random forest", lambda leaf: RandomForestClassifier(60, min_samples_leaf=leaf, random_state=0), (5, 1)
    ),
    "gradient_boosting": Classifier(
        "Gradient boosting",
        lambda depth: GradientBoostingClassifier(n_estimators=50, max_depth=depth, max_features="sqrt", random_state=0),
        (1, 3),
    ),
}


@dataclass(frozen=True, eq=False)
class Learnt:
    estimator: Any
    """None if the rows had one class."""
    classes: int

    def scores(self, rows: Floats) -> Floats:
        """A column for each class; one that training lacked scores below the others."""
        if self.estimator is None:
            return np.zeros((len(rows), self.classes))
        if hasattr(self.estimator, "decision_function"):
            known = self.estimator.decision_function(rows)
            known = known if known.ndim == 2 else np.column_stack([-known, known]) / 2
        else:
            known = self.estimator.predict_proba(rows)
        scores = np.repeat(known.min(axis=1, keepdims=True) - 1, self.classes, axis=1)
        scores[:, self.estimator.classes_] = known
        return scores


class Tuned(NamedTuple):
    learnt: Learnt
    inner_scores: Floats
    """Of the training rows, each from a fit that left it out."""


def tune(
    name: str, rows: Floats, labels: Ids, classes: int, folds: Ids, merit: Callable[[Ids, Floats], float]
) -> Tuned:
    classifier, tried = CLASSIFIERS[name], []
    for candidate in classifier.candidates:
        scores = np.empty((len(rows), classes))
        for held in (folds == fold for fold in np.unique(folds)):
            scores[held] = _learn(classifier.make(candidate), rows[~held], labels[~held], classes).scores(rows[held])
        tried.append(scores)
    best = int(np.argmax([merit(labels, scores) for scores in tried]))
    return Tuned(_learn(classifier.make(classifier.candidates[best]), rows, labels, classes), tried[best])


def _learn(estimator: Any, rows: Floats, labels: Ids, classes: int) -> Learnt:
    counts = np.bincount(labels)
    if np.count_nonzero(counts) < 2:
        return Learnt(None, classes)
    # Classes weigh the same, or a fold's scores would shift against its own labels and pull a pooled AUC below 0.5.
    weights = len(labels) / np.count_nonzero(counts) / counts[labels]
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early only regularises
        return Learnt(estimator.fit(rows, labels, sample_weight=weights), classes)


class Scaling(NamedTuple):
    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, rows: Floats) -> "Scaling":
        counts = np.maximum(1, np.isfinite(rows).sum(axis=0))
        mean = np.nansum(rows, axis=0) / counts
        spread = np.sqrt(np.nansum((rows - mean) ** 2, axis=0) / counts)
        return cls(mean, np.where(spread > 1e-9 * np.abs(mean), spread, np.inf))

    def __call__(self, rows: Floats) -> Floats:
        """A missing value becomes the mean, and a constant column zero."""
        return np.nan_to_num((rows - self.mean) / self.spread, copy=False)

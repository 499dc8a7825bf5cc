"""Simple predictors that a useful model has to beat. They share the ego predictor's regression and its folds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from egolink.graph.dictionary import Ids
from egolink.predict.ego import fit_classes
from egolink.predict.examples import Examples
from egolink.predict.features import MAX_BACKGROUND, tally
from egolink.predict.known import Known
from egolink.predict.predictions import Floats
from egolink.predict.predictor import Lesson
from egolink.predict.regression import Design, Prior
from egolink.predict.settings import PredictorSettings


class Baseline(NamedTuple):
    name: str
    title: str
    matrix: sparse.csr_array

    def held_out_scores(self, examples: Examples, folds: Ids) -> Floats:
        width = self.matrix.shape[1]
        design, prior = Design(self.matrix, folds), Prior(np.ones(width) / max(width, 1), [np.arange(width)])
        scores = np.empty((len(folds), len(examples.classes)))
        for fold in np.unique(folds).tolist():
            lesson = Lesson(self.name, (fold,), examples.labels[None])
            scores[folds == fold] = fit_classes(design, prior, lesson, len(examples.classes))[0][0]
        return scores


def baselines(known: Known, examples: Examples, settings: PredictorSettings) -> Iterator[Baseline]:
    if settings.members:
        yield Baseline("member_count", f"Number of {settings.member}s", _thresholds(known.links.sum(axis=0)))
        commonest = np.argsort(-known.links.sum(axis=1), kind="stable")[:MAX_BACKGROUND]
        yield Baseline("members", f"{settings.member.capitalize()}s alone", known.links[commonest].T.tocsr())
    for name, values in examples.covariates.items():
        if any(values):
            yield Baseline(f"covariate_{name}", f"{name.replace('_', ' ').capitalize()} alone", _covariate(values))


def _covariate(values: Sequence[str | None]) -> sparse.csr_array:
    """Numbers are ordered; any other values are categories."""
    try:
        return _thresholds(np.array([float(value or "nan") for value in values]))
    except ValueError:
        columns = {value: at for at, (value, _) in enumerate(Counter(values).most_common(MAX_BACKGROUND))}
        rows, found = np.array([(at, columns[value]) for at, value in enumerate(values) if value in columns]).T
        return tally(rows, found, (len(values), len(columns)))


def _thresholds(numbers: Floats) -> sparse.csr_array:
    """Whether each number reaches each of its twenty quantiles; a missing one reaches none."""
    levels = np.unique(np.nanquantile(numbers, np.arange(20) / 20, method="lower"))
    return sparse.csr_array(numbers[:, None] >= levels, dtype=np.float32)

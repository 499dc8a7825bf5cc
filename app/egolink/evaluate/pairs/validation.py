"""The three cross-validations of Celebi et al.: with pairs held out, with one entity unseen, and with both unseen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from egolink import progress
from egolink.evaluate.folds import assign_folds
from egolink.graph.dictionary import Rows
from egolink.predict.pairs.lesson import Lesson, Mask, Matrix, Predictor, adjacency
from egolink.predict.pairs.settings import PairPredictorSettings

SCHEMES = ("traditional", "drugwise", "pairwise")
"""By the number of a test pair's entities that training has not seen. The names are the paper's."""
MEASURES = ("auc", "f1", "aupr")
LEAST_ENTITIES, LEAST_PAIRS = 20, 100

Measures = dict[str, float]


def unlisted_pairs(listed: Rows, among: Mask) -> Rows:
    return np.argwhere(np.triu(~adjacency(listed, len(among)) & among & among[:, None], 1)).astype(np.int32)


def with_negatives(listed: Rows, seen: Mask, seed: int) -> Lesson:
    """The listed pairs, and as many unlisted ones if there are that many. No pair occurs twice, in either order."""
    random = np.random.default_rng(seed)
    pairs = np.concatenate([listed, random.permutation(unlisted_pairs(listed, seen))[: len(listed)]])
    # Shuffled, so that a pair's place in the list says nothing about it.
    order = random.permutation(len(pairs))
    return Lesson(seen, pairs[order], order < len(listed))


def splits(whole: Lesson, settings: PairPredictorSettings, seed: int) -> Iterator[tuple[int, Lesson, Mask]]:
    """A fold, what a predictor is shown in it, and which of the pairs of `whole` it is then tested on."""
    of_pairs, of_entities = (
        assign_folds(np.arange(count, dtype=np.int32), settings.folds, seed)
        for count in (len(whole.pairs), len(whole.seen))
    )
    for fold in range(min(settings.folds, settings.scored_folds)):
        yield fold, whole.without_pairs(of_pairs == fold), of_pairs == fold
        shown = whole.without_entities(of_entities == fold)
        yield fold, shown, shown.unseen_ends(whole.pairs) > 0


@dataclass(frozen=True)
class Validation:
    by_fold: dict[str, dict[int, Measures]]
    """For each scheme, the folds that had pairs of both kinds to test."""

    def metrics(self) -> dict[str, float | None]:
        """Means over the folds, and the AUC's standard deviation between them."""
        found: dict[str, float | None] = {}
        for scheme, numbered in self.by_fold.items():
            folds = [*numbered.values()]
            for measure in (*MEASURES, "auc_baseline"):
                found[f"{measure}_{scheme}"] = float(np.mean([fold[measure] for fold in folds])) if folds else None
            found[f"auc_sd_{scheme}"] = float(np.std([fold["auc"] for fold in folds], ddof=1)) if folds[1:] else None
            found[f"folds_{scheme}"] = len(folds)
        return found


def validate(predictor: Predictor, whole: Lesson, settings: PairPredictorSettings, seed: int) -> Validation:
    by_fold: dict[str, dict[int, Measures]] = {scheme: {} for scheme in SCHEMES}
    with progress.task("Cross-validating", 2 * min(settings.folds, settings.scored_folds)) as advance:
        for fold, shown, tested in splits(whole, settings, seed):
            pairs, listed = whole.pairs[tested], whole.listed[tested]
            if _has_both(shown.listed) and _has_both(listed):
                scores, baseline = predictor(shown, pairs, seed), _popularity(shown, pairs)
                for unseen, scheme in enumerate(SCHEMES):
                    if _has_both(listed[own := shown.unseen_ends(pairs) == unseen]):
                        by_fold[scheme][fold + 1] = _measure(listed[own], scores[own], baseline[own])
            advance(1)
    return Validation(by_fold)


def _has_both(listed: Mask) -> bool:
    return bool(listed.any() and not listed.all())


def _popularity(shown: Lesson, pairs: Rows) -> Matrix:
    """What can be had with no idea of likeness: entities with many partners tend to have more."""
    return (1 + shown.partners().sum(axis=1))[pairs].prod(axis=1)


def _measure(listed: Mask, scores: Matrix, baseline: Matrix) -> Measures:
    return {
        "auc": roc_auc_score(listed, scores),
        "f1": f1_score(listed, scores >= 0.5),
        "aupr": average_precision_score(listed, scores),
        "auc_baseline": roc_auc_score(listed, baseline),
    }

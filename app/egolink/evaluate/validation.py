"""Cross-validation of a predictor beside its controls and baselines."""

from collections.abc import Iterable, Mapping

import numpy as np

from egolink.evaluate.assessment import Result, Validation
from egolink.evaluate.baselines import Baseline
from egolink.evaluate.folds import permute
from egolink.evaluate.metrics import auc
from egolink.evaluate.significance import bootstrap_aucs, held_out_permutation_test, interval, p_value
from egolink.graph.dictionary import Ids
from egolink.predict.calibration import Calibration
from egolink.predict.examples import Examples
from egolink.predict.predictions import Floats
from egolink.predict.predictor import ENRICHED, Fitted, Lesson, Predictor, Scorer

Fits = Mapping[tuple[str, tuple[int, ...]], Fitted]


def validate(
    predictor: Predictor,
    examples: Examples,
    groups: Ids,
    folds: Ids,
    *,
    controls: Mapping[str, str],
    baselines: Iterable[Baseline],
    permutations: int,
    seed: int,
) -> tuple[Validation, Scorer]:
    """Also gives the predictor fitted on all labels. `controls` has the other graphs' names and titles."""
    random, labels = np.random.default_rng([seed, 1]), examples.labels
    label_sets = labels[None]
    if predictor.fits_permutations:
        label_sets = np.concatenate([label_sets, permute(labels, groups, permutations, random)])
    rivals = {**controls, **predictor.ablations}
    lessons = _lessons(label_sets, int(folds.max()) + 1, rivals)
    fits = dict(zip([lesson[:2] for lesson in lessons], predictor.fit(lessons), strict=True))

    pooled = _pool(fits, ENRICHED, folds)
    if predictor.fits_permutations:
        aucs = np.array([auc(*pair) for pair in zip(label_sets, pooled, strict=True)])
        chance, chance_aucs = p_value(aucs[0], aucs[1:]), aucs[1:]
    else:
        chance, chance_aucs = held_out_permutation_test(labels, pooled[0], groups, folds, permutations, random)

    titles = {ENRICHED: "With deductions" if controls else "The predictor", **rivals}
    scores = {ENRICHED: pooled[0].copy()} | {name: _pool(fits, name, folds)[0] for name in rivals}
    for baseline in baselines:
        titles[baseline.name], scores[baseline.name] = baseline.title, baseline.held_out_scores(examples, folds)
    resampled = bootstrap_aucs(labels, scores, groups, random)
    results = [
        Result(
            name,
            title,
            auc(labels, scores[name]),
            *interval(resampled[name]),
            None if name == ENRICHED else p_value(0, resampled[name] - resampled[ENRICHED]),
            scores[name],
        )
        for name, title in titles.items()
    ]
    validation = Validation(
        predictor=results[0],
        controls=results[1 : 1 + len(controls)],
        baselines=results[1 + len(controls) :],
        labels=labels,
        probabilities=_calibrated(fits, scores[ENRICHED], labels, folds),
        p_value=chance,
        chance_aucs=chance_aucs,
    )
    return validation, fits[ENRICHED, ()].scorer


def _lessons(label_sets: Ids, folds: int, rivals: Iterable[str]) -> list[Lesson]:
    labels = label_sets[:1]
    return [
        Lesson(ENRICHED, (), labels),
        *(Lesson(ENRICHED, (fold,), label_sets) for fold in range(folds)),
        *(Lesson(ENRICHED, (fold, (fold + 1) % folds), labels) for fold in range(folds)),
        *(Lesson(name, (fold,), labels) for name in rivals for fold in range(folds)),
    ]


def _pool(fits: Fits, variant: str, folds: Ids) -> Floats:
    """(label sets, entities, classes): each entity's scores from the fit that left its fold out."""
    by_fold = np.concatenate([fits[variant, (fold,)].scores for fold in range(folds.max() + 1)], axis=1)
    return by_fold[:, np.argsort(np.argsort(folds, kind="stable"))]


def _calibrated(fits: Fits, scores: Floats, labels: Ids, folds: Ids) -> Floats:
    """Calibrate each fold on the two next to it, as scored by fits that saw neither them nor it."""
    probabilities = np.empty_like(scores)
    for fold in range(folds.max() + 1):
        inner_scores, inner_labels = [], []
        for (_, held_out), fit in fits.items():
            if len(held_out) == 2 and fold in held_out:
                both = np.isin(folds, held_out)
                other = folds[both] != fold
                inner_scores.append(fit.scores[0, other])
                inner_labels.append(labels[both][other])
        calibration = Calibration.fit(np.concatenate(inner_scores), np.concatenate(inner_labels))
        probabilities[folds == fold] = calibration.probabilities(scores[folds == fold])
    return probabilities

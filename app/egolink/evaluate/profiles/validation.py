"""Repeated cross-validation of entity vectors, beside raw values, a shuffled network and permuted labels."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count
from sklearn.metrics import average_precision_score

from egolink import progress
from egolink.evaluate import verdicts
from egolink.evaluate.assessment import Metrics, Result, Validation
from egolink.evaluate.folds import permute
from egolink.evaluate.metrics import auc, measurable_classes
from egolink.evaluate.profiles.cohort import Cohort, Mask
from egolink.evaluate.significance import ALPHA, bootstrap_aucs, interval, p_value
from egolink.graph.terms import Term
from egolink.predict.calibration import Calibration
from egolink.predict.predictions import Floats
from egolink.predict.profiles.classifiers import MAIN
from egolink.predict.profiles.model import ProfileModel
from egolink.predict.profiles.settings import PERMUTATIONS_AVERAGED
from egolink.predict.profiles.vectors import Vectors, entity_vectors
from egolink.processes import worker_processes

_TITLES = {"network": "With the network", "shuffled": "Shuffled network", "raw": "Raw values"}


class Measures(NamedTuple):
    """Means over the repeats."""

    auc: float
    aupr: float


@dataclass(frozen=True, eq=False)
class Outcome:
    validation: Validation
    """AUCs and intervals cover all repeats; scores and the permutation test are the first repeat's."""
    measures: dict[str, dict[str, Measures]]
    """By classifier, and then by input: network, raw and, for the main classifier, shuffled."""
    positive: str | None
    """With two classes, the one whose AUPR is given."""

    @property
    def network_helps(self) -> bool:
        beats_shuffled = (self.validation.controls[0].p_value or 1) <= ALPHA
        return beats_shuffled and verdicts.verdict(self.validation) == "better_than_chance"

    @property
    def metrics(self) -> Metrics:
        metrics = verdicts.as_metrics(self.validation)
        del metrics["deduction_helps"]
        metrics |= {
            "auc_permuted": float(self.validation.chance_aucs[:PERMUTATIONS_AVERAGED].mean()),
            "network_helps": self.network_helps,
            "positive_class": self.positive,
        }
        for classifier, inputs in self.measures.items():
            for name, measures in inputs.items():
                suffix = "".join(f"_{part}" for part in (name, classifier) if part not in ("network", MAIN))
                metrics |= {f"auc{suffix}": measures.auc, f"aupr{suffix}": measures.aupr}
        return metrics

    @property
    def message(self) -> str:
        (shuffled,), (raw,) = self.validation.controls, self.validation.baselines
        finding = "The network helps" if self.network_helps else "There is no evidence that the network helps"
        return (
            f"{verdicts.in_words(replace(self.validation, controls=[]))} {finding} "
            f"(AUC {shuffled.auc:.2f} when it is shuffled). Raw values give AUC {raw.auc:.2f}."
        )


def validate(cohort: Cohort, network: Vectors, shuffled: Vectors) -> Outcome:
    settings, labels = cohort.settings, cohort.labels
    random, positive = np.random.default_rng([cohort.seed, 1]), _positive(cohort)
    permuted = [replace(cohort, labels=each) for each in permute(labels, cohort.groups, settings.permutations, random)]
    # A single repeat ends before other processes would have started.
    cores = cpu_count() if settings.repeats > 1 else 1
    with worker_processes(cores) if cores > 1 else ThreadPoolExecutor(1) as pool:
        scores, probabilities = _cross_validate(cohort, {"network": network, "shuffled": shuffled}, pool)
        chance_aucs = list(_results("Permuting labels", pool, partial(_chance_auc, network), permuted))

    measures: dict[str, dict[str, Measures]] = defaultdict(dict)
    for (classifier, name), repeats in scores.items():
        measures[classifier][name] = Measures(*np.mean([measure(cohort, each) for each in repeats], axis=0).tolist())
    each_repeat = {f"{name} {at}": own for name in _TITLES for at, own in enumerate(scores[MAIN, name])}
    drawn = np.array([*bootstrap_aucs(labels, each_repeat, cohort.groups, random).values()])
    resampled = dict(zip(_TITLES, drawn.reshape(len(_TITLES), settings.repeats, -1).mean(axis=1), strict=True))
    own, control, raw = (
        Result(
            name,
            title,
            measures[MAIN][name].auc,
            *interval(resampled[name]),
            None if name == "network" else p_value(0, resampled[name] - resampled["network"]),
            scores[MAIN, name][0],
        )
        for name, title in _TITLES.items()
    )
    chance = np.array(chance_aucs)
    validation = Validation(
        predictor=own,
        controls=[control],
        baselines=[raw],
        labels=labels,
        probabilities=probabilities,
        p_value=p_value(auc(labels, own.scores), chance),
        chance_aucs=chance,
    )
    return Outcome(validation, dict(measures), cohort.classes[positive[0]] if len(positive) == 1 else None)


def first_repeat(cohort: Cohort, vectors: Vectors) -> Floats:
    """The main classifier's held-out scores, with the reference fitted anew in each training fold."""
    scores = np.empty((len(cohort.labels), len(cohort.classes)))
    for held in cohort.held_out(0):
        scores[held] = cohort.fit(entity_vectors(cohort.tails(~held).links(cohort.values), vectors), ~held).scores
    return scores


def measure(cohort: Cohort, scores: Floats) -> Measures:
    precisions = [average_precision_score(cohort.labels == each, scores[:, each]) for each in _positive(cohort)]
    return Measures(auc(cohort.labels, scores), float(np.mean(precisions)))


def final_model(cohort: Cohort, features: list[Term], vectors: Vectors, validation: Validation) -> ProfileModel:
    everyone = np.ones(len(cohort.labels), bool)
    tails = cohort.tails(everyone)
    scaling, tuned, spread, _ = cohort.fit(entity_vectors(tails.links(cohort.values), vectors), everyone)
    # The classifier is linear, so its scores at the origin and along each axis give its weights.
    width = len(scaling.mean)
    probed = tuned.learnt.scores(scaling(np.vstack([np.zeros(width), np.eye(width)]))) / spread
    return ProfileModel(
        classes=cohort.classes,
        shares=np.bincount(cohort.labels, minlength=len(cohort.classes)) / len(cohort.labels),
        features=features,
        tails=tails,
        vectors=vectors,
        weights=probed[1:] - probed[0],
        intercepts=probed[0],
        calibration=Calibration.fit(validation.predictor.scores, cohort.labels),
        usual_measured=float(np.median(np.isfinite(cohort.values).sum(axis=1))),
        verdict=verdicts.verdict(validation),
    )


def _cross_validate(
    cohort: Cohort, networks: dict[str, Vectors], pool: Executor
) -> tuple[dict[tuple[str, str], Floats], Floats]:
    """(repeats, entities, classes) by classifier and input, and the probabilities of the first repeat."""
    settings, shape = cohort.settings, (len(cohort.labels), len(cohort.classes))
    trials = [(MAIN, name) for name in _TITLES]
    trials += [(classifier, name) for classifier in settings.classifiers for name in ("network", "raw")]
    scores, probabilities = {trial: np.empty((settings.repeats, *shape)) for trial in trials}, np.empty(shape)
    folds = [(repeat, held) for repeat in range(settings.repeats) for held in cohort.held_out(repeat)]
    results = _results("Validating", pool, partial(_one_fold, cohort, networks, trials), [held for _, held in folds])
    for (repeat, held), (of_trials, calibrated) in zip(folds, results, strict=True):
        for trial, own in zip(trials, of_trials, strict=True):
            scores[trial][repeat, held] = own
        if repeat == 0:
            probabilities[held] = calibrated
    return scores, probabilities


def _one_fold(
    cohort: Cohort, networks: dict[str, Vectors], trials: list[tuple[str, str]], held: Mask
) -> tuple[list[Floats], Floats]:
    """Each trial's scores of the held-out entities, and the main classifier's probabilities."""
    links = cohort.tails(~held).links(cohort.values)
    inputs = {name: entity_vectors(links, own) for name, own in networks.items()} | {"raw": cohort.raw}
    fits = [cohort.fit(inputs[name], ~held, classifier) for classifier, name in trials]
    main = fits[trials.index((MAIN, "network"))]
    calibration = Calibration.fit(main.tuned.inner_scores / main.spread, cohort.labels[~held])
    return [fit.scores for fit in fits], calibration.probabilities(main.scores)


def _chance_auc(network: Vectors, permuted: Cohort) -> float:
    return auc(permuted.labels, first_repeat(permuted, network))


def _results(title: str, pool: Executor, work: Callable[[Any], Any], inputs: list[Any]) -> Iterator[Any]:
    with progress.task(title, len(inputs)) as advance:
        for result in pool.map(work, inputs):
            advance(1)
            yield result


def _positive(cohort: Cohort) -> list[int]:
    """The classes whose AUPR is averaged: of two, the one that is not the control, or else the rarer."""
    if len(cohort.classes) > 2:
        return measurable_classes(cohort.labels)
    return [int(np.bincount(cohort.labels).argmin()) if cohort.control is None else 1 - cohort.control]

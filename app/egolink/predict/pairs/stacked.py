"""The default predictor: a small network weighs the signals, and learns how from rehearsals of its own test."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from egolink.graph.dictionary import Rows
from egolink.predict.pairs.background import Background
from egolink.predict.pairs.lesson import Lesson, Mask, Matrix, in_both_orders, in_either_order
from egolink.predict.pairs.signals import Signals, overall_likeness

_REHEARSALS = 3
# A rehearsal hides one of this many parts.
_PARTS_OF_PAIRS, _PARTS_OF_ENTITIES = 10, 5
_MOST_EXAMPLES_IN_A_REHEARSAL = 30_000
_EPOCHS, _BATCH, _LEAST_STEPS = 5, 256, 200


@dataclass(frozen=True)
class Stacked:
    background: Background

    def __call__(self, lesson: Lesson, pairs: Rows, seed: int) -> Matrix:
        random = np.random.default_rng(seed)
        likeness = overall_likeness(self.background, lesson, random)
        signals = Signals(self.background, lesson, likeness)

        def score(wanted: Rows, rehearsals: Iterator[tuple[Lesson, Mask]]) -> Matrix:
            examples, answers = [], []
            for shown, hidden in rehearsals:
                asked = random.permutation(np.flatnonzero(hidden))[:_MOST_EXAMPLES_IN_A_REHEARSAL]
                rehearsed = Signals(self.background, shown, likeness)
                examples.append(rehearsed.of(in_either_order(lesson.pairs[asked], random)))
                answers.append(lesson.listed[asked])
            network = _network(np.vstack(examples), np.concatenate(answers), seed)
            return in_both_orders(lambda batch: network.predict_proba(signals.of(batch))[:, 1], wanted)

        scores, new = np.empty(len(pairs), np.float32), lesson.unseen_ends(pairs) > 0
        for part, hide in ((~new, _hide_pairs), (new, _hide_entities)):
            if part.any():
                scores[part] = score(pairs[part], hide(lesson, random))
        return scores


def _hide_pairs(lesson: Lesson, random: np.random.Generator) -> Iterator[tuple[Lesson, Mask]]:
    parts = random.permutation(len(lesson.pairs)) % _PARTS_OF_PAIRS
    for part in range(_REHEARSALS):
        yield lesson.without_pairs(parts == part), parts == part


def _hide_entities(lesson: Lesson, random: np.random.Generator) -> Iterator[tuple[Lesson, Mask]]:
    parts = random.permutation(len(lesson.seen)) % _PARTS_OF_ENTITIES
    for part in range(_REHEARSALS):
        shown = lesson.without_entities(parts == part)
        yield shown, shown.unseen_ends(lesson.pairs) > 0


def _network(examples: Matrix, answers: Mask, seed: int) -> Pipeline:
    batch = min(_BATCH, len(answers))
    epochs = max(_EPOCHS, _LEAST_STEPS // math.ceil(len(answers) / batch))
    network = MLPClassifier(
        (64,), alpha=0.03, batch_size=batch, learning_rate_init=0.002, max_iter=epochs, random_state=seed
    )
    with warnings.catch_warnings():
        # Stopping early is the intent.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return make_pipeline(StandardScaler(), network).fit(examples, answers)

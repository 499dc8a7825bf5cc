"""The predictor of Celebi et al.: a classifier reads the two entities' vectors, joined end to end."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from egolink.graph.dictionary import Rows
from egolink.predict.pairs.lesson import Lesson, Matrix, in_both_orders, in_either_order
from egolink.predict.pairs.settings import Classifier


@dataclass(frozen=True)
class Joined:
    vectors: Matrix
    classifier: Classifier
    most_examples: int

    def __call__(self, lesson: Lesson, pairs: Rows, seed: int) -> Matrix:
        random = np.random.default_rng(seed)
        used = random.permutation(len(lesson.pairs))[: self.most_examples]
        examples = self._join(in_either_order(lesson.pairs[used], random))
        if not np.ptp(examples, axis=0).any():
            # Nothing can be learnt, and naive Bayes would divide by zero.
            return np.full(len(pairs), 0.5, np.float32)
        model = self._untrained(seed).fit(examples, lesson.listed[used])
        return in_both_orders(lambda batch: model.predict_proba(self._join(batch))[:, 1], pairs).astype(np.float32)

    def _join(self, pairs: Rows) -> Matrix:
        return self.vectors[pairs].reshape(len(pairs), -1)

    def _untrained(self, seed: int) -> ClassifierMixin:
        if self.classifier == "logistic":
            return LogisticRegression(C=0.01, max_iter=1000)
        if self.classifier == "bayes":
            return GaussianNB()
        return RandomForestClassifier(200, n_jobs=-1, random_state=seed)

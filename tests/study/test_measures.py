import math

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support, roc_auc_score

from egolink.evaluate.study_graphs import GraphStatistics
from egolink.evaluate.study_metrics import chance_level, fold_metrics
from egolink.graph.triples import Graph


def sample(classes=2, size=120):
    random = np.random.default_rng(0)
    labels = random.choice(classes, size, p=np.arange(2, classes + 2) / np.arange(2, classes + 2).sum())
    return labels, random.normal(size=(size, classes)) + np.eye(classes)[labels], np.arange(size) % 2


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics_agree_with_scikit_learn(classes):
    labels, scores, folds = sample(classes)
    test, expected = folds == 1, []
    for each in range(classes):
        truth, own = labels[test] == each, scores[test, each]
        flagged = own >= np.sort(own)[-round(np.mean(labels == each) * test.sum())]
        lead = own - scores[test].mean(axis=1)
        cut = precision_recall_fscore_support(truth, flagged, average="binary")[:3]
        expected.append([*cut, roc_auc_score(truth, lead), average_precision_score(truth, lead)])
    assert fold_metrics(labels, scores, folds)[0, 1] == pytest.approx(np.mean(expected, axis=0))


def test_tied_scores_gain_nothing_from_sorted_labels():
    labels = np.repeat([0, 1], [10, 30])
    assert fold_metrics(labels, np.ones((40, 2)), np.zeros(40, int))[0, 0] == pytest.approx(0.5)


def test_a_weight_counts_as_that_many_copies():
    labels, scores, folds = sample()
    twice = fold_metrics(labels.repeat(2), scores.repeat(2, axis=0), folds.repeat(2))
    assert fold_metrics(labels, scores, folds, np.full((1, len(labels)), 2)) == pytest.approx(twice)


def test_chance_is_what_random_scores_get():
    labels, scores, folds = sample(size=60)
    random = np.random.default_rng(1)
    draws = [fold_metrics(labels, random.random(scores.shape), folds)[0].mean(axis=0) for _ in range(1000)]
    assert chance_level(labels, folds) == pytest.approx(np.mean(draws, axis=0), abs=0.007)


def test_graph_statistics():
    graph = Graph(["a", "b", "c"], ["r", "s"], np.array([[0, 0, 1], [0, 0, 2], [1, 0, 2], [0, 1, 1]]))
    relation_entropy = -(0.75 * math.log(0.75) + 0.25 * math.log(0.25))
    entity_entropy = -(2 * 0.75 * math.log(0.75) + 0.5 * math.log(0.5))
    assert GraphStatistics.of(graph) == pytest.approx((4, 3, 2, relation_entropy, entity_entropy, 2, 8 / 3))

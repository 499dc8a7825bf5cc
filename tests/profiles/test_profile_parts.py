from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import fisher_exact

from egolink.evaluate.metrics import auc
from egolink.evaluate.profiles.cohort import Cohort, independent_groups
from egolink.evaluate.profiles.shuffle import shuffled
from egolink.evaluate.profiles.subgroups import find_subgroups
from egolink.evaluate.profiles.validation import first_repeat
from egolink.graph.rows import contains, distinct
from egolink.graph.triples import Graph
from egolink.predict.profiles.classifiers import CLASSIFIERS
from egolink.predict.profiles.settings import ProfileSettings
from egolink.predict.profiles.tails import DIRECTIONS, Tails


def cohort_of(values, labels, groups=None):
    groups = np.arange(len(labels)) if groups is None else groups
    classes = tuple("abc"[: labels.max() + 1])
    return Cohort(classes, labels, groups, values, values, 0, ProfileSettings(tail=0.1), 0)


def test_each_tail_holds_its_share_of_the_reference():
    values = np.arange(1.0, 41)[:, None]
    up, down = Tails.fit(values, "ecdf", 0.05).links(values)[:, :, 0].T
    assert (values[up, 0].tolist(), values[down, 0].tolist()) == ([39, 40], [1, 2])


def test_z_scores_use_the_tails_of_a_normal_curve():
    tails = Tails.fit(np.array([[-1.0], [-1], [0], [1], [1]]) + 10, "z_score", 0.025)
    assert [*tails.low, *tails.high] == pytest.approx([10 - 1.96, 10 + 1.96], abs=1e-3)


@pytest.mark.parametrize("method", ["ecdf", "z_score"])
def test_ties_gaps_and_small_references_give_no_link(method):
    reference = np.column_stack([np.full(30, 0.1), np.zeros(30), [1, 2, *[np.nan] * 28], np.arange(30)])
    links = Tails.fit(reference, method, 0.1).links(np.array([[0.1, 0, 99, np.nan], [0.2, -1, 99, 99]]))
    assert np.argwhere(links).tolist() == [[1, 0, 0], [1, 0, 3], [1, 1, 1]]


def test_patients_who_share_a_copied_sample_are_one_group():
    values = np.array([[1, np.nan], [2, 2], [3, 3], [1, np.nan], [4, 4], [5, 5]])
    assert independent_groups(["<a>", "<a>", None, "<b>", "<b>", None], values).tolist() == [0, 0, 1, 0, 0, 2]


def test_held_out_labels_cannot_change_their_own_scores():
    random = np.random.default_rng(0)
    cohort = cohort_of(random.normal(size=(60, 50)), np.arange(60) % 2, np.arange(60) // 3)
    vectors, held = random.normal(size=(50, 8)).astype(np.float32), cohort.held_out(0)[0]
    flipped = replace(cohort, labels=np.where(held, 1 - cohort.labels, cohort.labels))
    before, after = first_repeat(cohort, vectors), first_repeat(flipped, vectors)
    np.testing.assert_array_equal(before[held], after[held])
    assert not np.allclose(before[~held], after[~held])
    assert not set(cohort.groups[held]) & set(cohort.groups[~held])


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_each_classifier_learns_three_classes_from_wide_rows_with_gaps(classifier):
    random, labels = np.random.default_rng(1), np.arange(60) % 3
    values = random.normal(size=(60, 320))
    values[:, -60:] += 3 * np.tile(np.eye(3), 20)[labels]
    values[random.random(values.shape) < 0.05] = np.nan
    training = np.arange(60) < 42
    assert auc(labels[~training], cohort_of(values, labels).fit(values, training, classifier).scores) > 0.9


def test_a_shuffle_keeps_every_degree_and_few_links():
    pairs = np.random.default_rng(2).integers(200, size=(2, 600, 2)) ** 2 // 200
    both_ways = np.concatenate([pairs[0], pairs[0, :, ::-1]])
    triples = np.concatenate([np.insert(both_ways, 1, 0, axis=1), np.insert(pairs[1], 1, 1, axis=1)])
    graph = Graph([f"<{at:03}>" for at in range(200)], ["<a>", "<b>"], distinct(triples.astype(np.int32)))
    rewired = shuffled(graph, 0).triples
    for end in ([0, 1], [1, 2]):
        assert sorted(rewired[:, end].tolist()) == sorted(graph.triples[:, end].tolist())
    assert contains(rewired, rewired[rewired[:, 1] == 0][:, ::-1]).all()
    assert contains(graph.triples, rewired).mean() < 0.25


def test_a_planted_subgroup_gives_its_markers_and_its_set():
    links = np.random.default_rng(3).random((60, 2, 50)) < 0.03
    links[:20, 1, :6] = True
    features = [f"<f{at:02}>" for at in range(50)]
    sets = {"<planted>": {*features[:7], "<unmeasured>"}, "<other>": set(features[20:30])}
    found = find_subgroups(links.reshape(60, -1).astype(float), links, features, sets, None, 0)
    assert found.members.tolist() == [2] * 20 + [1] * 40
    assert {marker[:3] for marker in found.markers} == {(2, feature, DIRECTIONS[1]) for feature in features[:6]}
    (enriched,) = found.enriched
    assert enriched[:4] == (2, "<planted>", 6, 7)
    linked = links.any(axis=(0, 1)).sum()
    assert enriched.q_value == pytest.approx(2 * fisher_exact([[6, 0], [1, linked - 7]], "greater").pvalue)

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from egolink.evaluate.folds import assign_folds, permute, resample
from egolink.evaluate.metrics import auc, weighted_aucs
from egolink.evaluate.random_graph import random_graph
from egolink.evaluate.significance import held_out_permutation_test
from tests.support.cohorts import boxes, by_chance, ex

groupings = st.lists(st.integers(1, 4), min_size=5, max_size=30).map(lambda sizes: np.arange(len(sizes)).repeat(sizes))


@given(groupings, st.integers(0, 99))
def test_folds_are_even_and_keep_groups_whole(groups, seed):
    folds = assign_folds(groups, 5, seed)
    assert len(set(zip(groups, folds, strict=True))) == groups.max() + 1
    assert np.ptp(np.bincount(folds, minlength=5)) <= np.bincount(groups).max()


@given(groupings)
def test_permutations_and_resamples_move_whole_groups(groups):
    random = np.random.default_rng(0)
    for permuted in permute(groups, groups, 3, random):
        assert sorted(permuted) == sorted(groups)
        assert len(set(zip(groups, permuted, strict=True))) == groups.max() + 1
    for weights in next(resample(groups, 3, random)):
        assert sum(weight for _, weight in set(zip(groups, weights, strict=True))) == groups.max() + 1


def test_auc_agrees_with_scikit_learn_under_ties_weights_and_several_classes():
    random = np.random.default_rng(0)
    labels, scores, weights = random.integers(3, size=90), random.integers(5, size=(90, 3)), random.integers(3, size=90)
    expected = np.mean([roc_auc_score(labels == each, scores[:, each], sample_weight=weights) for each in range(3)])
    assert weighted_aucs(labels, scores, weights[None]) == pytest.approx([expected])
    assert auc(labels % 2, scores[:, :2]) == pytest.approx(roc_auc_score(labels % 2, scores[:, 1] - scores[:, 0]))


def test_one_lucky_fold_does_not_make_a_verdict():
    random, everyone = np.random.default_rng(0), np.arange(200)
    labels, noise = random.integers(2, size=200), random.random((200, 2))
    truth = np.eye(2)[labels]
    for scores, significant in [(truth, True), (np.where(everyone[:, None] % 5 == 0, truth, noise), False)]:
        p_value, _ = held_out_permutation_test(labels, scores, everyone, everyone % 5, 99, random)
        assert (p_value <= 0.05) == significant


def test_the_random_graph_adds_as_many_links_of_the_same_kinds_in_other_places():
    cohort = boxes(by_chance)
    cohort.added_triples += [(ex(f"item{at}"), ex("near"), ex(f"item{at + 1}")) for at in range(15)]
    cohort.added_triples += [(ex("new_node"), ex("about"), ex("item0"))]
    basic, enriched, examples, _ = cohort.build()
    control = random_graph(basic, enriched, examples.everyone, seed=0)

    facts, deduced = set(control.terms.decode_rows(control.deduced["clash"])), set(cohort.deduced["clash"])
    assert Counter(item for _, item in facts) == Counter(item for _, item in deduced)
    assert len(facts & deduced) < len(deduced) / 5

    added = set(control.terms.decode_rows(control.triples)) - set(cohort.triples)
    assert len(control.triples) == len(enriched.triples)
    assert Counter(triple[1] for triple in added) == Counter(triple[1] for triple in cohort.added_triples)
    assert sum(triple[1] == ex("near") for triple in added & set(cohort.added_triples)) < 5
    assert cohort.added_triples[-1] in added

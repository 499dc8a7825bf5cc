import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from egolink.embed.large.ranker import Ranker
from egolink.embed.large.settings import RankTraining
from egolink.embed.large.suggestions import suggest
from egolink.errors import InputError
from egolink.evaluate.ranking import assess, rank_links
from egolink.graph.triples import Graph
from tests.support.links import DEMO_LINKS, split_of

QUICK = RankTraining(dimensions=16, epochs=2)
LINKS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1), st.integers(0, 5)), min_size=3, unique=True)


def parts(**given):
    split, terms = split_of(**given)
    return [sorted(terms.decode_rows(links)) for links in (split.train, split.valid, split.test)]


TRAIN, VALID, TEST = parts()


@given(LINKS, st.integers(0, 1000))
def test_ranks_are_filtered_on_both_sides_and_ties_get_their_mean(links, seed):
    table = np.random.default_rng(seed).integers(3, size=(6, 4, 6)).astype(np.float32)

    def scorer(questions):
        for chunk in np.array_split(np.arange(len(questions))[::-1], 2):
            yield chunk.copy(), torch.tensor(table[questions[chunk, 0], questions[chunk, 1]])

    def rank(scores, own, rivals):
        return 1 + sum((scores[rival] > scores[own]) + (scores[rival] == scores[own]) / 2 for rival in rivals)

    train, valid, test = np.array_split(np.array(links, np.int32), 3)
    expected = [
        [rank(table[h, r], t, [e for e in range(6) if (h, r, e) not in links]) for h, r, t in test],
        [rank(table[t, r + 2], h, [e for e in range(6) if (e, r, t) not in links]) for h, r, t in test],
    ]
    assert rank_links(scorer, Graph([*"abcdef"], [*"pq"], train), valid, test).tolist() == expected


def test_a_drawn_split_is_a_partition_that_leaves_every_term_in_training():
    assert sorted(TRAIN + VALID + TEST) == sorted(DEMO_LINKS)
    assert len(VALID) == len(TEST) == round(0.1 * len(DEMO_LINKS))
    assert {term for link in VALID + TEST for term in link} <= {term for link in TRAIN for term in link}


def test_a_drawn_split_depends_on_the_seed_and_not_on_the_order_of_rows():
    assert parts(train=DEMO_LINKS[::-1]) == [TRAIN, VALID, TEST]
    assert parts(seed=1)[2] != TEST


def test_only_the_missing_set_is_drawn():
    train, valid, test = parts(train=TRAIN, test=TEST)
    assert test == TEST
    assert valid
    assert sorted(train + valid) == TRAIN


def test_overlap_is_counted_and_taken_out_of_training_and_validation():
    given = {"train": TRAIN + TEST[:3] + VALID[:2], "valid": VALID + TEST[:4], "test": TEST}
    split, _ = split_of(**given)
    assert (split.repeated_in_training, split.repeated_in_validation) == (5, 4)
    assert parts(**given) == [TRAIN, VALID, TEST]


def test_the_test_links_have_no_effect_on_training():
    first, second = (assess(*split_of(TRAIN, VALID, test), QUICK, 0).trained for test in (TEST, TEST[:5]))
    assert first.history == second.history
    assert np.array_equal(first.ranker.embedding.vectors(), second.ranker.embedding.vectors())


def test_test_links_with_unseen_terms_count_as_missed():
    head, relation, tail = TEST[0]
    unseen = [("<urn:new>", relation, tail), (head, "<urn:other>", tail)]
    plain, mixed = (assess(*split_of(TRAIN, VALID, test), QUICK, 0).metrics for test in (TEST, TEST + unseen))
    assert (mixed["test_links"], mixed["test_links_unseen"]) == (len(TEST) + 2, 2)
    assert mixed["mrr_seen"] == plain["mrr"]
    for key in ("mrr", "hits_at_10"):
        assert mixed[key] == pytest.approx(plain[key] * len(TEST) / (len(TEST) + 2))


def test_random_links_cannot_be_ranked():
    random = np.random.default_rng(0)
    links = [(f"<urn:{h}>", f"<urn:r{h % 3}>", f"<urn:{t}>") for h, t in random.integers(200, size=(3000, 2))]
    metrics = assess(*split_of(links), QUICK, 0).metrics
    assert metrics["mrr_tail"] < 0.06  # chance is 0.03


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"train": TRAIN[:1]}, "No validation or test links can be drawn"),
        ({"train": TEST, "test": TEST}, "Every training link is also"),
        ({"train": TRAIN, "test": [(r, h, t) for h, r, t in TEST]}, "Every test link has an entity or a relation"),
    ],
)
def test_data_that_cannot_be_evaluated_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        assess(*split_of(**given), QUICK, 0)


def test_suggestions_are_every_unlisted_link_once_when_there_are_few():
    graph = Graph(["<urn:a>", "<urn:b>", "<urn:c>"], ["<urn:p>"], np.array([[0, 0, 1], [1, 0, 2]], np.int32))
    random = np.random.default_rng(0)
    weights = {"entity": random.random((3, 2), np.float32), "relation": random.random((2, 2), np.float32)}
    ranker = Ranker.of(graph, RankTraining(model="DistMult", dimensions=2), weights)
    links, scores = suggest(ranker, graph.triples, 100)
    assert sorted(links.tolist()) == [[0, 0, 2], [1, 0, 0], [2, 0, 1]]
    assert scores.tolist() == sorted(scores, reverse=True)

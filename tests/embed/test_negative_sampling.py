import numpy as np
import pytest
import torch
from pykeen.sampling import BernoulliNegativeSampler

from egolink.embed.fit import Fit
from egolink.embed.sampling import NegativeSampler, head_probabilities
from egolink.embed.settings import SAMPLERS, Training
from egolink.graph.rows import contains, distinct
from egolink.graph.triples import Graph
from tests.support.embeddings import random_graph


def epoch(graph, sampler, number=1, seed=0):
    return NegativeSampler(Fit(graph, Training(sampler=sampler, batch_size=45), seed)).epoch(number)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_triple_gets_one_negative_and_true_ones_are_left_out(sampler):
    graph = random_graph(triples=600)
    examples = epoch(graph, sampler)
    positives = np.column_stack([examples.heads, examples.relations, examples.tails])
    negatives = positives.copy()
    negatives[np.arange(len(negatives)), np.where(examples.replaces_head, 0, 2)] = examples.replacements

    assert sorted(positives.tolist()) == graph.triples.tolist()
    assert (negatives != positives).any(axis=1).all()
    assert set(examples.replacements) == set(range(len(graph.entities)))
    assert 0 < examples.kept.mean() < 1
    np.testing.assert_array_equal(examples.kept, ~contains(graph.triples, negatives))


def test_uniform_sampling_replaces_heads_in_the_first_half_of_each_batch():
    examples = epoch(random_graph(), "uniform")
    assert examples.replaces_head[:45].tolist() == [True] * 23 + [False] * 22


def test_bernoulli_sampling_replaces_heads_as_often_as_pykeen_would():
    base = random_graph(triples=3000, entities=500, relations=2)
    triples = base.triples.copy()
    triples[triples[:, 1] == 0, 0] %= 50
    graph = Graph(base.entities, base.relations, distinct(triples))
    theirs = BernoulliNegativeSampler(mapped_triples=torch.tensor(graph.triples).long()).corrupt_head_probability
    np.testing.assert_allclose(head_probabilities(graph), theirs, rtol=1e-5)

    examples = epoch(graph, "bernoulli")
    shares = [examples.replaces_head[examples.relations == relation].mean() for relation in (0, 1)]
    np.testing.assert_allclose(shares, theirs, atol=0.04)


def test_each_seed_and_epoch_has_its_own_stream():
    graph = random_graph()
    draws = [epoch(graph, "uniform", *stream).replacements.tobytes() for stream in [(1, 0), (1, 0), (2, 0), (1, 1)]]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 3

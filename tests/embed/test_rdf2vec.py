import numpy as np
import pytest

from egolink.embed.embedding import Embedding
from egolink.embed.settings import Training, Walks
from egolink.embed.training import Fit, train
from egolink.embed.walks import ENDED, draw_walks, edge_weights, pagerank
from egolink.graph.rows import contains, distinct
from egolink.graph.triples import Graph
from tests.support.embeddings import assert_identical, random_graph


def graph_of(edges, entities):
    triples = np.array([(head, 0, tail) for head, tail in edges], np.int32)
    return Graph([f"<urn:test:{number:04}>" for number in range(entities)], ["<urn:test:to>"], distinct(triples))


def test_the_defaults_are_the_papers_and_stay_with_rdf2vec():
    training = Training(model="rdf2vec")
    assert (training.model, training.epochs) == ("RDF2Vec", 5)
    assert training.walks == Walks(count=250, depth=4, window=5, negatives=25, architecture="skip-gram")
    assert Training(model="RDF2Vec", epochs=200).epochs == 200
    assert Training(**training.model_dump(exclude_unset=True) | {"model": "TransE"}).epochs == 200


@pytest.mark.parametrize("weighting", ["uniform", "pagerank", "pagerank-split"])
def test_walks_follow_edges_to_every_depth(weighting):
    graph = random_graph(triples=40)
    walks = draw_walks(graph, Walks(weighting=weighting), np.random.default_rng(0))
    assert len(distinct(walks)) == len(walks)
    assert set((walks != ENDED).sum(axis=1)) == {3, 5, 7, 9}
    steps = np.concatenate([walks[walks[:, at + 2] != ENDED, at : at + 3] for at in range(0, 8, 2)])
    assert contains(graph.triples, steps - [0, len(graph.entities), 0]).all()


def test_pagerank_solves_its_equation():
    # 0 and 1 lead to 2, which leads nowhere and so shares its rank with all: x = (1 - 0.85 * 2x) / 3.
    assert pagerank(graph_of([(0, 2), (1, 2)], 3)) == pytest.approx([1 / 4.7, 1 / 4.7, 2.7 / 4.7])


@pytest.mark.parametrize(("weighting", "share"), [("uniform", 0.5), ("pagerank", 0.997), ("pagerank-split", 0.23)])
def test_edges_are_taken_as_often_as_their_weight_says(weighting, share):
    # Each of 1,000 entities leads to the hub, 0, and to a leaf of its own.
    graph = graph_of([(own, tail) for own in range(1, 1001) for tail in (0, 1000 + own)], 2001)
    to_hub, to_leaf = edge_weights(graph, weighting)[:2]
    walks = draw_walks(graph, Walks(count=1, depth=1, weighting=weighting), np.random.default_rng(0))
    assert to_hub / (to_hub + to_leaf) == pytest.approx(share, abs=0.01)
    assert (walks[:, 2] == 0).mean() == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize("architecture", ["skip-gram", "cbow"])
def test_it_learns_communities_and_can_be_repeated_and_saved(architecture, tmp_path):
    random = np.random.default_rng(0)
    graph = graph_of([(own, own // 100 * 100 + other) for own in range(200) for other in random.choice(100, 4)], 201)
    training = Training(model="RDF2Vec", dimensions=16, walks=Walks(count=8, negatives=5, architecture=architecture))
    embedding, again = train([Fit(graph, training, 0)] * 2, processes=1)
    embedding.save(tmp_path)
    assert_identical([again, Embedding.load(tmp_path)], [embedding] * 2)

    vectors = embedding.vectors()
    assert not vectors[200].any()
    centred = vectors[:200] - vectors[:200].mean(axis=0)
    nearest = (centred @ centred.T - 1e6 * np.eye(200)).argmax(axis=1)
    assert (nearest // 100 == np.arange(200) // 100).mean() > 0.9
    across = (graph.triples + np.array([0, 0, 100])) % 200
    assert (embedding.score(graph.triples) > embedding.score(across)).mean() > 0.8

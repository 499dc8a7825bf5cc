import numpy as np
import pytest

from egolink.demo.repurposing import generate
from egolink.errors import InputError
from egolink.evaluate.candidates.assessment import splits
from egolink.evaluate.candidates.measures import Contest
from egolink.predict.candidates.model import Model, fit_network, fit_paths
from egolink.predict.candidates.paths import Walks, find_metapaths
from egolink.predict.candidates.settings import NetworkSettings

TREATS, TREATED_BY = "<http://example/metaedge/CtD>", "<http://example/metaedge/DtC>"


def test_a_split_hides_its_links_with_their_reverses_and_restatements(graph_of):
    triples = generate()
    treatments = [triple for triple in triples if triple[1] == TREATS]
    graph = graph_of(triples + [(b, name, a) for a, _, b in treatments for name in (TREATS, TREATED_BY)])
    tested = []
    for training, test in splits(graph, 0):
        pairs = {frozenset((graph.candidates[c], graph.queries[q])) for c, q in test}
        assert not pairs & set(map(frozenset, training.edges[:, [0, 2]].tolist()))
        assert training.degrees(graph.target).sum() == len(treatments) - len(test)
        tested += test.tolist()
    assert sorted(tested) == graph.links.tolist()


def test_a_hidden_link_is_not_marked_by_the_absence_of_another_edge(graph, graph_of, caplog):
    studied, unrelated = "<http://example/metaedge/CsD>", "<http://example/metaedge/CpD>"
    pairs = [(graph.entities[c], graph.entities[q]) for c in graph.candidates for q in graph.queries]
    unlinked = [pair for pair, known in zip(pairs, graph.known.ravel(), strict=True) if not known]
    added = [(a, studied, b) for a, b in pairs] + [(a, unrelated, b) for a, b in unlinked[:7]]
    training, _ = next(splits(graph_of(generate() + added), 0))
    kept = [training.relations[relation] for relation in training.edges[:, 1]]
    assert (kept.count(studied), kept.count(unrelated)) == (0, 7)
    assert "also edges of CsD," in caplog.text


def test_counts_are_those_of_a_graph_that_never_had_the_hidden_links(graph, graph_of):
    metapaths, queries = find_metapaths(graph, 4), np.arange(len(graph.queries))
    list(map(Walks(graph, queries).along, metapaths))
    training, test = next(splits(graph, 0))
    gone = {(graph.entities[graph.candidates[c]], TREATS, graph.entities[graph.queries[q]]) for c, q in test}
    never = graph_of([triple for triple in generate() if triple not in gone])
    for metapath in metapaths:
        assert np.array_equal(Walks(training, queries).along(metapath), Walks(never, queries).along(metapath))


def test_a_training_link_is_absent_from_the_graph_that_teaches_it(graph):
    lessons = list(graph.lessons(4, np.random.default_rng(0)))
    assert not any(lesson.known[*links.T].any() for lesson, links in lessons)
    assert sum(len(links) for _, links in lessons) == len(graph.links)


def test_random_links_are_ranked_no_better_than_chance(graph, graph_of):
    random = np.random.default_rng(0)
    pairs = zip(random.choice(graph.candidates, 600), random.choice(graph.queries, 600), strict=True)
    noise = [(graph.entities[c], TREATS, graph.entities[q]) for c, q in pairs]
    null = graph_of([triple for triple in generate() if triple[1] != TREATS] + noise)
    training, test = next(splits(null, 0))
    network, paths = (
        fit_network(training, NetworkSettings(epochs=8), 0),
        fit_paths(training, find_metapaths(null, 3), 0),
    )
    contest = Contest.against_all(test, null.known).sampled(random)
    assert contest.measure(Model(training, network, paths).scores())["hits_at_10"] < 0.2


def test_known_links_are_no_rivals_and_ties_share_their_rank():
    scores = np.array([[9, 5, 5, 5, 7, 1]], np.float32).T
    known = np.array([[True, True, False, False, False, False]]).T
    contest = Contest.against_all(np.array([[1, 0]]), known)
    assert contest.ranks(scores).tolist() == [3]
    assert contest.measure(scores) == {"hits_at_5": 1, "hits_at_10": 1, "mrr": 1 / 3, "precision": 1 / 5, "recall": 1}


def test_a_graph_without_the_relation_is_told_what_it_has(graph_of):
    with pytest.raises(InputError, match=r"No CtD edge joins .* by DtC"):
        graph_of([(a, TREATED_BY if name == TREATS else name, b) for a, name, b in generate()])

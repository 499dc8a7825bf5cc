import numpy as np
import pytest

from egolink.evaluate.candidates.assessment import splits
from egolink.evaluate.candidates.fidelity import falls
from egolink.predict.candidates.model import Model, fit_network, fit_paths
from egolink.predict.candidates.paths import Walks, find_metapaths
from egolink.predict.candidates.saliency import explain
from egolink.predict.candidates.settings import ARCHITECTURES, NetworkSettings


def neighbours(graph, entity):
    pairs = graph.edges[:, [0, 2]]
    return set(pairs[(pairs == entity).any(axis=1)].ravel().tolist())


def test_the_planted_gene_explains_a_hidden_link_and_the_score_rests_on_it(graph, project):
    training, test = next(splits(graph, 0))
    settings, random = project.settings, np.random.default_rng(0)
    model = Model(
        training, fit_network(training, settings.network, 0), fit_paths(training, find_metapaths(graph, 4), 0)
    )
    found, fell = [], []
    for candidate, query in test[::2]:
        subgraph = explain(model, candidate, query, settings.explanation)
        (driver,) = set.intersection(*(neighbours(training, end) for end in subgraph.ends))
        mechanism = [subgraph.ends[0], driver, subgraph.ends[1]]
        found.append(subgraph.salient_entities[0] == driver and mechanism in [path.entities for path in subgraph.paths])
        fell.append(falls(model, subgraph, subgraph.edges, 1, random))
    assert np.mean(found) >= 0.9
    own, by_chance = np.mean(fell, axis=0)
    assert own > 2 * by_chance


def test_every_place_on_a_metapath_carries_its_whole_count(graph):
    candidate, query = graph.links[0]
    walks = Walks(graph, np.array([query]))
    for metapath in find_metapaths(graph, 4):
        for _, weights in walks.through(metapath, candidate):
            assert weights.sum() == pytest.approx(walks.along(metapath)[candidate, 0], rel=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_network_alone_explains_and_survives_saving(graph, project, architecture, tmp_path):
    model = Model(graph, fit_network(graph, NetworkSettings(model=architecture, epochs=4), 0), None)
    model.save(tmp_path, {})
    loaded, _ = Model.load(tmp_path)
    assert np.array_equal(loaded.scores(), model.scores())
    subgraph = explain(loaded, *graph.links[0], project.settings.explanation)
    assert (len(subgraph.salient_edges), subgraph.paths) == (10, [])
    assert not subgraph.graph.known[*graph.links[0]]

import numpy as np

from egolink.graph.rows import distinct
from egolink.graph.triples import Graph


def random_graph(triples=150, entities=20, relations=3, seed=0):
    """Dense enough that some negatives are triples of the graph."""
    rows = np.random.default_rng(seed).integers([entities, relations, entities], size=(triples, 3), dtype=np.int32)
    names = [f"<urn:test:{number:04}>" for number in range(entities + relations)]
    return Graph(names[:entities], names[entities:], distinct(rows))


def assert_identical(embeddings, expected):
    for embedding, other in zip(embeddings, expected, strict=True):
        assert embedding.weights.keys() == other.weights.keys()
        for name, array in embedding.weights.items():
            np.testing.assert_array_equal(array, other.weights[name], err_msg=name)

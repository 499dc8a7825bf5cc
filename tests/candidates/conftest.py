import pytest

from egolink.demo.repurposing import generate
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import RDFS_LABEL
from egolink.predict.candidates.graph import TypedGraph
from egolink.project.model import Project


@pytest.fixture(scope="package")
def project():
    return Project.load("repurposing")


@pytest.fixture(scope="package")
def graph_of(project):
    def build(triples):
        terms = Dictionary()
        rows = terms.encode_rows([triple for triple in triples[1:] if triple[1] != RDFS_LABEL], 3)
        return TypedGraph.of(rows, terms, project.settings.target)

    return build


@pytest.fixture(scope="package")
def graph(graph_of):
    return graph_of(generate())

import pytest

from egolink.errors import EgolinkError, InputError
from egolink.graph.terms import XSD, literal
from egolink.store.blank_nodes import name_blank_nodes
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import read_graph
from egolink.store.layout import project_graphs
from egolink.store.loading import load_graph
from egolink.store.rdf_files import read_rdf
from tests.support.publications import PROJECT, SOURCE, Watched, edition

P = "<urn:test:p>"


def content(store):
    return set(read_graph(store, SOURCE))


def test_loading_adds_or_replaces(store):
    assert load_graph(store, SOURCE, edition("x"), replace=False) == 9
    load_graph(store, SOURCE, edition("y"), replace=False)
    assert content(store) == {*edition("x"), *edition("y")}
    load_graph(store, SOURCE, edition("z"), replace=True)
    assert content(store) == set(edition("z"))


@pytest.mark.parametrize("replace", [False, True])
def test_a_repeat_writes_nothing_even_with_blank_nodes(store, tmp_path, replace):
    path = tmp_path / "ddis.ttl"
    path.write_text(f'[] {P} "twin" . [] {P} "twin" . <urn:test:a> {P} ("one" "one" "two") .')
    load_graph(store, SOURCE, read_rdf(path), replace=replace)
    assert len(content(store)) == 9
    path.write_text(path.read_text() + "# Blank nodes now get other labels.")
    writes = []
    load_graph(Watched(store, writes.append), SOURCE, read_rdf(path), replace=replace)
    assert writes == []


def test_values_that_a_store_rewrites_or_merges_load_the_same_each_time(store):
    values = [("01", "integer"), ("1", "integer"), ("1.0", "decimal"), ("1234567.891", "double")]
    triples = [("<urn:test:a>", P, literal(text, datatype=XSD + kind)) for text, kind in values]
    load_graph(store, SOURCE, triples, replace=True)
    first = content(store)
    load_graph(store, SOURCE, triples, replace=True)
    assert content(store) == first
    assert {subject for subject, _, _ in first} == {"<urn:test:a>"}


def test_a_file_that_breaks_off_leaves_the_graph_as_it_was(store, tmp_path):
    load_graph(store, SOURCE, edition("x"), replace=True)
    for text, cause in [(f"<urn:test:a> {P} 1 .\n<urn:test:a> oops", "data.ttl:2"), ("", "no triples")]:
        (tmp_path / "data.ttl").write_text(text)
        with pytest.raises(InputError, match=cause):
            load_graph(store, SOURCE, read_rdf(tmp_path / "data.ttl"), replace=True)
    assert content(store) == set(edition("x"))


@pytest.mark.parametrize("refused", [literal("P1Y2M", datatype=XSD + "duration"), literal("x" * 12_000_000)], ids=len)
def test_a_term_that_virtuoso_refuses_leaves_the_graph_as_it_was(emptied_server, refused):
    store = EndpointStore(emptied_server("virtuoso").connection())
    load_graph(store, SOURCE, edition("x"), replace=True)
    with pytest.raises(EgolinkError, match="was left as it was"):
        load_graph(store, SOURCE, [*edition("y", 2000), ("<urn:test:a>", P, refused)], replace=True)
    assert content(store) == set(edition("x"))


@pytest.mark.parametrize("graph", ["default", "no iri", project_graphs(PROJECT)[1]])
def test_only_a_named_source_graph_can_be_loaded(store, graph):
    with pytest.raises(InputError):
        load_graph(store, graph, edition("x"), replace=True)


def test_names_of_blank_nodes_ignore_labels_and_order():
    def chain(first, second):
        return [("<urn:test:a>", P, first), (first, P, second), (second, P, '"end"')]

    assert set(name_blank_nodes(chain("_:a", "_:b"))) == set(name_blank_nodes(chain("_:b", "_:a")[::-1]))

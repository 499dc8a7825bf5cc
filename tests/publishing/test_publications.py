import hashlib
from dataclasses import replace

import pytest

from egolink.errors import EgolinkError
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import read_graph
from egolink.store.layout import Layout, project_graphs
from egolink.store.publishing import Publisher, check_writable, content_id, remove_everything
from tests.support.publications import (
    PROJECT,
    PROVENANCE,
    SOURCE,
    Watched,
    edition,
    read_as_documented,
    snapshot,
    sparql_wrapper,
)

INDEX = Layout(PROJECT, "deductions").index


def publish(store, triples, provenance=PROVENANCE, kind="deductions", **options):
    return Publisher(store, PROJECT, kind).publish(triples, provenance, **options)


def current(store, kind="deductions"):
    return Publisher(store, PROJECT, kind).current()


def rows(server, query):
    client = sparql_wrapper(server.connection())
    client.setQuery(query)
    client.setReturnFormat("json")
    found = client.queryAndConvert()["results"]["bindings"]
    return sorted(tuple(cell["value"] for _, cell in sorted(row.items())) for row in found)


def test_a_new_publication_takes_the_other_slot_and_empties_the_old_one(store):
    assert current(store) is None
    first, second, third = (publish(store, edition(name)).publication for name in "xyz")
    assert first.graph == third.graph != second.graph
    assert current(store) == third
    assert set(read_graph(store, third.graph)) == set(edition("z"))
    assert {graph for graph, triples in snapshot(store).items() if triples} == {INDEX, third.graph}
    assert not any(subject.startswith(f"<{second.graph}") for subject, _, _ in read_graph(store, INDEX))


def test_equal_content_is_not_written_at_all(store):
    first = publish(store, edition("x"))
    writes = []
    again = publish(Watched(store, writes.append), edition("x")[::-1] * 2, replace(PROVENANCE, run="run-2"))
    assert (again.publication, again.changed, writes) == (first.publication, False, [])
    assert first.publication.id == content_id(edition("x"))


def test_the_id_is_the_hash_of_the_sorted_n_triples():
    triples = edition("x", 12) + [("<urn:a>", "<urn:p>", value) for value in ('"é"', '"e"@en', '"e"', '"e"@en-gb')]
    text = "".join(sorted(" ".join(triple) + " .\n" for triple in triples))
    assert content_id(triples * 2) == hashlib.sha256(text.encode()).hexdigest()


def test_nothing_deduced_is_a_publication_too(store):
    publish(store, edition("x"))
    assert publish(store, []).changed
    assert current(store).triples == 0
    assert not publish(store, []).changed


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE WHERE {{ GRAPH <{slot}> {{ <urn:test:t1> ?p ?o }} }}",
        "INSERT DATA {{ GRAPH <{slot}> {{ <urn:test:a> <urn:test:b> <urn:test:c> }} }}",
    ],
)
def test_a_damaged_slot_is_reported_and_then_repaired(store, damage):
    store.update(damage.format(slot=publish(store, edition("x")).publication.graph))
    with pytest.raises(EgolinkError, match="no longer holds the 9 triples"):
        current(store)
    assert publish(store, edition("x")).changed
    assert set(read_graph(store, current(store).graph)) == set(edition("x"))


def test_leftovers_in_the_spare_slot_are_cleared_by_an_equal_run(store):
    publish(store, edition("x"))
    before = snapshot(store)
    store.insert(Layout(PROJECT, "deductions").slots[1], edition("y"))
    assert not publish(store, edition("x")).changed
    assert snapshot(store) == before


def test_a_large_fall_in_source_facts_needs_confirming(store):
    publish(store, edition("x"))
    before = snapshot(store)
    halved = replace(PROVENANCE, source_facts={"part_of": 500})
    with pytest.raises(EgolinkError, match=r"part_of from 1,000 to 500.*--confirm-drop"):
        publish(store, edition("y"), halved)
    assert snapshot(store) == before
    assert publish(store, edition("y"), halved, confirm_drop=True).changed
    assert publish(store, edition("z"), replace(PROVENANCE, source_facts={"part_of": 450})).changed


def test_a_small_graph_may_lose_a_few_facts(store):
    publish(store, edition("x"), replace(PROVENANCE, source_facts={"interacts_with": 4}))
    assert publish(store, edition("y"), replace(PROVENANCE, source_facts={"interacts_with": 1})).changed


def test_predictions_name_the_deductions_that_they_used(store):
    prediction = [("<urn:test:t1>", "<urn:test:p>", '"0.123456789"^^<http://www.w3.org/2001/XMLSchema#double>')]
    for name in "xy":
        deductions = publish(store, edition(name)).publication
        assert publish(store, prediction, replace(PROVENANCE, used=deductions.id), "predictions").changed
        assert current(store, "predictions").used == deductions.id
    assert Publisher(store, PROJECT, "predictions").withdraw()
    assert (current(store, "predictions"), current(store)) == (None, deductions)


def test_blank_nodes_are_published_under_stable_names(store):
    def with_blank(label):
        return [("<urn:test:t1>", "<urn:test:p>", label), (label, "<urn:test:q>", '"text"')]

    graph = publish(store, with_blank("_:one")).publication.graph
    assert store.select("SELECT ?o { <urn:test:t1> ?p ?node . ?node ?q ?o }", [graph]).rows == [('"text"',)]
    assert not publish(store, with_blank("_:two")).changed


def test_text_in_the_record_stays_text(store):
    awkward = 'a "b" } <c>\\ é\n#'
    publish(store, edition("x"), replace(PROVENANCE, run=awkward, inputs={awkward: "00"}, source_facts={awkward: 3}))
    assert (current(store).run, current(store).source_facts) == (awkward, {awkward: 3})


def test_a_newer_format_is_left_alone(store):
    slot = publish(store, edition("x")).publication.graph
    version = f"<{slot}> <urn:egolink:publication:formatVersion>"
    store.update(f"WITH <{INDEX}> DELETE {{ {version} ?old }} INSERT {{ {version} 2 }} WHERE {{ {version} ?old }}")
    with pytest.raises(EgolinkError, match="format version 2"):
        publish(store, edition("y"))


def test_everything_can_be_removed_but_the_source(store):
    store.insert(SOURCE, edition("source"))
    publish(store, edition("x"))
    publish(store, edition("y"), kind="predictions")
    assert remove_everything(store, PROJECT)
    assert not any(snapshot(store).values())
    assert len(read_graph(store, SOURCE)) == 9
    assert not remove_everything(store, PROJECT)


def test_sparqlwrapper_reads_the_publication_as_documented(server):
    assert read_as_documented(server.connection()) == []
    for name in "xy":
        publish(EndpointStore(server.connection()), edition(name))
        found = read_as_documented(server.connection())
        assert sorted((row["treatment"], row["object"]) for row in found) == [
            (f"urn:test:t{number}", f"urn:test:{name}") for number in range(5)
        ]


def test_the_record_answers_prov_o_queries(server):
    publish(EndpointStore(server.connection()), edition("x"))
    query = f"""PREFIX prov: <http://www.w3.org/ns/prov#> PREFIX pub: <urn:egolink:publication:>
        PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
        SELECT ?file ?hash ?run FROM <{INDEX}> WHERE {{
          ?index pub:current ?slot . ?slot prov:wasGeneratedBy ?activity .
          ?activity a prov:Activity ; rdfs:label ?run ; prov:used [ rdfs:label ?file ; pub:sha256 ?hash ] }}"""
    assert rows(server, query) == [("paper.dl", "ab" * 32, "run-1")]


def test_checking_the_right_to_write_leaves_no_trace(store):
    publish(store, edition("x"))
    before = snapshot(store)
    check_writable(store, PROJECT)
    assert snapshot(store) == before


@pytest.mark.parametrize("denied", project_graphs(PROJECT)[:3])
def test_checking_names_the_graph_that_may_not_be_written(emptied_server, denied):
    server = emptied_server("virtuoso")
    store = EndpointStore(server.connection())
    publish(store, edition("x"))
    server.sql(f"DB.DBA.RDF_GRAPH_USER_PERMS_SET('{denied}', 'writer', 1);")
    try:
        with pytest.raises(EgolinkError, match=f"Cannot publish to <{denied}>"):
            check_writable(store, PROJECT)
    finally:
        server.sql(f"DB.DBA.RDF_GRAPH_USER_PERMS_SET('{denied}', 'writer', 3);")


def test_publishing_needs_an_update_url(server):
    with pytest.raises(EgolinkError, match="--update-endpoint"):
        publish(EndpointStore(server.connection(update_url=None)), edition("x"))


def test_an_update_url_of_another_store_is_noticed(emptied_server):
    elsewhere = emptied_server("oxigraph").update_url
    with pytest.raises(EgolinkError, match="both URLs lead to the same store"):
        publish(EndpointStore(emptied_server("virtuoso").connection(update_url=elsewhere)), edition("x"))


def test_any_folder_name_gives_graphs_of_its_own():
    names = ["a", "a:deductions", "a b", "a%20b", "<é>"]
    assert len({graph for name in names for graph in project_graphs(name)}) == 7 * len(names)

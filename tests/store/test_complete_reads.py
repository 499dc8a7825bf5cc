import json
import random
import re
from functools import partialmethod

import pyoxigraph as ox
import pytest

from egolink.errors import EgolinkError, InputError
from egolink.graph.dictionary import Dictionary
from egolink.store import paging, transport
from egolink.store.embedded import EmbeddedStore
from egolink.store.endpoint import EndpointStore
from egolink.store.extract import read_facts
from egolink.store.settings import Connection
from tests.support import servers
from tests.support.stand_in import Answer, results, stand_in

PREFIXES = "PREFIX : <urn:x:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
EDGES = "SELECT ?s ?o { ?s <urn:x:p> ?o }"
SLOW = "SELECT ?a { ?a ?p ?b . ?c ?q ?d . ?e ?r ?f FILTER (CONCAT(STR(?b), STR(?d)) = STR(?f)) }"


def edges(count, subject="<urn:x:s{}>"):
    return "".join(f"{subject.format(number)} <urn:x:p> <urn:x:o{number % 7}> .\n" for number in range(count))


def both_stores(server, folder, graph, turtle):
    server.load(graph, turtle)
    (folder / "data.ttl").write_text(turtle)
    embedded = EmbeddedStore()
    embedded.load_file(folder / "data.ttl", graph)
    return EndpointStore(server.connection()), embedded


def sorted_rows(store, query, graphs):
    return sorted(store.select(query, graphs).rows, key=str)


@pytest.fixture(params=["paged", "packed"])
def either_way(request, monkeypatch, caplog):
    """Small results take the way of large ones, which must not have to give way to pages."""
    caplog.set_level("DEBUG", "egolink")
    monkeypatch.setattr(paging, "PAGE_ROWS", 700)
    if request.param == "packed":
        monkeypatch.setattr(paging, "PACK_ABOVE_ROWS", 0)
    yield
    assert [record.getMessage() for record in caplog.get_records("call")] == []


@pytest.fixture(scope="module")
def random_graph(server, tmp_path_factory):
    draw = random.Random(0)
    nodes = [f"<urn:x:n{number}{'é中' * (number % 9 == 0)}>" for number in range(400)]
    turtle = "".join(f"{draw.choice(nodes)} <urn:x:{name}> {draw.choice(nodes)} .\n" for name in "pqr" * 700)
    values = ['"a|b"', '"é"@fr', "3", '""', *nodes[:4]]
    turtle += "".join(f"{node} <urn:x:v> {draw.choice(values)} .\n" for node in nodes[:300])
    return both_stores(server, tmp_path_factory.mktemp("graph"), "urn:test:random", turtle)


def random_query(seed):
    draw = random.Random(seed)
    first, second, third = (draw.choice([":p", ":q", ":r"]) for _ in range(3))
    pattern = f"?a {first} ?b . " + draw.choice(
        [
            f"?b {second} ?c",
            f"OPTIONAL {{ ?b {second} ?c }}",
            "OPTIONAL { ?b :v ?c }",
            f"{{ ?b {second} ?c }} UNION {{ ?a :v ?c }}",
            f"?b {second}/{third} ?c",
            "VALUES ?c { :one :two }",
            'BIND (IRI(CONCAT(STR(?b), "_x")) AS ?c)',
            f"{{ SELECT ?b (COUNT(DISTINCT ?z) AS ?c) {{ ?b {second} ?z }} GROUP BY ?b }}",
        ]
    )
    pattern += draw.choice(
        ["", " FILTER (?a != ?b)", f" FILTER EXISTS {{ ?a {third} ?y }}", " FILTER NOT EXISTS { ?a :v ?y }"]
    )
    columns = " ".join(draw.sample(["?a", "?b", "?c"], draw.choice([2, 3])))
    return PREFIXES + draw.choice(
        [
            f"SELECT {columns} {{ {pattern} }}",
            f"SELECT DISTINCT {columns} WHERE {{ {pattern} }} ORDER BY DESC(?a) # end",
            f"SELECT ?a ?b (COUNT(DISTINCT ?c) AS ?n) {{ {pattern} }} GROUP BY ?a ?b",
            f"CONSTRUCT {{ ?a :to ?b, ?c . ?c :from ?a }} WHERE {{ {pattern} }}",
            f"CONSTRUCT WHERE {{ ?a {first} ?b . ?b {second} ?c }}",
        ]
    )


@pytest.mark.parametrize("seed", range(25))
def test_generated_queries_give_what_the_embedded_store_gives(random_graph, either_way, seed):
    query = random_query(seed)
    if "CONSTRUCT" in query:
        remote, local = (sorted(store.construct(query, ["urn:test:random"])) for store in random_graph)
    else:
        remote, local = (sorted_rows(store, query, ["urn:test:random"]) for store in random_graph)
    assert local
    assert remote == local, query


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?a { ?a :absent ?b }",
        "SELECT ?a { ?a :p ?b FILTER (false) }",
        "SELECT ?a { VALUES ?a { :one :two :one } }",
        "SELECT (COUNT(*) AS ?n) { ?a :absent ?b }",
        "SELECT ?a ?b { ?a :p ?b } ORDER BY STR(?a) STR(?b) LIMIT 0",
        'SELECT ?a { { ?a :p ?b } UNION { ?c :q ?b BIND (IRI(CONCAT(STR(?c), "_x")) AS ?a) } }',
    ],
)
def test_corner_cases_give_what_the_embedded_store_gives(random_graph, either_way, query):
    remote, local = (sorted_rows(store, PREFIXES + query, ["urn:test:random"]) for store in random_graph)
    assert remote == local


def test_a_template_of_constants(random_graph):
    remote, _ = random_graph
    for pattern, count in (("", 1), ("?s :p ?o", 1), ("?s :absent ?o", 0)):
        assert (
            len(remote.construct(f"{PREFIXES} CONSTRUCT {{ :a :b :c }} {{ {pattern} }}", ["urn:test:random"])) == count
        )


def test_literals_are_spelt_as_in_the_embedded_store(server, tmp_path, either_way):
    values = [
        "1234567.891e0",
        "1234567.892e0",
        "1e-7",
        '"0.1"^^xsd:float',
        "true",
        "false",
        "1.50",
        '"01"^^xsd:integer',
    ]
    values += ['"5"^^xsd:int', '"x"', '"x"^^xsd:string', '"x"@en-GB', r'"é😀\u0001\r\n\"\\"', '""', '"?"^^:own']
    values += ['"2020-01-01"^^xsd:date', '"2020-01-01T10:00:00.120+02:00"^^xsd:dateTime', '"2020"^^xsd:gYear']
    turtle = "@prefix : <urn:x:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . " + edges(900)
    turtle += "".join(f":z{number} :p {value} . " for number, value in enumerate(values)) + ':z9 :p "x"^^xsd:string .'
    stores = both_stores(server, tmp_path, "urn:test:literals", turtle)
    remote, local = (sorted_rows(store, EDGES, ["urn:test:literals"]) for store in stores)
    assert remote == local


def test_blank_nodes_join_across_pages_and_queries(server, query_file, either_way):
    server.load("urn:test:blank", "".join(f'[] <urn:x:p> <urn:x:d{at}> ; <urn:x:q> "e{at}" .\n' for at in range(1200)))
    store, terms, facts = EndpointStore(server.connection()), Dictionary(), {}
    for name in "pq":
        query = query_file(f"CONSTRUCT {{ ?s rel:{name} ?o }} {{ ?s :{name} ?o }}")
        facts[name] = dict(terms.decode_rows(read_facts(store, query, ["urn:test:blank"], terms)[name]))
    joined = {(drug, facts["q"][node]) for node, drug in facts["p"].items()}
    assert joined == {(f"<urn:x:d{at}>", f'"e{at}"') for at in range(1200)}


def test_only_the_named_graphs_are_read_and_shared_triples_come_once(server, either_way):
    for name, count in (("a", 600), ("b", 900), ("c", 1000)):
        server.load(f"urn:test:merge:{name}", edges(count))
    assert len(EndpointStore(server.connection()).select(EDGES, ["urn:test:merge:a", "urn:test:merge:b"]).rows) == 900


def test_an_iri_with_a_space_is_named(virtuoso):
    virtuoso.sql("DB.DBA.RDF_QUAD_URI('urn:test:space', 'urn:x:a b', 'urn:x:p', 'urn:x:o');\n")
    with pytest.raises(InputError, match="'urn:x:a b' as an IRI"):
        EndpointStore(virtuoso.connection()).select(EDGES, ["urn:test:space"])


def test_a_query_that_virtuoso_cannot_run_is_named(virtuoso, query_file):
    query = query_file("CONSTRUCT { ?s rel:r ?o } { ?s :p+ ?o }")
    with pytest.raises(EgolinkError, match=r"query\.rq: .* HTTP \d+: Virtuoso .*transitive"):
        read_facts(EndpointStore(virtuoso.connection()), query, ["urn:test:any"], Dictionary())


@pytest.fixture(scope="module")
def debian_like():
    """The row cap that Debian's package sets, and a short time limit."""
    with servers.virtuoso(row_cap=10_000, query_seconds=2) as server:
        server.load("urn:test:large", edges(12_000))
        yield server


@pytest.mark.parametrize("way", ["packed", "paged", "sorted"])
def test_each_way_passes_a_cap_of_10_000(debian_like, monkeypatch, way):
    if way != "packed":
        monkeypatch.setattr(paging, "PACK_ABOVE_ROWS", 1_000_000)
    if way == "sorted":
        monkeypatch.setattr(paging._Reading, "_paged", partialmethod(paging._Reading._read, in_order=True))
    triples = EndpointStore(debian_like.connection()).construct("CONSTRUCT WHERE { ?s ?p ?o }", ["urn:test:large"])
    assert {" ".join(triple) + " ." for triple in triples} == set(edges(12_000).splitlines())


def test_packs_are_paged_when_they_outnumber_the_cap(virtuoso, monkeypatch, caplog):
    caplog.set_level("DEBUG", "egolink")
    monkeypatch.setattr(paging, "_ROWS_PER_PACK", 5)
    virtuoso.load("urn:test:packs", edges(11_000))
    assert len(EndpointStore(virtuoso.connection()).select(EDGES, ["urn:test:packs"]).rows) == 11_000
    assert "packing failed" not in caplog.text


@pytest.mark.parametrize("suffix", ["", "?timeout=1000"], ids=["error", "partial result"])
def test_a_time_out_fails_the_read(debian_like, suffix):
    with pytest.raises(EgolinkError, match="MaxQueryExecutionTime"):
        EndpointStore(debian_like.connection(url=debian_like.url + suffix)).select(SLOW, ["urn:test:large"])


def test_a_read_outlasts_a_restart(debian_like, monkeypatch):
    store = EndpointStore(debian_like.connection())
    before = sorted_rows(store, EDGES, ["urn:test:large"])
    debian_like.kill()
    with monkeypatch.context() as patch:

        def start_while_waiting(_):
            patch.undo()
            debian_like.start()

        patch.setattr(transport.time, "sleep", start_while_waiting)
        assert sorted_rows(store, EDGES, ["urn:test:large"]) == before


def read_from_stand_in(answer, turtle):
    """`answer(store, query)` plays an endpoint with a fault, and pages hold ten rows."""
    store = ox.Store()
    store.load(turtle, ox.RdfFormat.TURTLE)
    with stand_in(
        lambda request: answer(store, request.query.replace(f"LIMIT {paging.PAGE_ROWS}", "LIMIT 10"))
    ) as site:
        return EndpointStore(Connection(url=site.url)).select(EDGES, ["default"]).rows


def growing(times):
    subjects = [f"<urn:x:new{number}>" for number in range(times)]

    def answer(store, query):
        if subjects and "OFFSET 10" in query:
            store.update(f"INSERT DATA {{ {subjects.pop()} <urn:x:p> <urn:x:o> }}")
        return results(store, query)

    return answer


def test_a_changing_count_is_retried_and_then_fails(no_waiting):
    assert len(read_from_stand_in(growing(2), edges(30))) == 32
    with pytest.raises(EgolinkError, match=r"kept changing while it was read \(30(, then \d+){3} rows\)"):
        read_from_stand_in(growing(99), edges(30))


def test_pages_that_overlap_are_read_again_in_order():
    def answer(store, query):
        return results(store, query if "ORDER BY" in query else query.replace("OFFSET 10", "OFFSET 9"))

    assert len(read_from_stand_in(answer, edges(30))) == 30


@pytest.mark.parametrize("offset", ["", "OFFSET 999"], ids=["ignores OFFSET", "stops early"])
def test_a_server_that_keeps_rows_back_fails_the_read(offset):
    with pytest.raises(EgolinkError, match="counted 30 rows and sent 10"):
        read_from_stand_in(lambda store, query: results(store, re.sub(r"OFFSET \d+", offset, query)), edges(30))


@pytest.mark.parametrize("fault", ["refuses", "cuts", "drops a row"])
def test_packs_that_fail_give_way_to_pages(monkeypatch, fault):
    monkeypatch.setattr(paging, "PACK_ABOVE_ROWS", 0)

    def answer(store, query):
        if "GROUP_CONCAT" not in query:
            return results(store, query)
        if fault == "refuses":
            return Answer(b"Too long", 500)
        tail = rb'\d\|"' if fault == "cuts" else rb'urn:x:s\d+\|urn:x:o\d\|"'
        return Answer(re.sub(tail, b'"', results(store, query).body))

    assert len(read_from_stand_in(answer, edges(30))) == 30


def test_blank_nodes_that_are_numbered_in_each_answer_are_never_confused(caplog):
    def answer(store, query):
        content = json.loads(results(store, query).body)
        for number, binding in enumerate(content["results"]["bindings"]):
            binding.get("s", {})["value"] = f"b{number}"
        return Answer(json.dumps(content).encode())

    assert "_:b0" not in dict(read_from_stand_in(answer, edges(5, "_:n{}")))
    assert "will not match" in caplog.text
    with pytest.raises(EgolinkError, match="Give these nodes IRIs"):
        read_from_stand_in(answer, edges(30, "_:n{}"))

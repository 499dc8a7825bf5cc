import json
import re
import shutil
import stat
from graphlib import TopologicalSorter

import pytest
import requests

from egolink.errors import EgolinkError
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import count_triples
from egolink.store.publishing import Publisher, check_writable
from egolink.store.settings import Connection
from tests.support.publications import read_as_documented, snapshot, sparql_wrapper
from tests.support.stack import Stack, read_services

SOURCE = "urn:egolink:source:treatments"
TRIPLE = ("<urn:test:a>", "<urn:test:b>", "<urn:test:c>")
IN_SOURCE_VOCABULARY = [
    "SELECT (COUNT(*) AS ?n) { ?ddi a ex:DDI }",
    "SELECT ?ddi ?drug { ?ddi ex:precipitant_drug ?drug ; ex:object_drug [] ; ex:effect [] ; ex:impact [] }",
    "SELECT ?treatment ?ddi ?response { ?treatment a ex:Treatment OPTIONAL { ?treatment ex:hasInteraction ?ddi } "
    "OPTIONAL { ?treatment ex:has_response ?response } }",
]


def source_answers(stack):
    """Over the default graph, which on Virtuoso takes in the publications too."""
    client = sparql_wrapper(stack.connection("reader"))
    client.setReturnFormat("json")
    for query in IN_SOURCE_VOCABULARY:
        client.setQuery(f"PREFIX ex: <http://example/#> {query}")
        yield sorted(json.dumps(row, sort_keys=True) for row in client.queryAndConvert()["results"]["bindings"])


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """`docker compose up`, as far as `deduce`."""
    stack = Stack(tmp_path_factory.mktemp("stack"), EGOLINK_EPOCHS="2", EGOLINK_PUBLISH_PREDICTIONS="true")
    stack.run("setup")
    with stack.serving("virtuoso"):
        stack.run("load")
        stack.answers_before_publishing = list(source_answers(stack))
        stack.run("deduce")
        yield stack


def test_the_services_start_in_the_order_that_they_run_in_here():
    needs = {name: service.get("depends_on", {}) for name, service in read_services({}).items()}
    assert list(TopologicalSorter(needs).static_order()) == ["setup", "virtuoso", "load", "deduce", "train", "serve"]


def test_the_demo_goes_through_every_service(stack):
    out = stack.volume("out") / "treatments"
    deduced = {tuple(line.split(",")) for line in (out / "deduced.csv").read_text().splitlines()[1:]}
    columns = ("treatment", "precipitant", "effect", "impact", "object")
    assert deduced
    assert {tuple(row[name] for name in columns) for row in read_as_documented(stack.connection("reader"))} == deduced

    assert "synthetic" in stack.run("train")
    assert (out / "report.html").is_file()
    reader = EndpointStore(stack.connection("reader"))
    deductions, predictions = (
        Publisher(reader, "treatments", kind).current() for kind in ("deductions", "predictions")
    )
    assert predictions.used == deductions.id
    assert list(source_answers(stack)) == stack.answers_before_publishing
    assert len(stack.answers_before_publishing[1]) > 10

    with stack.serving("serve"):
        assert f":{stack.ports['8000']}/" in stack.log("serve")
    logs = "".join(path.read_text() for path in [*stack.folder.glob("*.log"), out / "run.json"])
    assert not any(path.read_text() in logs for path in stack.folder.glob("volumes/*/*password"))


def test_a_second_start_keeps_the_passwords_and_the_store(stack):
    reader = EndpointStore(stack.connection("reader"))
    before = snapshot(reader), count_triples(reader, SOURCE), stack.connection("writer")
    for name in ("setup", "load", "deduce"):
        stack.run(name)
    assert (snapshot(reader), count_triples(reader, SOURCE), stack.connection("writer")) == before


def test_passwords_are_random_and_private(stack):
    files = list(stack.folder.glob("volumes/*/*password"))
    assert len({path.read_text() for path in files if len(path.read_text()) == 48}) == 4
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o640}


def test_nothing_answers_without_a_login(stack):
    assert requests.post(stack.url, data={"query": "ASK {}"}).status_code == 401
    for path in ("sparql", "sparql-graph-crud", "sparql-graph-crud-auth", "DAV/", "dba_password"):
        assert requests.get(stack.url.replace("sparql-auth", path)).status_code == 404
    with pytest.raises(EgolinkError, match="refused the login"):
        count_triples(EndpointStore(Connection(url=stack.url, user="dba", password="dba")), SOURCE)


@pytest.mark.parametrize(
    ("account", "graph"),
    [
        ("reader", SOURCE),
        ("reader", "urn:egolink:project:treatments:lock"),
        ("writer", SOURCE),
        ("writer", "urn:egolink:project:another:deductions"),
        ("loader", "urn:egolink:project:treatments:deductions"),
    ],
)
def test_an_account_cannot_write_beyond_its_graphs(stack, account, graph):
    with pytest.raises(EgolinkError, match="HTTP 500"):
        EndpointStore(stack.connection(account)).insert(graph, [TRIPLE])


def test_the_writer_has_every_graph_that_egolink_writes_but_cannot_read_the_source(stack):
    writer = EndpointStore(stack.connection("writer"))
    check_writable(writer, "treatments")
    assert count_triples(writer, SOURCE) == 0


def test_a_project_and_files_of_the_users_own_then_an_edit_after_a_crash(tmp_path):
    stack = Stack(tmp_path, EGOLINK_PROJECT="mine", EGOLINK_DATA="data/cohort.ttl")
    project = shutil.copytree(tmp_path / "queries/running_example", tmp_path / "queries/mine")
    (project / "example.ttl").rename(stack.volume("./data") / "cohort.ttl")

    def published():
        stack.run("load")
        stack.run("deduce")
        return Publisher(EndpointStore(stack.connection("reader")), "mine", "deductions").current()

    stack.run("setup")
    with stack.serving("virtuoso"):
        first = published()
    assert first.triples

    insert_file = project / "listing2_publish_deduced.rq"
    insert_file.write_text(insert_file.read_text().replace("INSERT {", "INSERT { <urn:a> <urn:b> <urn:c> .", 1))
    with stack.serving("virtuoso"):
        assert published().triples == first.triples + 1


def test_a_project_name_that_is_not_a_plain_folder_name_is_refused(tmp_path):
    stack = Stack(tmp_path, EGOLINK_PROJECT="queries/my project")
    assert stack.start("virtuoso").wait() == 2
    assert "Name a folder of queries/" in stack.log("virtuoso")


def test_the_authors_cohort_gives_their_deductions(tmp_path, shared_data):
    stack = Stack(tmp_path, EGOLINK_PROJECT="p4lucat", EGOLINK_DATA="data/G1.ttl")
    shutil.copy(shared_data / "lung_cancer/G1.ttl", stack.volume("./data"))
    stack.run("setup")
    with stack.serving("virtuoso"):
        stack.run("load")
        stack.run("deduce")
    found, expected = stack.volume("out") / "p4lucat/deduced.csv", shared_data / "lung_cancer/expected_deduced.csv"
    local_names = re.sub(r"http://[^,\n]*[/#]", "", found.read_text())
    assert sorted(local_names.splitlines()) == sorted(expected.read_text().splitlines())

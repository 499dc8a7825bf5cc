from pathlib import Path

import pytest

from egolink.demo import lung_cancer
from egolink.graph.dictionary import Dictionary
from egolink.pipeline.job import Job
from egolink.pipeline.record import Stopwatch
from egolink.pipeline.source import Source
from egolink.project.model import Project
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import read_graph
from egolink.store.layout import project_graphs
from egolink.store.lock import writer_lock
from tests.support.commands import VIRTUOSO_ACCOUNTS, edit, egolink
from tests.support.servers import PASSWORDS, Virtuoso, oxigraph_server, virtuoso

SOURCE = "urn:hospital:kg"
DATED = """
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
ex:t3 a ex:Treatment . ex:t4 a ex:Treatment .
ex:A ex:part_of ex:t3, ex:t4 . ex:B ex:part_of ex:t3, ex:t4 . ex:C ex:part_of ex:t3, ex:t4 .
[] a ex:Period ; ex:treatment ex:t3, ex:t4 ; ex:drug ex:A ; ex:stop "2024-01-31"^^xsd:date .
[] a ex:Period ; ex:treatment ex:t3 ; ex:drug ex:B ; ex:start "2024-02-01"^^xsd:date .
[] a ex:Period ; ex:treatment ex:t4 ; ex:drug ex:B ; ex:start "2024-01-31"^^xsd:date .
"""


class Site:
    """A server, and the command line pointed at it."""

    def __init__(self, server):
        self.server, self.store = server, EndpointStore(server.connection())
        self.env = VIRTUOSO_ACCOUNTS if isinstance(server, Virtuoso) else {}

    def __call__(self, *arguments, writable=True, graph=SOURCE, status=0):
        urls = ["--endpoint", self.server.url, *["--update-endpoint", self.server.update_url] * writable]
        source = [] if arguments[0] == "unpublish" else ["--graph", graph]
        return egolink(*arguments, *urls, *source, env=self.env, status=status)

    def published(self, project="treatments"):
        return {(graph, *triple) for graph in project_graphs(project) for triple in read_graph(self.store, graph)}

    def job(self, project, graph=SOURCE):
        return Job(project, project.options(), Source(self.store, (graph,), "the endpoint"), Stopwatch())


SERVERS = {
    "virtuoso-500": lambda: virtuoso(row_cap=500),
    "virtuoso-10000": lambda: virtuoso(row_cap=10_000),
    "oxigraph": oxigraph_server,
}
only_one_server = pytest.mark.parametrize("server", ["virtuoso-500"], indirect=True)
# These graphs are too small to meet either row cap.
each_kind_of_server = pytest.mark.parametrize("server", ["virtuoso-500", "oxigraph"], indirect=True)


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    with SERVERS[request.param]() as running:
        yield running


@pytest.fixture
def site(server):
    yield (site := Site(server))
    for graph in (*project_graphs("treatments"), *project_graphs("p4lucat")):
        site.store.update(f"DROP SILENT GRAPH <{graph}>")


def spelt(terms: Dictionary, rows):
    return set(terms.decode_rows(rows))


def assert_same_as_embedded(site, name, data):
    """The deductions, and the training graph both before and after they are published."""
    project = Project.load(name)
    local = Job.open(project, project.options(data=str(data)))
    local.publisher("deductions").publish(local.deduced_triples, local.provenance())
    expected = spelt(local.deduction.terms, local.enriched_triples)
    assert len(local.basic_triples) < len(expected)
    egolink("deduce", "-p", name, "--data", data, "--out", "embedded")

    for published in (False, True):
        site("deduce", "-p", name, writable=published)
        assert Path("out/deduced.csv").read_text() == Path("embedded/deduced.csv").read_text()
        remote = site.job(project)
        assert bool(remote.publisher("deductions").current()) == published
        assert spelt(remote.deduction.terms, remote.enriched_triples) == expected


@pytest.mark.parametrize("server", ["virtuoso-10000"], indirect=True)
def test_the_real_cohort_gives_the_same_as_embedded(site, shared_data):
    data = shared_data / "lung_cancer/G1.ttl"
    site("load", "--replace", "--data", data)
    assert_same_as_embedded(site, "p4lucat", data)


def test_a_generated_cohort_gives_the_same_as_embedded(site):
    Path("cohort.nt").write_text("".join(" ".join(triple) + " .\n" for triple in lung_cancer.generate(treatments=300)))
    site("load", "--replace", "--data", "cohort.nt")
    assert_same_as_embedded(site, "treatments", "cohort.nt")


@each_kind_of_server
def test_dates_keep_drugs_apart_in_rules_and_training_graph(site, chain):
    site.server.load(SOURCE, chain(DATED).read_text())
    assert_same_as_embedded(site, "treatments", chain(DATED))
    job = site.job(Project.load("treatments"))
    assert [row[0] for row in job.deduction.table("deduced")[1]] == ["http://example/#t1", "http://example/#t4"]
    having_ab = {s for s, _, o in spelt(job.deduction.terms, job.basic_triples) if o == "<http://example/#AB>"}
    assert having_ab == {"<http://example/#t1>", "<http://example/#t4>"}


@each_kind_of_server
def test_blank_node_ddis_and_literal_effects_work(site, chain):
    egolink("deduce", "--data", chain(), "--out", "embedded")
    text = chain().read_text().replace("ex:AB a", "[] a").replace("ex:BC a", "[] a")
    site.server.load(SOURCE, text.replace("ex:metabolism", '"Metabolism"').replace("ex:decrease", '"decrease"@en'))
    site("deduce")
    assert Path("out/deduced.csv").read_text() == Path("embedded/deduced.csv").read_text()


@only_one_server
def test_a_second_run_changes_nothing_and_a_lost_drug_withdraws_its_deduction(site, chain):
    site.server.load(SOURCE, chain().read_text())
    source = set(read_graph(site.store, SOURCE))
    assert "Published 6 triples" in site("deduce")
    first = site.published()
    assert "Nothing changed" in site("deduce")
    assert site.published() == first
    assert set(read_graph(site.store, SOURCE)) == source

    site.server.load(SOURCE, chain().read_text().replace("ex:B ex:part_of ex:t1 ;", "ex:B"))
    assert "Published 0 triples" in site("deduce")
    assert not any("urn:egolink:deduced:" in predicate for _, _, predicate, _ in site.published())
    site("unpublish")
    assert site.published() == set()


@only_one_server
def test_the_default_graph_does_not_pass_deductions_off_as_documented(site, chain):
    site.server.load(SOURCE, chain().read_text())
    site("deduce", graph="default")
    named, default = (site.job(Project.load("treatments"), graph) for graph in (SOURCE, "default"))
    for part in ("basic_triples", "enriched_triples"):
        assert spelt(default.deduction.terms, getattr(default, part)) == spelt(
            named.deduction.terms, getattr(named, part)
        )


@only_one_server
def test_proofs_are_published_on_request(site, chain):
    site.server.load(SOURCE, chain().read_text())
    site("deduce", "--publish-proofs")
    (text,) = [value for _, _, predicate, value in site.published() if predicate == "<urn:egolink:proof:text>"]
    assert "gentamicin decreases the excretion of sulfamethoxazole" in text


@only_one_server
def test_a_half_loaded_source_stops_publishing_until_confirmed(site, chain):
    site.store.update(f"DROP SILENT GRAPH <{SOURCE}>")
    site("load")
    site("deduce")
    whole = site.published()
    site.server.load(SOURCE, chain().read_text())
    assert "--confirm-drop" in site("deduce", status=1)
    assert site.published() == whole
    assert "Published 6 triples" in site("deduce", "--confirm-drop")


@only_one_server
def test_a_second_run_at_the_same_time_is_refused(site, chain):
    site.server.load(SOURCE, chain().read_text())
    with writer_lock(site.store, "treatments"):
        assert "nother run" in site("deduce", status=1)


@only_one_server
def test_a_wrong_graph_name_is_an_error(site):
    assert "Check the graph's name" in site("deduce", graph="urn:mistyped", status=2)


@only_one_server
def test_check_tells_an_administrator_what_works_and_no_secret_is_kept(site, chain):
    site.server.load(SOURCE, chain().read_text())
    report = site("check")
    assert all(topic in report for topic in ("login", "row cap", "writing", "listing5_ddi_facts.rq"))
    everything = report + site("deduce") + "".join(path.read_text() for path in Path("out").iterdir())
    assert PASSWORDS["reader"] not in everything
    assert PASSWORDS["writer"] not in everything


@only_one_server
def test_load_takes_its_endpoint_from_the_project_and_never_puts_the_demo_over_real_data(site, chain, project):
    keys = f'endpoint = "{site.server.url}"\nupdate_endpoint = "{site.server.update_url}"\ngraph = "{SOURCE}"\n'
    edit(project / "egolink.toml", "format_version = 1", keys + "format_version = 1")
    egolink("load", "-p", project, "--replace", "--data", chain(), env=site.env)
    loaded = set(read_graph(site.store, SOURCE))
    assert len(loaded) == 20
    assert "unchanged" in egolink("load", "-p", project, "--replace", env=site.env)
    assert set(read_graph(site.store, SOURCE)) == loaded

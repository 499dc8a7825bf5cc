import gzip
import stat
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.commands import edit, egolink, read_json, short_rows
from tests.support.servers import free_port

THE_DEDUCTION = {("t1", "A", "metabolism", "decrease", "C")}


@pytest.mark.parametrize("engine", ["duckdb", "pydatalog"])
def test_the_real_cohort_gives_the_expected_facts(shared_data, engine):
    egolink("deduce", "-p", "p4lucat", "--data", shared_data / "lung_cancer/G1.ttl", "--engine", engine)
    expected = short_rows(shared_data / "lung_cancer/expected_deduced.csv")
    assert len(expected) == 841
    assert short_rows("out/deduced.csv") == expected


def test_the_output_is_private_and_records_its_inputs(chain):
    egolink("deduce", "--data", chain())
    assert Path("out/deduced.csv").read_text().splitlines() == [
        "treatment,precipitant,effect,impact,object",
        ",".join(f"http://example/#{name}" for name in ("t1", "A", "metabolism", "decrease", "C")),
    ]
    assert short_rows("out/assessed.csv") == {("t1", "A", "metabolism", "decrease", "C", "new pair", "2")}
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [Path("out"), *Path("out").iterdir()])
    run = read_json("out/run.json")
    assert (run["format_version"], run["synthetic"], run["facts"]["deduced"]) == (1, False, 1)
    assert {"chain.ttl", "listing5_ddi_facts.rq", "paper.dl"} <= {n for group in run["hashes"].values() for n in group}


def test_what_would_pass_silently_is_reported(chain):
    output = egolink(
        "deduce",
        "--data",
        chain("""
        ex:D ex:part_of ex:t1 ; rdfs:label "aspirn" .
        ex:CA ex:precipitant_drug ex:C ; ex:object_drug ex:A ; ex:effect ex:absorption .
        ex:CB ex:precipitant_drug ex:C ; ex:object_drug ex:B ; ex:effect ex:qt_interval ; ex:impact ex:increase .
        """),
    )
    assert "left out: 1 (CA)" in output
    assert "start no chain: 1 (qt interval increase)" in output
    assert "catalogue: 1 (aspirn)" in output
    assert short_rows("out/deduced.csv") == THE_DEDUCTION


def test_an_empty_relation_names_its_query(chain, project):
    edit(project / "listing5_ddi_facts.rq", "ex:precipitant_drug", "ex:precipitant")
    assert "listing5_ddi_facts.rq gave no facts of precipitant" in egolink("deduce", "-p", project, "--data", chain())


def test_data_can_come_gzipped_from_a_url(chain, tmp_path):
    Path("chain.ttl.gz").write_bytes(gzip.compress(chain().read_bytes()))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        egolink("deduce", "--data", f"http://127.0.0.1:{server.server_port}/chain.ttl.gz?key=hush")
        server.shutdown()
    assert short_rows("out/deduced.csv") == THE_DEDUCTION
    assert "hush" not in Path("out/run.json").read_text()


def test_an_option_beats_a_variable_which_beats_the_project_file(chain, project):
    chain()
    edit(project / "egolink.toml", "format_version = 1", 'format_version = 1\nout = "toml"\ndata = "../chain.ttl"')
    egolink("deduce", "-p", project)
    egolink("deduce", env={"EGOLINK_PROJECT": str(project), "EGOLINK_OUT": "variable"})
    egolink("deduce", "-p", project, "--out", "option", env={"EGOLINK_OUT": "ignored"})
    for folder in (project / "toml", Path("variable"), Path("option")):
        assert short_rows(folder / "deduced.csv") == THE_DEDUCTION
    assert not Path("ignored").exists()


def test_load_without_an_endpoint_writes_one_rdf_file(chain):
    egolink("load", "--data", chain(), "--out", "converted")
    egolink("deduce", "--data", "converted/data.nt.gz")
    assert short_rows("out/deduced.csv") == THE_DEDUCTION


def refused(*arguments, status=2):
    output = egolink("deduce", *arguments, status=status)
    assert len(output.splitlines()) <= 3
    assert not Path("out").exists()
    return output


def test_invalid_turtle_is_refused_with_its_line(shared_data):
    assert "G2.ttl:13556" in refused("-p", "p4lucat", "--data", shared_data / "lung_cancer/G2.ttl")


def test_a_missing_file_is_refused():
    assert "nothing.ttl: no such file" in refused("--data", "nothing.ttl")


def test_an_unreachable_endpoint_is_named():
    url = f"http://127.0.0.1:{free_port()}/sparql"
    assert url in refused("--endpoint", url, "--graph", "urn:kg", status=1)


def test_a_ddi_with_two_effects_is_named(chain):
    message = refused("--data", chain("ex:AB ex:effect ex:absorption ."))
    assert "listing5_ddi_facts.rq: <http://example/#AB> has 2 values of effect" in message


def test_data_in_another_vocabulary_is_an_error():
    Path("other.ttl").write_text("<urn:a> <urn:b> <urn:c> .")
    assert "found no facts in other.ttl" in refused("--data", "other.ttl")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("treatment_drugs.rq", "?treatment a ex:Treatment .", "?treatment a .", "treatment_drugs.rq:8"),
        ("responses.rq", "SELECT ?subject", "SELECT", "responses.rq: a labels query must select ?subject"),
        ("paper.dl", "deduced(T, A, E, I, B) :-", "deduced(T, A, E, I, C) :-", "paper.dl:17"),
        ("treatment_drugs.rq", "rel:part_of", "rel:partof", "part_of"),
        ("listing6_publish_deduced.rq", "relation: deduced", "relation: deducd", "Did you mean deduced?"),
        ("egolink.toml", "[embedding]", "[embedding]\nepoch = 3", "egolink.toml: embedding.epoch: no such setting"),
        ("egolink.toml", "format_version = 1", "format_version = 2", "egolink.toml: format_version"),
        ("egolink.toml", "format_version = 1", 'format_version = 1\npassword = "x"', "from a variable or a file"),
        ("egolink.toml", "format_version = 1", "format_version = ", "egolink.toml: not valid TOML"),
    ],
)
def test_a_broken_project_file_is_refused_with_its_place(project, file, old, new, message):
    edit(project / file, old, new)
    assert message in refused("-p", project)


def test_a_failed_run_leaves_the_last_output_as_it_was(chain):
    egolink("deduce", "--data", chain())
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    egolink("run", "--data", chain("ex:t1 ex:has_response ex:effective, ex:low_effect ."), status=2)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_folder_of_the_users_own_loses_nothing(chain):
    Path(".gitignore").write_text("mine")
    Path("model").mkdir()
    Path("model/notes.txt").write_text("mine")
    assert "egolink did not write it" in egolink("run", "--data", chain(), "--out", ".", status=2)
    egolink("deduce", "--data", chain(), "--out", ".")
    assert Path(".gitignore").read_text() == Path("model/notes.txt").read_text() == "mine"


def test_the_demo_deduces_the_same_in_the_vocabulary_of_the_public_cohort():
    for name in ("treatments", "p4lucat"):
        egolink("deduce", "-p", name, "--out", name)
    assert short_rows("p4lucat/deduced.csv") == short_rows("treatments/deduced.csv") != set()

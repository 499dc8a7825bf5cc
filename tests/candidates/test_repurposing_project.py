import csv
import json

import pytest

from egolink.demo.repurposing import generate
from egolink.errors import InputError
from egolink.graph.terms import RDF_TYPE, local_name
from egolink.pipeline import explanation, stages
from egolink.project import folders
from egolink.project.model import Project
from tests.support.commands import edit, egolink, read_csv, read_json
from tests.support.servers import oxigraph_server


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folders.copy("repurposing", folder := tmp_path_factory.mktemp("quick") / "project")
    edit(folder / "egolink.toml", 'model = "GCN"', "epochs = 4\ndimensions = 8\nlongest_path = 3")
    return Project.load(folder)


@pytest.fixture(scope="module")
def studied(quick, tmp_path_factory):
    stages.study(quick, options := quick.options(out=tmp_path_factory.mktemp("out")))
    return options


def test_a_study_measures_three_networks_and_both_baselines(studied):
    rows, metrics = read_csv(studied.out / "study.csv"), read_json(studied.out / "metrics.json")
    for method in ("GCN", "GraphSAGE", "GAT", "GAT with paths", "Degree", "Path counts"):
        assert [row["fold"] for row in rows if row["model"] == method] == list("12345")
    assert metrics["hits_at_5"] > 0.9 > 0.2 > metrics["hits_at_5_degree_baseline"]
    page = (studied.out / "report.html").read_text()
    assert page.count("<svg") == 2
    assert "Synthetic data" in page


def test_explain_agrees_with_the_predictions(studied):
    best = read_csv(studied.out / "predictions.csv")[0]
    printed = egolink("explain", best["object_name"].upper(), "--limit", 1, "--json", "--out", studied.out)
    (told,), _ = json.JSONDecoder().raw_decode(printed)
    assert (told["subject"], told["rank"], told["known"]) == (best["subject"], 1, False)
    assert told["score"] == pytest.approx(float(best["score"]), abs=1e-3)


def test_explain_in_words(quick, studied):
    best = read_csv(studied.out / "predictions.csv")[0]
    (text,) = explanation.explain(quick, studied, [best["object_name"], best["subject_name"]]).texts
    assert text.startswith(f"Hypothesis: {best['subject_name']} treats {best['object_name']}\n")
    assert f"{best['subject_name']} binds gene" in text
    with pytest.raises(InputError, match=r'no compound or disease called "diseas 1". Close matches: disease 1'):
        explanation.explain(quick, studied, ["diseas 1"])


def test_tables_and_an_endpoint_give_the_same_predictions(quick, studied, tmp_path):
    triples = generate()[:0:-1]
    nodes = [(local_name(node), local_name(kind).title()) for node, name, kind in triples if name == RDF_TYPE]
    edges = [tuple(map(local_name, triple)) for triple in triples if "metaedge" in triple[1]]
    for name, rows in {"nodes": [("id", "kind"), *nodes], "edges": [("source", "metaedge", "target"), *edges]}.items():
        with (tmp_path / f"{name}.tsv").open("w", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(rows)

    def scored(folder):
        return [(row["subject"], row["object"], row["score"]) for row in read_csv(folder / "predictions.csv")]

    with oxigraph_server() as server:
        server.load("urn:kg", "".join(f"{' '.join(triple)} .\n" for triple in triples))
        tables = [f"{name}={tmp_path / name}.tsv" for name in ("nodes", "edges")]
        for source in ({"data": tables}, {"endpoint": server.url, "graph": "urn:kg"}):
            stages.predict(quick, quick.options(out=tmp_path / "out", **source), studied.out / "model")
            assert scored(tmp_path / "out") == scored(studied.out)


def test_an_option_of_other_tasks_is_refused(quick, tmp_path):
    with pytest.raises(InputError, match="--sampler does not apply"):
        stages.run(quick, quick.options(out=tmp_path / "out", sampler="uniform"))


@pytest.mark.parametrize("some", ["", 'FILTER (STRENDS(STR(?c), "7"))'])
def test_rules_that_read_the_links_are_refused(tmp_path, some):
    folders.copy("repurposing", folder := tmp_path / "project")
    edit(folder / "egolink.toml", "[target]", '[rules]\nfile = "echo.dl"\n[target]')
    (folder / "echo.dl").write_text("deduced(D, C) :- treats(C, D).\n")
    (folder / "treats.rq").write_text(
        f"#+ role: facts\n#+ relation: treats\nSELECT ?c ?d WHERE {{ ?c <http://example/metaedge/CtD> ?d {some} }}\n"
    )
    (folder / "publish.rq").write_text(
        "#+ role: insert\n#+ relation: deduced\n"
        "INSERT { ?d <http://example/metaedge/echo> ?c } WHERE { VALUES (?d ?c) { } }\n"
    )
    project = Project.load(folder)
    with pytest.raises(InputError, match="The rules read treats"):
        stages.run(project, project.options(out=tmp_path / "out"))

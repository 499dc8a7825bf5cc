import shutil
from pathlib import Path

import pytest

from egolink.demo import lung_cancer
from egolink.store.endpoint import EndpointStore
from egolink.store.publishing import Publisher
from tests.support.commands import edit, egolink, read_csv, read_json, short_rows
from tests.support.servers import oxigraph_server


def as_text(triples):
    return "".join(" ".join(triple) + " .\n" for triple in triples)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The output folder of a run with no arguments, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder / "out", egolink("run", cwd=folder, fresh=True)


def test_the_demo_writes_the_whole_contract_and_says_that_it_is_synthetic(demo):
    out, summary = demo
    metrics = read_json(out / "metrics.json")
    assert (metrics["verdict"], metrics["deduction_helps"]) == ("better_than_chance", True)
    assert 0.7 < metrics["auc"] < 0.9
    predictions = read_csv(out / "predictions.csv")
    assert list(predictions[0])[:4] == ["subject", "prediction", "p_effective", "p_low_effect"]
    assert len(predictions) == metrics["unlabelled"] + metrics["left_out"]
    assert "out/report.html" in summary
    assert "synthetic" in summary
    assert metrics["synthetic"] is read_json(out / "run.json")["synthetic"] is True
    for name in ("deduced.csv", "predictions.csv", "reasons.csv", "report.html"):
        assert "synthetic" in (out / name).read_text().lower()


def test_a_saved_model_gives_the_predictions_of_its_run(demo):
    egolink("predict", "--saved-model", demo[0] / "model")
    assert read_csv("out/predictions.csv") == read_csv(demo[0] / "predictions.csv")


def test_a_saved_model_scores_a_new_treatment_but_not_without_the_catalogue(demo):
    shutil.copytree(demo[0], "out")
    triples = lung_cancer.generate()
    Path("catalogue.nt").write_text(as_text(t for t in triples if not any("synthetic" in term for term in t)))
    Path("new.csv").write_text("treatment,drugs\nnew,Crizotinib; clarithromycin; fentanyl\n")
    assert "no catalogue" in egolink("predict", "--data", "new.csv", status=2)
    assert "trained on synthetic data" in egolink("predict", "--data", "new.csv", "--data", "catalogue.nt")
    (row,) = read_csv("out/predictions.csv")
    assert row["subject"].endswith("/new")
    assert float(row["p_effective"]) + float(row["p_low_effect"]) == pytest.approx(1)


def test_a_saved_model_refuses_other_rules(demo, project):
    edit(project / "egolink.toml", 'file = "paper.dl"', 'file = "directions.dl"')
    assert "rules have changed" in egolink("predict", "-p", project, "--saved-model", demo[0] / "model", status=2)


def test_the_running_example_deduces_four_edges_and_scores_t2_unvalidated():
    egolink("run", "-p", "running_example")
    assert short_rows("out/deduced.csv") == {("D1", "D4"), ("D3", "D4"), ("D5", "D2"), ("D5", "D4")}
    (row,) = read_csv("out/predictions.csv")
    assert (row["subject"], row["prediction"]) == ("http://example/#T2", "low_effect")
    assert "unvalidated" in row["status"]


def test_with_no_labels_the_deductions_are_still_delivered(chain):
    assert "no model" in egolink("run", "--data", chain())
    assert len(read_csv("out/deduced.csv")) == 1
    assert read_json("out/metrics.json")["verdict"] == "no_evidence"


def test_the_real_cohort_is_near_chance(shared_data):
    egolink("run", "-p", "p4lucat", "--data", shared_data / "lung_cancer/G1.ttl")
    assert 0.4 < read_json("out/metrics.json")["auc"] < 0.62


def test_a_query_that_lets_the_answer_in_stops_the_run(shared_data):
    egolink("init", "leaky", "-p", "p4lucat")
    edit(
        Path("leaky/training_graph.rq"),
        "  } UNION {\n    ?subject a ex:Protein",
        "  } UNION {\n ?subject ex:no_belong_to ?object BIND (ex:no_belong_to AS ?predicate) } UNION {\n"
        "?subject a ex:Protein",
    )
    assert "no_belong_to" in egolink("run", "-p", "leaky", "--data", shared_data / "lung_cancer/G1.ttl", status=2)
    assert not Path("out/metrics.json").exists()


def test_predictions_are_published_on_request_and_withdrawn_without_evidence():
    triples = lung_cancer.generate(treatments=400)
    with oxigraph_server() as server:
        published = Publisher(EndpointStore(server.connection()), "treatments", "predictions")
        endpoint = ["--endpoint", server.url, "--update-endpoint", server.update_url, "--graph", "urn:kg"]
        server.load("urn:kg", as_text(triples))
        egolink("run", *endpoint, "--publish-predictions")
        deductions = Publisher(EndpointStore(server.connection()), "treatments", "deductions").current()
        assert published.current().used == deductions.id

        server.load("urn:kg", as_text(triple for triple in triples if "has_response" not in triple[1]))
        assert "withdrawn" in egolink("train", *endpoint)
        assert published.current() is None

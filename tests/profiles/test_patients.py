import numpy as np
import pytest

from egolink.demo.patients import draw, generate
from egolink.errors import InputError
from egolink.graph.tables.matrix import to_matrix
from egolink.graph.terms import literal
from egolink.pipeline import stages
from egolink.project.model import Project
from egolink.store.endpoint import EndpointStore
from tests.support.commands import read_csv, read_json
from tests.support.servers import PASSWORDS, virtuoso

QUICK = """format_version = 1
inherit = "patients"
[profiles]
classifiers = ["svm"]
repeats = 1
folds = 3
permutations = 20
study_tails = [0.1]
[embedding]
dimensions = 16
"""


def quick_project(folder):
    (folder / "quick").mkdir()
    (folder / "quick" / "egolink.toml").write_text(QUICK)
    return folder / "quick"


def run(project_folder, out, command=stages.run, **options):
    project = Project.load(project_folder)
    command(project, project.options(out=out, **options))
    return read_json(out / "metrics.json")


def tables(folder, labels, *, values=None, prefix="g"):
    sample = draw(1, len(labels))
    values = sample.values if values is None else values
    rows = [["sample", "label", *(f"{prefix}{at}" for at in range(values.shape[1]))]]
    rows += [[f"s{at:03}", label, *map(str, row)] for at, (label, row) in enumerate(zip(labels, values, strict=True))]
    (folder / "m.tsv").write_text("\n".join(map("\t".join, rows)))
    (folder / "n.tsv").write_text("\n".join(f"g{head}\tg{tail}" for head, tail in sample.edges[::4]))
    return [f"measurements={folder / 'm.tsv'}", f"network={folder / 'n.tsv'}"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return quick_project(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def demo(project, tmp_path_factory):
    run(project, out := tmp_path_factory.mktemp("demo") / "out")
    return out


def test_worker_processes_give_what_one_process_gives(tmp_path, monkeypatch):
    settings = quick_project(tmp_path) / "egolink.toml"
    settings.write_text(QUICK.replace("repeats = 1", "repeats = 2"))
    data, metrics = tables(tmp_path, ["control", "ill"] * 20), []
    for cores in (1, 2):
        monkeypatch.setattr("egolink.evaluate.profiles.validation.cpu_count", lambda cores=cores: cores)
        metrics.append(run(settings.parent, tmp_path / f"out{cores}", data=data))
    assert metrics[0] == pytest.approx(metrics[1], abs=0.01)


def test_the_true_network_beats_the_shuffled_one(demo):
    metrics = read_json(demo / "metrics.json")
    assert (metrics["verdict"], metrics["control_class"]) == ("better_than_chance", "control")
    assert metrics["network_helps"]
    assert metrics["auc"] > max(metrics["auc_shuffled"], metrics["auc_raw"]) + 0.1
    assert 0.45 < metrics["auc_permuted"] < 0.55
    assert metrics["aupr_svm"] > metrics["aupr_raw_svm"]


def test_the_files_cover_every_sample_and_the_report_names_none(demo):
    assert len(read_csv(demo / "vectors.csv")) == len(read_csv(demo / "subgroups.csv")) == 130
    assert [row["reason"] for row in read_csv(demo / "unlinked.csv")] == ["not in the network"] * 5
    predicted = np.array([row["prediction"] == "disease" for row in read_csv(demo / "predictions.csv")])
    assert (predicted == draw().ill[:10]).mean() >= 0.8
    report = (demo / "report.html").read_text()
    assert "The network helped" in report
    assert "S001" not in report


def test_a_saved_model_scores_plain_rows_from_an_endpoint_alike(demo, tmp_path, monkeypatch):
    project = quick_project(tmp_path)
    (project / "measurements.rq").write_text(
        "#+ role: facts\n#+ relation: measured\nSELECT ?sample ?gene ?value WHERE { ?sample ?gene ?value }"
    )
    packed = [(sample, value) for sample, name, value in generate() if name.endswith("#measurements>")]
    samples, genes, values = to_matrix(packed[:3], "demo")
    triples = [(samples[row], genes[column], literal(str(x))) for (row, column), x in np.ndenumerate(values)]
    monkeypatch.setenv("EGOLINK_PASSWORD", PASSWORDS["reader"])
    with virtuoso() as server:
        EndpointStore(server.connection()).insert("urn:g", [*triples, ("<urn:sparse>", genes[0], literal("99"))])
        loaded = Project.load(project)
        options = loaded.options(out=tmp_path / "out", endpoint=server.connection().url, graph=["urn:g"], user="reader")
        stages.predict(loaded, options, demo / "model")
    *scored, sparse = read_csv(tmp_path / "out" / "predictions.csv")
    assert scored == read_csv(demo / "predictions.csv")[:3]
    assert (sparse["prediction"], sparse["status"]) == ("", "no_facts synthetic")


def test_noise_gives_no_evidence_and_an_unnamed_control_is_reported(project, tmp_path, caplog):
    values = np.random.default_rng(0).normal(size=(45, 80))
    values[-1] = np.nan
    metrics = run(project, tmp_path / "out", data=tables(tmp_path, ["A", "B", "C"] * 15, values=values), epochs=1)
    assert (metrics["verdict"], metrics["control_class"], metrics["labelled"]) == ("no_evidence", None, 44)
    assert read_csv(tmp_path / "out" / "unlinked.csv")[-1]["entity"].endswith("/s044")
    assert "No class (a, b, c) is named as a control" in caplog.text


def test_copies_of_a_sample_do_not_test_each_other(project, tmp_path):
    values = np.tile(np.random.default_rng(0).normal(size=(30, 200)), (3, 1))
    metrics = run(project, tmp_path / "out", data=tables(tmp_path, ["A", "B"] * 45, values=values), epochs=1)
    assert metrics["verdict"] == "no_evidence"
    assert metrics["auc_raw"] < 0.75


def test_without_labels_there_are_vectors_and_no_model(project, tmp_path):
    metrics = run(project, tmp_path / "out", data=tables(tmp_path, [""] * 12), epochs=1)
    assert (metrics["verdict"], metrics["auc"]) == ("no_evidence", None)
    assert len(read_csv(tmp_path / "out" / "vectors.csv")) == 12


def test_names_that_differ_between_the_tables_are_refused(project, tmp_path):
    with pytest.raises(InputError, match=r"No measured gene is in the network.*'ENSG0'.*'g0'"):
        run(project, tmp_path / "out", data=tables(tmp_path, ["control", "case"] * 3, prefix="ENSG"))


def test_the_study_fits_samples_and_network_together(project, tmp_path):
    labels = np.arange(40) % 2
    values = np.random.default_rng(0).normal(size=(40, 80)) + 3 * labels[:, None] * (np.arange(80) < 30)
    data = tables(tmp_path, np.where(labels, "case", "Healthy"), values=values)
    run(project, tmp_path / "out", stages.study, data=data, model=["RotatE", "HolE"], epochs=5)
    cells = read_csv(tmp_path / "out" / "study.csv")
    assert [cell["model"] for cell in cells] == ["HolE", "RotatE"]
    assert all(float(cell[key]) > 0.8 for cell in cells for key in ("auc_joint", "auc_fixed"))

import csv
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from egolink.errors import InputError
from egolink.evaluate.study_graphs import gains
from egolink.pipeline import stages
from egolink.pipeline.job import Job
from egolink.pipeline.learning import basic_and_enriched, read_examples
from egolink.pipeline.studying import study_trainings, verdict_training
from egolink.project.model import Project
from tests.support.browser import PHONE, chromium, watched_page
from tests.support.reports import CHAIN, cohort, run_stage, treatment, words

GRAPHS = ["basic", "deduced", "random", "directions.dl"]


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    options = {"model": ["um", "TransE", "UM"], "sampler": "bernoulli", "compare_rules": Path("directions.dl")}
    summary = run_stage(stages.study, folder, cohort(), **options)
    assert summary[-1] == f"Report: {folder / 'out' / 'report.html'}"
    return folder / "out"


def test_one_row_a_fit(out):
    rows = table(out / "study.csv")
    assert list(rows[0]) == ["graph", "model", "sampler", "fold", "precision", "recall", "f1", "auc", "aupr"]
    assert [tuple(row.values())[:4] for row in rows] == list(product(GRAPHS, ["UM", "TransE"], ["bernoulli"], "01234"))


def test_summary_is_the_mean_over_folds(out):
    rows = table(out / "study.csv")
    for line in table(out / "study_summary.csv"):
        own = [float(row[line["metric"]]) for row in rows if list(row.values())[:3] == list(line.values())[:3]]
        assert float(line["mean"]) == pytest.approx(np.mean(own), abs=1e-5)
        assert float(line["low"]) < float(line["mean"]) < float(line["high"])


def test_random_graph_is_as_large_as_the_deduced(out):
    triples = {row["graph"]: int(row["triples"]) for row in table(out / "study_graphs.csv")}
    assert triples["basic"] < triples["deduced"] == triples["random"]


def test_rules_that_deduce_the_same_give_the_same_results(out):
    """All of this cohort's chains raise exposure, and there the two rule files agree."""
    rows = table(out / "study.csv")
    results = {graph: [list(row.values())[1:] for row in rows if row["graph"] == graph] for graph in GRAPHS}
    assert results["directions.dl"] == results["deduced"] != results["basic"]


def test_verdict_is_that_of_an_ordinary_run(out, tmp_path):
    run_stage(stages.train, tmp_path, cohort())
    assert json.loads((out / "metrics.json").read_text()) == json.loads((tmp_path / "out/metrics.json").read_text())


def test_every_figure_is_in_the_report_and_ready_for_print(out):
    page = (out / "report.html").read_text()
    names = re.findall(r'id="figure-(\w+)"', page)
    assert {"outcomes", "members", "facts", "gains", "scores", "similarity", "f1_by_model", "auc"} <= set(names)
    files = sorted(path.name for path in (out / "figures").glob("[!.]*"))
    assert files == sorted(f"{name}.{suffix}" for name in names for suffix in ("pdf", "png"))
    assert "secret" not in page.lower()


def test_report_fits_a_phone(out):
    with chromium() as browser, watched_page(browser, PHONE) as (page, requests, errors):
        page.goto((out / "report.html").as_uri())
        page.locator("summary").click()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert (len(requests), errors) == (1, [])


def test_held_out_outcomes_do_not_reach_training(tmp_path):
    """Each treatment has a drug of its own, so only a leak could rank it; trained long enough to memorise."""
    project = tmp_path / "project"
    project.mkdir()
    (project / "egolink.toml").write_text('inherit = "treatments"\n[embedding]\nlearning_rate = 0.2\n')
    alone = [treatment(at, [f"own{at}"], ("effective", "low_effect")[at % 2]) for at in range(200)]
    run_stage(stages.study, tmp_path, alone, project, model="TransE", sampler="uniform", epochs=30)
    rows = table(tmp_path / "out/study.csv")
    assert {row["graph"] for row in rows} == {"basic"}
    assert np.mean([float(row["auc"]) for row in rows]) == pytest.approx(0.5, abs=0.12)


def test_too_few_labels(tmp_path):
    summary = run_stage(stages.study, tmp_path, [treatment(1, CHAIN, "effective"), treatment(2, CHAIN, "low_effect")])
    assert "none was run" in summary[-2]
    assert table(tmp_path / "out/study.csv") == []
    assert len(table(tmp_path / "out/deduced.csv")) == 2
    assert "too few known outcomes" in words((tmp_path / "out/report.html").read_text())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"compare_rules": Path("missing.dl")}, "directions.dl"), ({"model": "TransHH"}, "Did you mean TransH")],
)
def test_bad_options_stop_before_training(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        run_stage(stages.study, tmp_path, cohort(), **options)
    assert not list((tmp_path / "out").glob("[!.]*"))


def test_default_grid_and_epochs():
    project = Project.load("running_example")
    job = Job.open(project, project.options(epochs=500))
    assert [training.epochs for training in study_trainings(job)] == [500] * 22
    assert verdict_training(job) == project.settings.embedding


def test_share_of_the_real_cohort_that_gains_deductions(shared_data):
    project = Project.load("p4lucat")
    job = Job.open(project, project.options(data=str(shared_data / "lung_cancer/G1.ttl")))
    examples = read_examples(job)
    gained = gains(*basic_and_enriched(job), examples.subjects)
    shares = {name: f"{gained[examples.labels == at].mean():.1%}" for at, name in enumerate(examples.classes)}
    assert shares == {"effective": "25.5%", "low_effect": "30.8%"}

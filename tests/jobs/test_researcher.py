"""A researcher brings a domain with no drugs in it and writes no Python, from docs/research.md alone."""

import re
import shutil

import pytest

from tests.support.commands import edit, egolink, read_csv, read_json
from tests.support.pages import DOCS, follow
from tests.support.reports import words

WITHOUT_RULES, WITH_RULES, LINK = "Predict without rules", "Add a rule", "Use the paper's link predictor"


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    """A copy of the reader's folder as each section of the page leaves it."""
    folder = tmp_path_factory.mktemp("researcher")
    shutil.copytree(DOCS / "examples", folder / "docs/examples")
    return {
        title: shutil.copytree(folder, tmp_path_factory.mktemp("section"), dirs_exist_ok=True)
        for title in follow("research.md", folder)
    }


def report(out):
    return words((out / "report.html").read_text(encoding="utf-8"))


def test_spreadsheets_give_predictions_without_rules(after):
    out = after[WITHOUT_RULES] / "out"
    metrics = read_json(out / "metrics.json")
    assert [metrics[key] for key in ("labelled", "unlabelled", "left_out", "groups")] == [225, 10, 5, 77]
    assert "auc_basic" not in metrics
    assert list(read_csv(out / "predictions.csv")[0]) == ["subject", "prediction", "p_clear", "p_green", "status"]


def test_the_rule_finds_the_planted_effect_and_the_report_speaks_of_ponds(after):
    out = after[WITH_RULES] / "out"
    metrics = read_json(out / "metrics.json")
    assert metrics["deduction_helps"]
    assert metrics["auc_basic"] < metrics["auc"] < 0.82
    assert "may shelter" in report(out)
    assert "may shelter" in (out / "reasons.csv").read_text()
    assert re.findall(r"drug|treatment|patient|\bP\d+\b", report(out)) == []


def test_the_link_predictor_uses_the_chosen_model_and_sampler(after):
    out = after[LINK] / "out/link"
    metrics = read_json(out / "metrics.json")
    assert (metrics["predictor"], metrics["validated"]) == ("link", True)
    assert "auc_random" in metrics
    assert "A RotatE embedding" in report(out)
    command = ["run", "-p", "ponds", "--data", "docs/examples/ponds", "--model", "RotatE", "--epochs", 10]
    egolink(*command, "--sampler", "uniform", "--out", "uniform", cwd=after[LINK])
    assert read_csv(after[LINK] / "uniform/predictions.csv") != read_csv(out / "predictions.csv")


def test_the_class_as_head_and_deductions_that_the_model_cannot_read(after, tmp_path):
    project = shutil.copytree(after[LINK] / "ponds", tmp_path / "ponds")
    (project / "publish.rq").unlink()
    edit(project / "tables.toml", "?pond ex:water ?water", "?water ex:water ?pond")
    edit(project / "labels.rq", "?subject ex:water ?value", "?value ex:water ?subject")
    edit(project / "egolink.toml", "[target]", '[target]\nside = "head"')
    egolink("run", "-p", project, "--data", DOCS / "examples/ponds", "--epochs", 5, cwd=tmp_path)
    assert {row["prediction"] for row in read_csv(tmp_path / "out/predictions.csv")} <= {"clear", "green"}
    assert read_json(tmp_path / "out/metrics.json")["labelled"] == 225
    assert "The model reads none of their deductions" in report(tmp_path / "out")

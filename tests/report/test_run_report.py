import json
import shutil

import pytest

from egolink.pipeline import stages
from egolink.project import folders
from egolink.project.model import Project
from tests.support.browser import DESKTOP, PHONE, chromium, watched_page
from tests.support.reports import CHAIN, cohort, report_of, run_stage, treatment, words

HOSTILE = "<img src=x onerror=alert(1)> $\\bad$ {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def signal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signal")
    names = [f"d:beta rdfs:label {json.dumps(HOSTILE)} ."]
    summary = run_stage(stages.run, folder, cohort() + names)
    return folder / "out", summary


def headlines(page):
    return [words(part.split("</h2>")[0]) for part in page.split("<h2>")[1:]]


def test_verdict_leads_and_agrees_with_the_metrics(signal):
    out, summary = signal
    page, metrics = (out / "report.html").read_text(), json.loads((out / "metrics.json").read_text())
    assert summary[-1] == f"Report: {out / 'report.html'}"
    assert headlines(page)[0] == "The model predicts better than chance"
    assert (headlines(page)[1] == "The rules helped") == metrics["deduction_helps"]
    assert f"AUC {metrics['auc']:.2f}, 95% interval {metrics['auc_low']:.2f}" in words(page)
    assert page.count("<svg") == 3
    assert "Synthetic" not in page


def test_deductions_are_hypotheses_with_proofs(signal):
    text = words((signal[0] / "report.html").read_text())
    assert "hypothesis alpha may decrease the metabolism of gamma" in text
    assert f"by rule (4) from: documented alpha decreases the metabolism of {HOSTILE}" in text


def test_nobody_is_named(signal):
    assert "secret" not in (signal[0] / "report.html").read_text().lower()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_opens_offline_and_fits_the_screen(signal, viewport):
    url = (signal[0] / "report.html").as_uri()
    with chromium() as browser, watched_page(browser, viewport) as (page, requests, errors):
        page.goto(url)
        assert (requests, errors) == ([url], [])
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        assert page.locator("img, script").count() == 0
        assert all(figure.bounding_box()["height"] > 150 for figure in page.locator("figure svg").all())


def test_no_evidence_leads(tmp_path):
    """Each patient took one regimen twice, with both outcomes, so there is nothing to find."""
    twins = [treatment(at, CHAIN[at // 2 % 2 :], ("effective", "low_effect")[at % 2], at // 2) for at in range(80)]
    page = report_of(tmp_path, twins)
    assert headlines(page)[:2] == [
        "No evidence that the model predicts better than chance",
        "No evidence that the rules helped",
    ]
    assert "Do not rely on its predictions" in page


def test_too_few_labels_still_show_the_deductions(tmp_path):
    responses = ["effective", "effective", "low_effect", *[None] * 8]
    text = words(report_of(tmp_path, [treatment(at, CHAIN, response) for at, response in enumerate(responses)]))
    assert "too few known outcomes" in text
    assert "alpha may decrease the metabolism of gamma" in text
    assert "About 10 treatments. effective fewer than 5 low effect fewer than 5 no outcome recorded about 10" in text


def test_a_noisy_copy_of_the_outcome_is_pointed_out_beside_the_verdict(tmp_path, caplog):
    treatments = [
        treatment(at, ["alpha", "rescue" if at % 2 ^ (at % 15 == 0) else "beta"], ["effective", "low_effect"][at % 2])
        for at in range(90)
    ]
    assert headlines(report_of(tmp_path, treatments))[1] == "The model may be reading the outcome back"
    assert "Possible leak: the relation part_of" in caplog.text
    assert json.loads((tmp_path / "out/metrics.json").read_text())["possible_leaks"] > 0


def test_a_model_with_too_few_mistakes_to_hide_gets_no_misleading_curve(tmp_path):
    drugs = {"low_effect": CHAIN, "effective": ["alpha", "delta"]}
    treatments = [
        treatment(f"{response}{at}", [*drugs[other if at < 3 else response], f"filler{at % 20}"], response)
        for response, other in (("low_effect", "effective"), ("effective", "low_effect"))
        for at in range(50)
    ]
    page = report_of(tmp_path, treatments)
    assert json.loads((tmp_path / "out/metrics.json").read_text())["auc"] > 0.85
    assert "(ROC)" not in page


@pytest.mark.parametrize("predictor", ["ego", "link"])
def test_either_predictor_can_read_rdf2vec(tmp_path, predictor):
    walks = "[embedding]\nwalks = { count = 4, depth = 2, negatives = 2 }"
    (tmp_path / "egolink.toml").write_text(f'inherit = "treatments"\n[predictor]\nname = "{predictor}"\n{walks}')
    run_stage(stages.run, tmp_path, cohort(60), tmp_path, model=["RDF2Vec"])
    assert "RDF2Vec" in (tmp_path / "out/report.html").read_text()
    assert json.loads((tmp_path / "out/metrics.json").read_text())["validated"]


def test_no_labels(tmp_path):
    text = words(report_of(tmp_path, [treatment(at, ["alpha", "beta"]) for at in range(6)]))
    assert "No treatment has a known outcome" in text
    assert "The rules deduced nothing" in text


def test_four_classes_and_a_rare_fifth(tmp_path):
    rare = [treatment(900 + at, CHAIN, "unheard_of") for at in range(2)]
    page = report_of(tmp_path, cohort(240, classes=("complete", "partial", "stable", "progressive")) + rare)
    roc = words(page.split('id="figure-roc"')[1].split("</figure>")[0])
    assert all(name in roc for name in ("complete", "partial", "stable", "progressive"))
    assert "unheard of" not in roc
    assert "About 240 treatments" in words(page)
    assert "unheard of fewer than 5" in words(page)


def test_another_domain_without_rules(tmp_path):
    project = tmp_path / "plain"
    project.mkdir()
    for name in ("treatment_drugs.rq", "training_graph.rq", "responses.rq"):
        shutil.copy(folders.SHIPPED / "treatments" / name, project)
    (project / "egolink.toml").write_text(
        'format_version = 1\ntitle = "Plain"\n[target]\nproperty = "http://example/#has_response"\nentity = "colony"\n'
    )
    text = words(report_of(tmp_path, cohort(), project)).lower()
    assert "160 colonies" in text
    assert not any(word in text for word in ("rules", "drug", "treatment"))


def test_synthetic_data_has_a_banner(tmp_path):
    page = report_of(tmp_path, ["<urn:egolink:dataset> <urn:egolink:synthetic> true .", treatment(1, CHAIN)])
    assert words(page.split("<body>")[1]).startswith("Synthetic data.")


def test_running_example(tmp_path):
    project = Project.load("running_example")
    stages.run(project, project.options(out=tmp_path, epochs=2))
    text = words((tmp_path / "report.html").read_text())
    assert "None holds for enough treatments to be shown" in text
    assert "T1" not in text

import json
from pathlib import Path

import pytest

from egolink.project.folders import SHIPPED
from egolink.project.model import Project
from tests.support.commands import edit, egolink, short_rows


@pytest.mark.parametrize("name", sorted(path.parent.name for path in SHIPPED.glob("*/egolink.toml")))
def test_a_copy_of_each_shipped_project_passes_its_check(name):
    egolink("init", "copy", "-p", name)
    assert "inherit =" not in Path("copy/egolink.toml").read_text()
    assert "FAIL" not in egolink("check", "-p", "copy")


def test_init_overwrites_nothing(project):
    assert "not an empty folder" in egolink("init", project, status=2)


def test_an_edited_query_changes_the_result_and_a_dry_run_shows_how(project, chain):
    egolink("deduce", "-p", project, "--data", chain())
    edit(project / "listing3_raises_toxicity.rq", "(ex:excretion           ex:decrease)", "")
    preview = egolink("deduce", "--dry-run", "-p", project, "--data", chain())
    assert "- t1, gentamicin, metabolism, decrease, omeprazole" in preview
    assert "withdraw 1" in preview
    assert len(short_rows("out/deduced.csv")) == 1
    egolink("deduce", "-p", project, "--data", chain())
    assert short_rows("out/deduced.csv") == set()


def test_a_failing_case_shows_the_difference(project):
    edit(project / "cases/chain.csv", "t1,", "t2,")
    output = egolink("check", "-p", project, status=2)
    assert "expected but not deduced: t2, A, metabolism, decrease, C" in output
    assert "deduced but not expected: t1, A, metabolism, decrease, C" in output


def test_check_finds_a_shape_that_virtuoso_answers_wrongly(project):
    edit(
        project / "listing5_ddi_facts.rq",
        "FILTER EXISTS { ?object ex:part_of ?other_treatment }",
        "{ SELECT DISTINCT ?object WHERE { ?object ex:part_of ?other_treatment } }",
    )
    assert "listing5_ddi_facts.rq:12" in egolink("check", "-p", project, status=2)


def test_check_points_out_a_misspelt_relation(project):
    edit(project / "egolink.toml", "[relations.uncatalogued_drug]", "[relations.uncataloged_drug]")
    assert "Did you mean uncatalogued_drug?" in egolink("check", "-p", project)


def test_check_finds_what_would_stop_the_service(project):
    edit(project / "egolink.toml", 'marks = "assessed"', 'marks = "judged"')
    assert "service.marks: no query or rule builds the relation judged" in egolink("check", "-p", project, status=2)


def test_explain_proves_a_fact_of_the_last_run(chain):
    egolink("deduce", "--data", chain())
    assert egolink("explain", "t1", "Omeprazole").splitlines()[:3] == [
        "Hypothesis, in treatment t1: gentamicin may decrease the metabolism of omeprazole    rule (4)",
        "├─ documented: gentamicin decreases the excretion of sulfamethoxazole",
        "└─ documented: sulfamethoxazole decreases the metabolism of omeprazole",
    ]
    (proof,), _ = json.JSONDecoder().raw_decode(egolink("explain", "--json"))
    assert (proof["relation"], len(proof["children"])) == ("deduced", 2)
    assert "No deduction matches" in egolink("explain", "t2")
    assert "Close matches: omeprazole" in egolink("explain", "omeprazol", status=2)


def test_a_new_target_does_not_inherit_the_meaning_of_the_old_one(tmp_path):
    (tmp_path / "egolink.toml").write_text('inherit = "treatments"\n[target]\nproperty = "urn:survived"')
    target = Project.load(tmp_path).settings.target
    assert (target.entity, target.meaning) == ("treatment", "")

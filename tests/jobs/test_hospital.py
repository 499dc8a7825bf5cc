"""docs/hospital.md from top to bottom, with the page's own accounts, files and commands."""

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from egolink.demo import lung_cancer
from egolink.graph.terms import local_name
from egolink.project.model import Project
from egolink.store.endpoint import EndpointStore
from egolink.store.publishing import Publisher
from tests.support.commands import EGOLINK, egolink, read_csv, read_json
from tests.support.servers import virtuoso
from tests.support.service import serving

PAGE = (Path(__file__).parents[2] / "docs/hospital.md").read_text()
SOURCE = "urn:hospital:kg"
COHORT = lung_cancer.generate(treatments=300)
NEW_LINE = "h:new a h:TherapyLine ; h:patient h:p1 ; h:agent h:cisplatin, h:phenytoin, h:dexamethasone .\n"


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def in_their_vocabulary(lines=None):
    """The demo cohort as the page's hospital would keep it, with four responses and some that are not evaluable."""
    values = defaultdict(lambda: defaultdict(list))
    for subject, predicate, value in COHORT:
        values[local_name(subject)][local_name(predicate)].append(local_name(value))
    turtle = first_block("turtle").splitlines(keepends=True)[0]
    treatments = [name for name, own in values.items() if "Treatment" in own["type"]][:lines]
    for number, name in enumerate(treatments):
        turtle += f"h:{name} a h:TherapyLine ; h:patient h:{values[name]['patient'][0]} .\n"
        for response in values[name]["has_response"]:
            codes = ("CR", "SD") if response == "effective" else ("PR", "PD")
            turtle += f'h:{name} h:bestResponse "{codes[number % 2] if number % 30 else "NE"}" .\n'
    for name, own in values.items():
        turtle += "".join(f"h:{line} h:agent h:{name} .\n" for line in own["part_of"] if line in treatments)
        if own["effect"]:
            mechanism, direction = (own[key][0].replace("_", " ").capitalize() for key in ("effect", "impact"))
            turtle += (
                f"[] h:perpetrator h:{own['precipitant_drug'][0]} ; h:victim h:{own['object_drug'][0]} ; "
                f'h:mechanism "{mechanism}" ; h:direction "{direction}" .\n'
            )
    return turtle + '[] h:perpetrator h:unusedamab ; h:victim h:warfarin ; h:mechanism "Metabolism" .\n'


def deductions(out):
    return {tuple(re.split("[/#:]", cell)[-1] for cell in row.values()) for row in read_csv(out / "deduced.csv")}


class Hospital:
    def __init__(self, folder, server):
        self.folder, self.server, self.out = folder, server, folder / "out"
        files = dict(re.findall(r"^`([\w/.]+)`\n\n```\w+\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
        for name, text in (files | {"secrets/reader": "READER_PASSWORD", "secrets/writer": "WRITER_PASSWORD"}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text.replace("https://kg.hospital.example", server.base_url))
        with (folder / "hospital/egolink.toml").open("a") as settings:
            settings.write("[predictor]\npermutations = 99\n[embedding]\nepochs = 2\n")  # Only for speed.

    def shell(self, *arguments, status=0):
        variables = {"PATH": f"{EGOLINK.parent}{os.pathsep}{os.defpath}", "HOME": str(self.folder.parent)}
        done = subprocess.run(["sh", *arguments], cwd=self.folder, env=variables, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def published(self):
        return Publisher(EndpointStore(self.server.connection()), "hospital", "deductions").current()


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    """After the first run."""
    with virtuoso(row_cap=500) as server:
        server.load(SOURCE, in_their_vocabulary())
        server.sql(first_block("sql"))
        hospital = Hospital(tmp_path_factory.mktemp("hospital"), server)
        hospital.first_log = hospital.shell("-ec", first_block("sh"))
        hospital.first_deductions = deductions(hospital.out)
        yield hospital


def test_the_pages_sample_is_in_the_vocabulary_of_its_queries(hospital, tmp_path):
    (tmp_path / "sample.ttl").write_text(first_block("turtle"))
    log = egolink("check", "-p", hospital.folder / "hospital", "--data", tmp_path / "sample.ttl")
    assert "2 part_of facts" in log and "1 effect" in log


def test_check_names_the_cap_and_the_queries_that_were_not_replaced(hospital):
    assert "cut at 500 rows" in hospital.first_log
    assert re.search(r"uncatalogued_drugs\.rq: 0 .* The source has no ex:part_of, ex:Treatment", hospital.first_log)
    assert "_PASSWORD" not in hospital.first_log + (hospital.out / "run.json").read_text()


def test_the_deductions_are_those_of_the_same_cohort_in_the_shipped_vocabulary(hospital, tmp_path):
    (tmp_path / "cohort.nt").write_text("".join(" ".join(triple) + " .\n" for triple in COHORT))
    egolink("deduce", "--data", tmp_path / "cohort.nt", "--out", tmp_path / "out")
    assert len(hospital.first_deductions) > 50
    assert hospital.first_deductions == deductions(tmp_path / "out")


def test_the_model_has_four_classes_and_keeps_patients_whole(hospital):
    metrics = read_json(hospital.out / "metrics.json")
    assert metrics["validated"] and metrics["left_out"] and metrics["groups"] < metrics["labelled"]
    assert {"p_CR", "p_PR", "p_SD", "p_PD"} < read_csv(hospital.out / "predictions.csv")[0].keys()
    assert Project.load(hospital.folder / "hospital").settings.target.meaning in (
        (hospital.out / "report.html").read_text()
    )


def test_a_night_publishes_and_scores_a_new_line_with_the_saved_model(hospital):
    model, before = read_json(hospital.out / "model/run.json"), hospital.published()
    hospital.server.load(SOURCE, in_their_vocabulary() + NEW_LINE)
    hospital.shell("nightly.sh")
    added = deductions(hospital.out) - hospital.first_deductions
    assert ("new", "cisplatin", "metabolism", "increase", "dexamethasone") in added
    assert hospital.published().triples > before.triples
    assert read_json(hospital.out / "model/run.json") == model
    assert "urn:hospital:new" in {row["subject"] for row in read_csv(hospital.out / "predictions.csv")}


def test_a_half_loaded_source_stops_the_night_and_changes_nothing(hospital):
    before = hospital.published(), (hospital.out / "predictions.csv").read_text()
    hospital.server.load(SOURCE, in_their_vocabulary(lines=150))
    assert "half loaded" in hospital.shell("nightly.sh", status=1)
    assert (hospital.published(), (hospital.out / "predictions.csv").read_text()) == before


def test_the_page_checks_a_regimen_and_names_an_incomplete_interaction(hospital):
    with serving(hospital.folder / "serve.log", "--out", hospital.out) as service, service.client() as client:
        members = ["cisplatin", "phenytoin", "dexamethasone", "unusedamab", "warfarin"]
        answer = client.post("/api/check", json={"members": members}).raise_for_status().json()
    assert "cisplatin may increase the metabolism of dexamethasone" in [each["sentence"] for each in answer["deduced"]]
    assert "unusedamab on warfarin" in answer["cautions"][0]

import random
import re

import pytest

from egolink.datalog.engine import evaluate
from egolink.datalog.parser import load_program
from egolink.demo.patterns import generate
from egolink.errors import InputError
from egolink.pipeline import stages
from egolink.pipeline.job import Job
from egolink.project.model import Project
from egolink.store.endpoint import EndpointStore
from tests.support.commands import read_csv, read_json
from tests.support.servers import oxigraph_server

QUICK = """
inherit = "patterns"
target = { folds = 2, trees = 10 }
[mining]
min_cover = 0.15
max_length = 2
"""
OTHER_MODES = """
[mining.modes]
"binds(+drug, -protein)" = "binds {2}"
"family(+protein, #family)" = "is a {2}"
"dose(+drug, #route, #amount)" = ""
"""


def project_in(folder, settings=QUICK):
    (folder / "egolink.toml").write_text(settings)
    return Project.load(folder)


def run(project, out, **options):
    stages.run(project, project.options(out=out, **options))
    return read_json(out / "metrics.json")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = project_in(folder := tmp_path_factory.mktemp("demo"))
    return project, folder / "out", run(project, folder / "out")


@pytest.fixture
def tables(tmp_path):
    """Other predicates, and screens with ids of their own. Drug d0 was screened twice, and d59 never."""
    chance = random.Random(0)
    bound = [chance.randrange(8) for _ in range(60)]
    rows = {
        "facts": ["predicate,arg1,arg2,arg3"]
        + [f"binds,d{drug},p{protein}," for drug, protein in enumerate(bound)]
        + [f"family,p{protein},{'<b>kinase' if protein < 3 else 'GO:7'}," for protein in range(8)]
        + [f"dose,d{drug},oral,{drug % 3}" for drug in range(60)],
        "targets": ["screen,lung,skin,flat"]
        + [f"s{at},{5 * (bound[at % 59] < 3) + chance.random():.2f},{chance.random():.2f},1" for at in range(61)],
        "ids": ["screen,drug", *(f"s{at},d{at % 59}" for at in range(60))],
        "chosen": ["target", "lung", "flat", "absent"],
    }
    for name, lines in rows.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    return {name: f"{name}={tmp_path / name}.csv" for name in rows}


def test_the_planted_pattern_is_the_top_feature(demo):
    _, out, metrics = demo
    planted = "The drug interacts with some drug that has a ring of the kind furan."
    assert read_csv(out / "patterns.csv")[0]["sentence"] == planted
    assert planted in (out / "report.html").read_text()
    assert min(metrics["r2_patterns"], metrics["r2_both"]) > metrics["r2_average"] > metrics["r2_fingerprints"]
    assert metrics["groups"] < metrics["entities"] == 200


def test_the_rule_file_is_ordinary_and_gives_the_covers(demo):
    project, out, _ = demo
    covers = {row["pattern"]: int(row["cover"]) for row in read_csv(out / "patterns.csv")}
    deduction = Job.open(project, project.options()).deduction
    found = evaluate(load_program(out / "patterns.dl"), deduction.extracted, deduction.terms, covers)
    assert {name: len(rows) for name, rows in found.items()} == covers


def test_the_saved_model_predicts_the_same_from_an_endpoint(demo, tmp_path):
    project, out, _ = demo
    with oxigraph_server() as server:
        EndpointStore(server.connection()).insert("urn:kb", generate())
        stages.predict(project, project.options(out=tmp_path, endpoint=server.url, graph="urn:kb"), out / "model")
    assert len(predictions := read_csv(tmp_path / "predictions.csv")) == 20
    assert predictions == read_csv(out / "predictions.csv")


def test_other_predicates_need_only_their_modes(tmp_path, tables, caplog):
    metrics = run(project_in(tmp_path, QUICK + OTHER_MODES), out := tmp_path / "out", data=[*tables.values()])
    assert (metrics["examples"], metrics["entities"], metrics["targets"]) == (60, 59, 1)
    assert metrics["r2_patterns"] > 0.9
    assert metrics["r2_fingerprints"] is None
    assert re.fullmatch(r"The drug binds some protein that is a .*", read_csv(out / "weights.csv")[0]["sentence"])
    assert [row["subject"] for row in read_csv(out / "predictions.csv")] == ["http://example/entity/d59"]
    assert "dose" in load_program(out / "patterns.dl").defined
    assert "<b>" not in (out / "report.html").read_text()
    for left_out in ("(s60)", "(absent)", "(flat)"):
        assert left_out in caplog.text


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        (QUICK, ["facts", "targets", "ids"], "has binds/2, dose/3, family/2. Declare its predicates"),
        (QUICK + OTHER_MODES, ["facts", "targets"], "map them with --data ids=FILE"),
        (QUICK + OTHER_MODES, ["facts"], "no values to predict"),
    ],
    ids=["no modes", "no ids", "no targets"],
)
def test_what_is_missing_is_named(tmp_path, tables, settings, given, message):
    with pytest.raises(InputError, match=message):
        run(project_in(tmp_path, settings), tmp_path / "out", data=[tables[name] for name in given])


def test_options_for_embeddings_are_refused(tmp_path):
    with pytest.raises(InputError, match="--epochs does not apply"):
        run(project_in(tmp_path), tmp_path / "out", epochs=3)

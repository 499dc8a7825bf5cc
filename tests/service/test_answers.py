import json
from collections import defaultdict

import pytest

from egolink.errors import InputError
from egolink.project.model import Project
from egolink.service import edges
from egolink.service.checking import UnrecognisedNames, check
from egolink.service.messages import Question, Search
from egolink.service.snapshot import Snapshot
from tests.support.commands import edit, read_csv

CHAIN = ["cisplatin", "phenytoin", "dexamethasone"]
CROWDED = [*CHAIN, "aprepitant", "clarithromycin", "fentanyl", "verapamil", "simvastatin"]


def ask(snapshot, *members):
    return check(snapshot, Question(members=members))


def sentences(listed):
    return [edge.sentence for edge in listed]


def test_stored_treatments_get_exactly_the_batch_result(home, snapshot):
    batch = defaultdict(list)
    for row in read_csv(home / "out" / "assessed.csv"):
        batch[row.pop("treatment")].append(row)
    predicted = {row["subject"]: row for row in read_csv(home / "out" / "predictions.csv")}
    treatments = {*predicted, *sorted(batch, key=lambda treatment: -len(batch[treatment]))[:25]}
    assert len(treatments) > 35 and "http://example/#dated" in treatments
    for treatment in treatments:
        answer = check(snapshot, Question(entity=treatment))
        served = [each.columns | {mark.column: mark.value for mark in each.marks} for each in answer.deduced]
        assert sorted(map(json.dumps, served)) == sorted(map(json.dumps, batch[treatment]))
        if treatment in predicted:
            assert answer.prediction.probabilities["low_effect"] == float(predicted[treatment]["p_low_effect"])
        else:
            assert "learnt from this treatment" in answer.prediction.statement


def test_a_hypothesis_comes_with_the_documented_edges_that_prove_it(snapshot):
    answer = ask(snapshot, *CHAIN)
    (hypothesis,) = (each for each in answer.deduced if each.target.endswith("dexamethasone"))
    chain = [
        "cisplatin decreases the serum concentration of phenytoin",
        "phenytoin increases the metabolism of dexamethasone",
    ]
    assert hypothesis.sentence == "cisplatin may increase the metabolism of dexamethasone"
    assert sentences(hypothesis.proof.children) == chain
    assert sentences(answer.documented[at] for at in hypothesis.rests_on) == chain
    assert answer.prediction.reasons and answer.basis.synthetic


def test_an_interaction_that_lacks_a_part_is_named_and_never_passes_for_none(snapshot):
    answer = ask(snapshot, "unusedamab", "digoxin")
    assert answer.summary.startswith("1 incompletely recorded interaction, 0 documented")
    assert answer.cautions[0].endswith("Look them up elsewhere: unusedamab on digoxin.")
    assert "incomplete" not in ask(snapshot, "unusedamab", "warfarin").model_dump_json()


def test_a_stored_treatment_keeps_its_dates(snapshot):
    assert ask(snapshot, *CHAIN).deduced
    assert not check(snapshot, Question(entity="http://example/#dated")).deduced


def test_leaving_a_drug_out_equals_asking_without_it(snapshot):
    whole = ask(snapshot, *CROWDED)
    assert [variant.without.name for variant in whole.left_out] == CROWDED
    for variant in whole.left_out:
        alone = ask(snapshot, *(name for name in CROWDED if name != variant.without.name))
        for kind in ("documented", "deduced"):
            change = getattr(variant, kind)
            kept = [edge for at, edge in enumerate(getattr(whole, kind)) if at not in change.lost]
            assert sorted(sentences(kept + change.gained)) == sorted(sentences(getattr(alone, kind)))
        assert variant.probabilities == alone.prediction.probabilities


def test_the_order_of_the_drugs_changes_nothing(snapshot):
    forwards, backwards = ask(snapshot, *CROWDED), ask(snapshot, *reversed(CROWDED))
    for part in ("documented", "deduced", "prediction"):
        assert getattr(forwards, part) == getattr(backwards, part)


def test_later_proofs_are_given_on_request(snapshot, monkeypatch):
    every = ask(snapshot, *CROWDED).deduced
    monkeypatch.setattr(edges, "PROOFS_PER_ANSWER", 2)
    some = check(snapshot, Question(members=CROWDED, first_proof=1)).deduced
    assert [each.proof for each in some] == [None, every[1].proof, every[2].proof] + [None] * (len(every) - 3)


@pytest.mark.parametrize(
    "name", ["Erlotinib", " TARCEVA ", "http://example/drug/erlotinib", "<HTTP://example/drug/Erlotinib>"]
)
def test_a_drug_answers_to_any_of_its_names(snapshot, name):
    assert ask(snapshot, name).members[0].id == "http://example/drug/erlotinib"


def test_drugs_that_no_treatment_uses_are_checked_and_flagged(snapshot):
    answer = ask(snapshot, "db001", "unusedamab", "warfarin")
    assert len(answer.documented) == 3
    assert [member.seen_by_model for member in answer.members] == [False, False, True]
    assert "never saw" in answer.cautions[0]
    assert [(mark.value, mark.doubt) for mark in answer.deduced[0].marks] == [("contradicts", True), ("2", False)]


def test_finding_nothing_does_not_read_as_safe(snapshot):
    answer = ask(snapshot, "lonelinib", "cisplatin", "CDDP")
    assert answer.summary == "This catalogue lists no interaction among these 2 drugs. That does not rule one out."
    assert [member.in_catalogue for member in answer.members] == [False, True]
    assert "any entry in this catalogue: lonelinib" in answer.cautions[0]
    assert "counted once: cisplatin" in answer.cautions[2]
    assert "safe" not in answer.model_dump_json()


def test_unrecognised_names_stop_the_check_and_get_close_matches(snapshot):
    with pytest.raises(UnrecognisedNames) as refusal:
        ask(snapshot, "cisplatin", "warfrin", "twin", "Fentanyl 25 mcg/h", "clari", "metabolism", "http://x/warfarin")
    assert [(each.problem, [match.name for match in each.close_matches]) for each in refusal.value.unrecognised] == [
        ("unknown", ["warfarin"]),
        ("ambiguous", ["unusedamab", "lonelinib"]),
        ("unknown", ["fentanyl"]),
        ("unknown", ["clarithromycin"]),
        ("unknown", []),
        ("unknown", ["warfarin"]),
    ]


def test_search_puts_the_whole_name_first(snapshot):
    assert [match.name for match in snapshot.directory.search("OMEPRAZOLE", 5).matches] == [
        "omeprazole",
        "esomeprazole",
    ]


def test_the_cohort_is_searched_by_synonym_and_response(snapshot):
    everyone = snapshot.cohort.search(Search(limit=1000), snapshot.directory).entities
    wanted = [each for each in everyone if each.label == "effective" and "erlotinib" in str(each.members)]
    found = snapshot.cohort.search(Search(text="tarceva, effective", offset=1, limit=3), snapshot.directory)
    assert (len(everyone), found.total, found.entities) == (401, len(wanted), wanted[1:4])


def test_a_model_no_better_than_chance_gives_no_figures(project, options):
    edit(options.out / "model" / "model.json", "better_than_chance", "no_evidence")
    answer = ask(Snapshot.load(project, options), *CHAIN)
    assert "no better than chance" in answer.prediction.statement
    assert not (answer.prediction.probabilities or answer.prediction.reasons)
    assert [variant.probabilities for variant in answer.left_out] == [None] * 3


def test_a_faulty_entry_stops_only_the_checks_that_touch_it(project, options, tmp_path):
    (tmp_path / "fault.nt").write_text("<http://example/#x2> <http://example/#effect> <http://example/#excretion> .")
    faulty = Snapshot.load(project, options.overridden_by({"data": [*options.data, str(tmp_path / "fault.nt")]}))
    assert ask(faulty, *CHAIN).deduced
    with pytest.raises(InputError, match="2 values of effect"):
        ask(faulty, "unusedamab", "warfarin")


PAIRS_CATALOGUE = """#+ role: catalogue
CONSTRUCT { ?a <urn:egolink:rel:interacts_with> ?b } WHERE { ?a <http://example/#interacts_with> ?b }
"""
PAIRS_PROJECT = """
format_version = 1
inherit = "running_example"
[rules]
output = "deduced_in"
[service]
documented = "interaction"
ends = ["precipitant", "object"]
catalogue_ends = ["interacts_with"]
[relations.interaction]
columns = ["treatment", "precipitant", "object"]
"""


@pytest.fixture
def pairs_project(tmp_path):
    (tmp_path / "catalogue.rq").write_text(PAIRS_CATALOGUE)
    (tmp_path / "egolink.toml").write_text(PAIRS_PROJECT)
    return tmp_path


def test_a_catalogue_of_plain_pairs_is_served_too(pairs_project):
    project = Project.load(pairs_project)
    answer = ask(Snapshot.load(project, project.options(out=pairs_project / "out")), "d1", "d2", "d4", "d5")
    assert (len(answer.documented), sentences(answer.deduced)) == (2, ["D1 may interact with D4"])
    assert answer.prediction.status == "no_model"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('documented = "interaction"', 'documented = "other"', "service.documented: no query or rule builds"),
        ('ends = ["precipitant"', 'ends = ["first"', 'columns must include "first"'),
        ('["interacts_with"]', '["part_of"]', "no catalogue query gives part_of"),
    ],
)
def test_a_wrong_service_table_is_named(pairs_project, old, new, message):
    edit(pairs_project / "egolink.toml", old, new)
    project = Project.load(pairs_project)
    with pytest.raises(InputError, match=message):
        Snapshot.load(project, project.options(out=pairs_project / "out"))


def test_data_without_a_catalogue_is_refused(project, tmp_path):
    (tmp_path / "empty.nt").write_text("<http://example/#d> <http://example/#part_of> <http://example/#t> .")
    with pytest.raises(InputError, match="finds no catalogue"):
        Snapshot.load(project, project.options(data=[str(tmp_path / "empty.nt")], out=tmp_path))

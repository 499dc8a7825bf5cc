import csv
import tomllib
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egolink.datalog import pydatalog
from egolink.datalog.engine import evaluate
from egolink.datalog.parser import load_program
from egolink.datalog.proofs import Prover
from egolink.datalog.telling import as_text, tell
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import local_name
from egolink.graph.wording import RelationSpec, Wording
from egolink.store.embedded import EmbeddedStore
from egolink.store.extract import read_facts
from egolink.store.queries import QueryFile
from tests.support.datalog import derive, encode, program_of, term

QUERIES = Path(__file__).parents[2] / "queries"
PAPER, DIRECTIONS = (load_program(QUERIES / "treatments" / name) for name in ("paper.dl", "directions.dl"))
UP, DOWN, OTHER = ("excretion", "decrease"), ("excretion", "increase"), ("bleeding", "increase")


def cohort(ddis, periods=()):
    """One treatment `t` with all the drugs. A DDI is (precipitant, kind, object); a period counts days."""
    facts = {"rule1": {UP, ("metabolism", "decrease")}, "rule2": {DOWN, ("metabolism", "increase")}}
    facts["part_of"] = {(drug, "t") for first, _, second in ddis for drug in (first, second)}
    facts["period"] = {("t", drug, date(2020, 1, start), date(2020, 1, stop)) for drug, start, stop in periods}
    rows = [(first, *kind, second) for first, kind, second in ddis]
    for position, relation in enumerate(["precipitant", "effect", "impact", "object"]):
        facts[relation] = {(f"ddi{number}", row[position]) for number, row in enumerate(rows)}
    return facts


@pytest.mark.parametrize(
    ("first", "second", "by_paper", "by_directions"),
    [(UP, UP, UP, UP), (DOWN, DOWN, DOWN, UP), (UP, DOWN, None, DOWN), (DOWN, UP, None, DOWN), (UP, OTHER, None, None)],
)
def test_what_each_file_makes_of_two_links(first, second, by_paper, by_directions):
    facts = cohort([("a", first, "b"), ("b", second, "c")])
    for program, kind in ((PAPER, by_paper), (DIRECTIONS, by_directions)):
        results = derive(program, facts)
        assert results["deduced"] == ({("t", "a", *kind, "c")} if kind else set())
        assert results["unclassified"] == ({OTHER} if second == OTHER else set())


@pytest.mark.parametrize(
    ("documented", "status"),
    [
        ([], "new pair"),
        ([OTHER], "new pair"),
        ([("metabolism", "decrease")], "agrees"),
        ([("metabolism", "decrease"), DOWN], "agrees"),
        ([DOWN], "contradicts"),
    ],
)
def test_a_deduction_is_set_beside_what_is_documented(documented, status):
    facts = cohort([("a", UP, "b"), ("b", UP, "c"), *(("a", kind, "c") for kind in documented)])
    assert derive(PAPER, facts)["assessed"] == {("t", "a", *UP, "c", f'"{status}"', 2)}


def test_what_a_further_rule_deduces_is_assessed_too(tmp_path):
    program = program_of(
        tmp_path,
        f'@include "{PAPER.files[0].as_posix()}" . inferred_ddi(T, B, E, I, A) :- ddi(T, A, E, I, B).',
    )
    assert derive(program, cohort([("a", UP, "b"), ("c", OTHER, "d")]))["assessed"] == {
        ("t", "b", *UP, "a", '"new pair"', '"unknown"'),
        ("t", "d", *OTHER, "c", '"no direction"', '"unknown"'),
    }


@settings(max_examples=10)
@given(
    st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from([UP, UP, DOWN]), st.sampled_from("abcde")), min_size=6)
)
def test_each_deduction_is_assessed_once_with_the_length_of_its_proof(ddis):
    def links(proof):
        return 1 if proof.relation == "ddi" else sum(map(links, proof.premises))

    for program in (PAPER, DIRECTIONS):
        facts = cohort(ddis, periods=[("a", 1, 2), ("c", 3, 4)])
        results, prover = derive(program, facts), Prover(program, *encode(facts))
        assert sorted(row[:5] for row in results["assessed"]) == sorted(results["deduced"])
        for *fact, _, length in results["assessed"]:
            assert links(prover.prove("deduced", [term(value) for value in fact])) == length


@pytest.mark.parametrize(
    ("periods", "documented", "deduced"),
    [
        ([("a", 1, 5), ("b", 5, 9)], 2, 1),
        ([("a", 1, 4), ("b", 5, 9)], 1, 0),
        ([("a", 1, 4), ("a", 9, 12), ("b", 5, 9)], 2, 1),
        ([("a", 1, 4), ("a", 10, 12), ("b", 5, 9)], 1, 0),
        ([("a", 1, 4), ("b", 1, 9), ("c", 5, 9)], 2, 0),
    ],
)
def test_drugs_interact_only_while_their_periods_overlap(periods, documented, deduced):
    facts = cohort([("a", UP, "b"), ("b", UP, "c")], periods)
    outputs = ["ddi", "deduced"]
    for results in (derive(PAPER, facts), derive(DIRECTIONS, facts), derive(PAPER, facts, outputs, pydatalog.evaluate)):
        assert (len(results["ddi"]), len(results["deduced"])) == (documented, deduced)


def test_a_date_that_cannot_be_read_hides_no_interaction():
    facts = cohort([("a", UP, "b"), ("b", UP, "c")], [("a", 1, 4)])
    facts["period"] |= {("t", "b", '"last spring"', '"ongoing"'), ("t", "c", '"April"', '"June"')}
    assert len(derive(PAPER, facts)["ddi"]) == 2


def test_a_proof_reads_as_a_chain_of_documented_interactions():
    settings = tomllib.loads((QUERIES / "treatments" / "egolink.toml").read_text())
    wording = Wording({relation: RelationSpec(**spec) for relation, spec in settings["relations"].items()})
    facts = cohort([("a", UP, "b"), ("b", UP, "c"), ("c", ("metabolism", "decrease"), "d")])
    proof = Prover(PAPER, *encode(facts)).prove("deduced", list(map(term, ["t", "a", "metabolism", "decrease", "d"])))
    assert as_text(tell(proof, wording)).splitlines() == [
        "Hypothesis, in treatment t: a may decrease the metabolism of d    rule (4)",
        "├─ hypothesis: a may decrease the excretion of c    rule (4)",
        "│  ├─ documented: a decreases the excretion of b",
        "│  └─ documented: b decreases the excretion of c",
        "└─ documented: c decreases the metabolism of d",
    ]


def test_the_running_example_gives_the_four_edges_of_the_paper():
    facts = {
        "interacts_with": {("d1", "d2"), ("d2", "d4"), ("d3", "d2"), ("d5", "d3")},
        "part_of": {(f"d{number}", name) for name, numbers in (("t1", "1234"), ("t2", "2345")) for number in numbers},
    }
    deduced = derive(load_program(QUERIES / "running_example" / "closure.dl"), facts)["deduced"]
    assert deduced == {("d1", "d4"), ("d3", "d4"), ("d5", "d2"), ("d5", "d4")}


def test_the_real_cohort_gives_the_expected_facts_of_which_100_contradict(shared_data):
    store, terms, facts = EmbeddedStore(), Dictionary(), {}
    store.load_file(shared_data / "lung_cancer" / "G1.ttl", "urn:cohort")
    for pattern in ("p4lucat/listing5_*.rq", "treatments/listing[34]_*.rq", "treatments/treatment_drugs.rq"):
        for path in QUERIES.glob(pattern):
            facts |= read_facts(store, QueryFile.load(path), ["urn:cohort"], terms)
    assessed = terms.decode_rows(evaluate(PAPER, facts, terms, ["assessed"])["assessed"])
    _, *expected = csv.reader((shared_data / "lung_cancer" / "expected_deduced.csv").read_text().splitlines())
    assert sorted(list(map(local_name, row[:5])) for row in assessed) == sorted(expected)
    assert sum(row[5] == '"contradicts"' for row in assessed) == 100

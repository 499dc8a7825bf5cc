import json
from dataclasses import replace

import pytest

from egolink.datalog.proofs import Prover
from egolink.datalog.telling import as_json, as_json_text, as_text, tell
from egolink.errors import InputError
from egolink.graph.wording import RelationSpec, Wording
from tests.support.datalog import check_proof, derive, encode, program_of, term

PATHS = "(base) path(X, Y) :- edge(X, Y). (step) path(X, Z) :- path(X, Y), {}(Y, Z)."


def prove(program, facts, relation, *arguments):
    return Prover(program, *encode(facts)).prove(relation, [term(value) for value in arguments])


def edges_of(proof):
    return [edge for premise in proof.premises for edge in edges_of(premise)] if proof.rule else [proof.arguments]


@pytest.mark.parametrize("second", ["edge", "path"])
def test_the_proof_is_a_shortest_one_and_does_not_depend_on_the_order_of_facts(tmp_path, second):
    program = program_of(tmp_path, PATHS.format(second))
    edges = [tuple(pair) for pair in ["ab", "bc", "cd", "dz", "za", "ay", "yw", "wz", "ax", "xw"]]
    for ordered in (edges, edges[::-1]):
        proof = prove(program, {"edge": ordered}, "path", "a", "z")
        assert edges_of(proof) == [(term(start), term(end)) for start, end in ["ax", "xw", "wz"]]


def test_steps_in_lower_strata_count_too(tmp_path):
    program = program_of(tmp_path, "(long) p(X) :- q(X). (short) p(X) :- v(X). q(X) :- r(X). r(X) :- v(X).")
    assert prove(program, {"v": {("a",)}}, "p", "a").rule.label == "(short)"


def test_what_does_not_hold_has_no_proof(tmp_path):
    program, facts = program_of(tmp_path, PATHS.format("edge")), {"edge": {("a", "b")}}
    assert prove(program, facts, "path", "b", "a") is None
    assert prove(program, facts, "path", "a", "unheard_of") is None
    assert prove(program, facts, "edge", "a", "b").rule is None
    with pytest.raises(InputError, match="path has 2 arguments, and 1 were given"):
        prove(program, facts, "path", "a")


def test_the_checker_rejects_a_wrong_proof(tmp_path):
    program, facts = program_of(tmp_path, PATHS.format("edge")), {"edge": {("a", "b"), ("b", "c"), ("c", "d")}}
    model, proof = facts | derive(program, facts), prove(program, facts, "path", "a", "c")
    check_proof(proof, program, model)
    with pytest.raises(AssertionError):
        check_proof(replace(proof, arguments=(term("a"), term("d"))), program, model)


def test_a_proof_may_be_a_thousand_steps_deep(tmp_path):
    program = program_of(tmp_path, "reached(0). reached(Y) :- reached(X), edge(X, Y).")
    step = tell(prove(program, {"edge": {(at, at + 1) for at in range(1000)}}, "reached", 1000), Wording())
    assert len(as_text(step).splitlines()) == as_json_text(step).count('"relation"') == 2001
    assert as_json(step)["children"][1]["sentence"] == "edge(999, 1000)"


def test_without_sentences_everything_is_shown_and_nothing_twice(tmp_path):
    program = program_of(tmp_path, "(1) q(X) :- v(X), not w(X, _).\nr(X) :- q(X). (3) p(count(X)) :- q(X), r(X).")
    step = tell(prove(program, {"v": {("a",), ("b",)}, "w": {("b", "c")}}, "p", 1), Wording())
    assert as_text(step).splitlines() == [
        "Hypothesis: p(1)    rule (3)",
        "├─ hypothesis: q(a)    rule (1)",
        "│  ├─ documented: v(a)",
        "│  └─ not so: w(a, anything)",
        "└─ hypothesis: r(a)    rule rules.dl:2",
        "   └─ hypothesis: q(a)    as above",
    ]
    assert json.loads(as_json_text(step)) == as_json(step)


def test_a_helper_relation_hides_no_evidence_and_a_name_stays_on_its_line(tmp_path):
    program = program_of(tmp_path, "(1) risky(X) :- helper(X, _), known(X). helper(X, Y) :- edge(X, Y).")
    relations = {
        "risky": RelationSpec(columns=("x",), says="{x} is risky"),
        "edge": RelationSpec(columns=("x", "y"), says="{x} touches {y}"),
    }
    proof = prove(program, {"edge": {("a", "b")}, "known": {("a",)}}, "risky", "a")
    assert as_text(tell(proof, Wording(relations, {term("b"): "two\nlines"}))).splitlines() == [
        "Hypothesis: a is risky    rule (1)",
        "└─ documented: a touches two lines",
    ]

"""A program that runs away stops at a stated limit."""

import numpy as np
import pytest

from egolink.datalog.engine import Evaluation, evaluate
from egolink.datalog.limits import MAX_FILE_CHARACTERS, Limits
from egolink.datalog.proofs import Prover
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from tests.support.datalog import derive, encode, program_of, term


def nodes(count):
    terms = Dictionary(f"<urn:n:{number}>" for number in range(count))
    return {"node": np.arange(count, dtype=np.int32).reshape(-1, 1)}, terms


@pytest.mark.parametrize(
    ("text", "limits", "message"),
    [
        ("p(0).\n(up) p(N + 1) :- p(N).", Limits(rounds=20), r":2: rule \(up\) still finds new facts after 20 rounds"),
        ("p(min(0)).\np(min(N - 1)) :- p(N).", Limits(rounds=20), ":2: .* after 20 rounds"),
        ("p(1).\np(N + M) :- p(N), p(M).", Limits(facts=100), ":2: .* more than 100 facts"),
        ("p(1).\np(N * 10) :- p(N).", Limits(), ":2: in deriving p, a computed number reaches"),
        ('p("9999-12-31"^^xsd:date + 1).', Limits(), ":1: in deriving p, a computed date is not"),
        ("p(1).\np(N + M) :- p(N), p(M).", Limits(computed_values=100), ":2: .* over 100 values are computed"),
        ("p(X, Y) :- node(X), node(Y).", Limits(memory_megabytes=40), ":1: deriving p needs more than 40 MB"),
        ("p(X) :- node(X), node(Y), X < Y.", Limits(combinations=10**6), ":1: .* in more than 1,000,000 ways"),
    ],
)
def test_each_limit_names_the_rule(tmp_path, text, limits, message):
    with pytest.raises(InputError, match=message):
        Evaluation(program_of(tmp_path, text), *nodes(3000), limits).facts(["p"])


def test_a_cross_product_is_refused_before_it_is_stored(tmp_path):
    program = program_of(tmp_path, "p(X, Y) :- node(X), node(Y).")
    with pytest.raises(InputError, match="more than 50,000,000 facts"):
        Evaluation(program, *nodes(20_000), Limits(memory_megabytes=40)).facts(["p"])


def test_a_join_on_one_crowded_value_is_refused_before_it_is_stored(tmp_path):
    facts, terms = nodes(40_000)
    groups = np.maximum(facts["node"], 20_000)
    program = program_of(tmp_path, "q(X, G, Y) :- member(X, G), member(Y, G).")
    evaluation = Evaluation(program, {"member": np.hstack([facts["node"], groups])}, terms, Limits(memory_megabytes=40))
    with pytest.raises(InputError, match="more than 50,000,000 facts"):
        evaluation.facts(["q"])


def test_an_unused_argument_makes_no_cross_product(tmp_path):
    program = program_of(tmp_path, "p(X) :- node(X), node(_), node(Y).")
    assert len(evaluate(program, *nodes(100_000), ["p"])["p"]) == 100_000


def test_a_program_that_needs_exactly_the_limits_finishes(tmp_path):
    program = program_of(tmp_path, "p(0). p(N + 1) :- p(N), N < 19.")
    assert len(Evaluation(program, *nodes(0), Limits(rounds=20, facts=20)).facts(["p"])["p"]) == 20


def test_the_search_for_a_proof_is_limited(tmp_path):
    program = program_of(tmp_path, "path(X, Y) :- edge(X, Y). path(X, Z) :- path(X, Y), path(Y, Z).")
    prover = Prover(program, *encode({"edge": {(step, step + 1) for step in range(20)}}), Limits(proof_steps=100))
    with pytest.raises(InputError, match="passed 100 rule applications"):
        prover.prove("path", [term(0), term(20)])


def test_a_huge_file_is_not_parsed(tmp_path):
    with pytest.raises(InputError, match="longer than 1,000,000 characters"):
        derive(program_of(tmp_path, " " * MAX_FILE_CHARACTERS), {})

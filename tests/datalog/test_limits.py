"""A program that runs away stops at a stated limit."""

import os
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from egolink.datalog.engine import Evaluation, evaluate
from egolink.datalog.limits import MAX_FILE_BYTES, Limits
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
        ("p(0).\n(up) p(N + 1) :- p(N).", Limits(), r":2: rule \(up\) counts round a cycle"),
        ("p(0).\np(N + 1) :- p(N), N > -1.", Limits(rounds=20), ":2: .* still finds new facts after 20 rounds"),
        ("p(1).\np(N + M) :- p(N), p(M).", Limits(recursive_calculations=100), ":2: .* in more than 100 ways"),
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


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edges=st.sets(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=12))
def test_counting_steps_is_refused_exactly_when_the_data_has_a_cycle(tmp_path, edges):
    program = program_of(tmp_path, "p(X, Y, 1) :- edge(X, Y). p(X, Z, M) :- p(X, Y, N), edge(Y, Z), M = N + 1.")
    try:
        TopologicalSorter({node: [to for start, to in edges if start == node] for node, _ in edges}).prepare()
    except CycleError:
        with pytest.raises(InputError, match="counts round a cycle"):
            derive(program, {"edge": edges})
    else:
        assert {(start, to) for start, to, steps in derive(program, {"edge": edges})["p"] if steps == 1} == edges


@pytest.mark.parametrize(
    ("rule", "facts"),
    [
        ("p(N + 1) :- p(N), not stop(N).", 10),
        ("p(N + 1) :- p(N), not stop(N + 1).", 9),
        ("p(N + 1) :- p(N), Unused = 1 / (9 - N).", 10),
        ("p(M) :- p(N), M = N + 1, M < 9.", 9),
        ("p(N + 0) :- p(N).", 1),
    ],
)
def test_a_counter_that_something_stops_is_not_refused(tmp_path, rule, facts):
    assert len(derive(program_of(tmp_path, f"stop(9). p(0). {rule}"), {})["p"]) == facts


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce ulimit -v")
def test_running_out_of_memory_names_the_rule(tmp_path):
    (tmp_path / "rules.dl").write_text("n(0). n(N + 1) :- n(N), N < 80.\np(A, B, C, D) :- n(A), n(B), n(C), n(D).")
    script = (
        "import pathlib; from egolink.datalog import engine, parser; from egolink.graph.dictionary import Dictionary;"
        "engine.evaluate(parser.load_program(pathlib.Path('rules.dl')), {}, Dictionary(), ['p'])"
    )
    capped = ["sh", "-c", 'ulimit -v 1500000; exec "$0" -c "$1"', sys.executable, script]
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    failure = subprocess.run(capped, cwd=tmp_path, env=env, capture_output=True, text=True).stderr
    assert "InputError: rules.dl:2: deriving p needs more" in failure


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


def test_a_number_that_only_a_proof_spells_out_is_limited_too(tmp_path):
    program = program_of(tmp_path, 'q(1).\np(X) :- q(X), not q(X * "1e308"^^xsd:double).')
    with pytest.raises(InputError, match=r":2: in a negation .* a computed number reaches"):
        Prover(program, *encode({})).prove("p", [term(1)])


def test_a_huge_file_is_not_parsed(tmp_path):
    with pytest.raises(InputError, match="larger than 1,000,000 bytes"):
        derive(program_of(tmp_path, " " * MAX_FILE_BYTES), {})

"""A mistake in a rule file is refused with its place, its cause and a way out."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from egolink.datalog.checks import check_supplied
from egolink.datalog.engine import evaluate
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from tests.support.datalog import derive, program_of

MISTAKES = {
    "(4) p(A, C) :- q(A).": "variable C in the head of rule (4) is not bound in its body. Use it in an atom",
    "p(Drgu) :- q(Drug).": "Did you mean Drug?",
    "p(X) :- q(X), not r(X, Y).": "variable Y in a negation of the rule for p is not bound",
    "p(X) :- q(X), X < Y.": "variable Y in a comparison",
    "p(X) :- X = Y, Y = X.": "variable X in the head",
    "p(_) :- q(_).": "_ cannot stand in the head",
    "p(X) :- q(X), _ = X.": "_ cannot stand in a comparison",
    "p(X) :- q(X + 1).": "q(...) cannot hold a calculation",
    "p(X) :- q(X), not p(X).": "negation through recursion: p needs not p.",
    "p(X) :- q(X), not r(X). r(X) :- s(X). s(X) :- p(X).": "p needs not r, which needs s, which needs p.",
    "p(X) :- q(X), q(X, X).": "q has 2 arguments here and 1 at",
    "(1) p(1). (1) p(2).": "label (1) is already used",
    "p(X) :- q(X)": 'found the end of the file at column 12; expected a "." to end the statement or a ","',
    "p(X) :- q(X) r(X).": "found 'r' at column 14",
    "p(X) :- q(X), !r(X).": "found '!' at column 15",
    "P(X) :- q(X).": "expected a relation's name in lower case",
    "p(X) :- q(X, aspirin).": 'Write Aspirin, ex:aspirin or "aspirin"',
    "p(dct:title).": "prefix dct: is not declared",
    "p(<relative>).": "is not an absolute IRI",
    'p("2020-13-01"^^xsd:date).': "is not a valid xsd:date",
    'p("2020-01-01 or so"^^xsd:date).': "is not a valid xsd:date",
    r'p("C:\data").': "has a bad escape",
    r'p("\ud800").': "has a bad escape",
    'p("x"@abcdefghijk).': "is not a language tag",
    '@include "absent.dl" .': 'cannot include "absent.dl"',
    '@include "" .': "cannot include",
    r'@include "\u0000" .': "cannot include",
    "p(sum(X)) :- q(X).": "sum is not an aggregate",
    "p(min(X, Y)) :- q(X, Y).": "write min(X)",
    "p(min(X), max(X)) :- q(X).": "a head may have one aggregate",
    "p(X) :- q(count(X)).": "Aggregates belong in a rule's head",
    "p(1). p(min(X)) :- q(X).": "p is aggregated differently",
    "p(X, count(Y)) :- q(X, Y), p(Y, _).": "has an aggregate in its recursion",
    "p(X, min(N)) :- r(X, N). r(X, N) :- p(X, N).": "has an aggregate in its recursion",
    "p(X, min(9 - N)) :- p(X, N).": "relies on the min of p before it is final",
    "p(X, min(N + 1)) :- p(X, N), N > 2.": "relies on the min of p before it is final",
    "p(X, min(1)) :- p(X, 3).": "relies on the min of p before it is final",
    "p(N, min(1)) :- p(_, N).": "relies on the min of p before it is final",
    "p(X) :- " + ", ".join(["q(X)"] * 51) + ".": "at most 50 conditions",
    "p(" + "(1 + " * 3000 + "1" + ")" * 3000 + ").": "at most 50 operators",
    "p(X30) :- q(X0), " + ", ".join(f"X{n + 1} = X{n} + X{n}" for n in range(30)) + ".": "at most 50 operators",
    "p(" * 3000 + "1" + ")" * 3000 + ".": "p is not an aggregate",
    "p(" + "9" * 400 + ").": "is not a valid xsd:integer",
}


@pytest.mark.parametrize(("text", "message"), MISTAKES.items(), ids=[text[:40] for text in MISTAKES])
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"rules\.dl:3: .*{re.escape(message)}"):
        program_of(tmp_path, f"\n% A comment.\n{text}")


@pytest.mark.parametrize(
    ("supplied", "message"),
    [
        ({"part_of": 2}, "rules.dl:2: no query builds partof, and no rule defines it. Did you mean part_of?"),
        ({"partof": 3}, "rules.dl:2: partof has 2 arguments here, but its query builds 3."),
        ({"partof": 2, "used": 1}, "rules.dl:1: used is defined here, and a query also builds it."),
    ],
)
def test_rules_must_fit_what_the_queries_build(tmp_path, supplied, message):
    program = program_of(tmp_path, "used(X) :-\n partof(X, _).")
    check_supplied(program, {"partof": 2, "other": 1})
    with pytest.raises(InputError, match=re.escape(message)):
        check_supplied(program, supplied)


def test_an_unknown_output_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match=r"no rule defines deducted\. Did you mean deduced\?"):
        derive(program_of(tmp_path, "deduced(1)."), {}, ["deducted"])


def test_only_a_plain_file_is_included(tmp_path):
    os.mkfifo(tmp_path / "pipe.dl")
    for name in ("pipe.dl", ".", "x" * 300, "\\u0000"):
        with pytest.raises(InputError, match="cannot include"):
            program_of(tmp_path, f'@include "{name}" .')


def test_a_relation_has_at_most_100_arguments(tmp_path):
    with pytest.raises(InputError, match="at most 100 arguments"):
        program_of(tmp_path, f"p({', '.join('1' * 101)}).")


def test_an_error_in_an_included_file_names_that_file(tmp_path):
    (tmp_path / "part.dl").write_text("\np(X).")
    with pytest.raises(InputError, match=r"part\.dl:2: variable X"):
        program_of(tmp_path, '@include "part.dl" .')


PIECES = [
    *'()(),,..XY_+-*/<>="\\%@:\n é\0',
    *[":-", "not ", "p", "q(X)", "min(", "count(", "1", "0", "2.5", "ex:a", "<urn:a>", '"t"', "^^", "@en", "(1)"],
    *["xsd:date", "!=", "@prefix ", "@include "],
]
SEEDS = [
    (Path(__file__).parents[2] / "queries" / "running_example" / "closure.dl").read_text(),
    'q(1). q("2020-01-01"^^xsd:date). (a) p(X, min(Y)) :- q(X), Y = X * 2 - 1, not r(X + 1, _), X != "t"@en.',
    "q(1). s(count(X, Y), ex:a) :- q(X), q(Y), X <= Y / 2. t() :- not s(_, _).",
]


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(random=st.randoms(use_true_random=True))
def test_damaged_text_runs_or_is_refused_with_its_line(tmp_path, random):
    text = random.choice(SEEDS)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(text))
        text = text[:at] + "".join(random.choices(PIECES, k=random.randint(0, 2))) + text[at + random.randint(0, 3) :]
    try:
        program = program_of(tmp_path, text)
        assert evaluate(program, {}, Dictionary(), program.defined).keys() == program.defined.keys()
    except InputError as error:
        assert re.search(r"rules\.dl:[1-9]\d*: ", str(error))

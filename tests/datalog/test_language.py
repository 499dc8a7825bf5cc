from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from egolink.datalog import pydatalog
from egolink.datalog.parser import load_program
from egolink.errors import InputError
from egolink.graph.terms import XSD
from tests.support.datalog import derive, program_of

TWO_AS_INT = f'"02"^^<{XSD}int>'
MIXED = {"v": {(2,), (TWO_AS_INT,), (10,), (2.5,), (date(2020, 1, 9),), ('"10"',), ("a",), ("b",)}}


def test_constants_are_spelt_as_in_rdf(tmp_path):
    text = r"""p(ex:a). p(<http://example/#b-1>). p(ex:c.d). p(-3). p(1.5). p("2020-01-02"^^xsd:date).
               p("50% \"off\"'; --"). p("chat"@fr).  % p(ex:comment)."""
    expected = {"a", "b-1", "c.d", -3, 1.5, date(2020, 1, 2), r'''"50% \"off\"'; --"''', '"chat"@fr'}
    assert derive(program_of(tmp_path, text), {})["p"] == {(value,) for value in expected}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("X < 10", {2, TWO_AS_INT, 2.5}),
        ("X = 2.0", {2, TWO_AS_INT}),
        ("X != 2", {10, 2.5, date(2020, 1, 9), '"10"', "a", "b"}),
        ('X > "2019-12-31"^^xsd:date', {date(2020, 1, 9)}),
        ('X = "2020-01-09+02:00"^^xsd:date', {date(2020, 1, 9)}),
        ("X > ex:a", {"b"}),
        ("X = ex:a", {"a"}),
    ],
)
def test_comparisons_go_by_value_within_a_kind_in_both_engines(tmp_path, condition, expected):
    program = program_of(tmp_path, f"p(X) :- v(X), {condition}.")
    assert derive(program, MIXED)["p"] == {(value,) for value in expected}
    assert derive(program, MIXED, evaluate=pydatalog.evaluate) == derive(program, MIXED)


@pytest.mark.parametrize(
    ("calculation", "expected"),
    [
        ("1 + X * 2", {5, 21, 6}),
        ("(X-1) * -1", {-1, -9, -1.5}),
        ("4 / (X - 2)", {0.5, 8}),
        ("X + 30", {32, 40, 32.5, date(2020, 2, 8)}),
        ('X - "2020-01-01"^^xsd:date', {8}),
    ],
)
def test_calculations_skip_what_they_do_not_apply_to(tmp_path, calculation, expected):
    program = program_of(tmp_path, f"p(Y) :- v(X), Y = {calculation}.")
    assert derive(program, MIXED)["p"] == {(value,) for value in expected}


def test_aggregates_span_all_rules_of_their_relation(tmp_path):
    text = """neighbours(X, count(Y)) :- edge(X, Y). neighbours(X, count(Y)) :- edge(Y, X).
              edges(count(X, Y)) :- edge(X, Y). loops(count(X)) :- edge(X, X).
              first(min(D)) :- day(D). last(max(D)) :- day(D)."""
    early, late = date(2019, 12, 31), date(2020, 1, 1)
    facts = {"edge": {("a", "b"), ("b", "a"), ("c", "a")}, "day": {(early,), (late,), ("unknown",)}}
    assert derive(program_of(tmp_path, text), facts) == {
        "neighbours": {("a", 2), ("b", 1), ("c", 1)},
        "edges": {(3,)},
        "loops": set(),
        "first": {(early,)},
        "last": {(late,)},
    }


def test_each_file_is_included_once_relative_to_its_includer(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "main.dl").write_text('@include "parts/a.dl" . @include "parts/b.dl" . (1) p(X) :- q(X).')
    (tmp_path / "parts" / "a.dl").write_text('@include "b.dl" . @include "../main.dl" .')
    (tmp_path / "parts" / "b.dl").write_text("(2) q(X) :- r(X, _).")
    program = load_program(tmp_path / "main.dl")
    assert [path.name for path in program.files] == ["main.dl", "a.dl", "b.dl"]
    assert (program.inputs, program.defined) == ({"r": 2}, {"p": 1, "q": 1})


def test_only_what_the_outputs_need_is_run(tmp_path):
    program = program_of(tmp_path, "p(X) :- v(X). endless(0). endless(N + 1) :- endless(N).")
    facts = {"v": {(1,)}, "unread": {(2,)}}
    for results in (
        derive(program, facts, ["p", "unread"]),
        derive(program, facts, ["p", "unread"], pydatalog.evaluate),
    ):
        assert results == {"p": {(1,)}, "unread": {(2,)}}
    with pytest.raises(InputError, match=r"rules.dl:1: the rule for endless uses arithmetic, which the pydatalog"):
        derive(program, facts, ["endless"], pydatalog.evaluate)


def test_a_relation_may_have_a_thousand_rules(tmp_path):
    program = program_of(tmp_path, "\n".join(f"p({number}) :- v({number})." for number in range(1000)))
    assert derive(program, {"v": {(7,), (999,), (1000,)}})["p"] == {(7,), (999,)}


def test_threads_do_not_see_each_others_facts(tmp_path):
    program = program_of(tmp_path, "path(X, Y) :- edge(X, Y). path(X, Z) :- path(X, Y), path(Y, Z).")

    def paths(steps):
        return len(derive(program, {"edge": {(step, step + 1) for step in range(steps)}})["path"])

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(paths, range(1, 30))) == [steps * (steps + 1) // 2 for steps in range(1, 30)]

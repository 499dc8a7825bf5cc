import numpy as np
import pytest

from egolink.errors import InputError
from egolink.evaluate.folds import find_groups
from egolink.evaluate.leaks import check_leaks
from tests.support.cohorts import OUTCOME, boxes, by_chance, by_clashes, ex

NOTE = ex("note")


def check(cohort, **target):
    _, knowledge, examples, target = cohort.build(**target)
    return check_leaks(knowledge, examples, find_groups(knowledge, examples, "holds"), target)


def with_triples(triples_of, outcome=by_chance):
    cohort = boxes(outcome)
    for at, (each, label) in enumerate(cohort.labels.items()):
        cohort.triples += triples_of(at, each, label == ex("bad"))
    return cohort


LEAKS = {
    "the opposite": lambda at, each, bad: [(each, NOTE, ex("good" if bad else "bad"))],
    "reversed": lambda at, each, bad: [(ex(f"set{bad}"), NOTE, each)],
    "a part of the cohort": lambda at, each, bad: [(each, NOTE, f'"{bad}"')] * (at < 40),
    "one class": lambda at, each, bad: [(each, NOTE, f'"day {at}"')] * bad,
    "a part of one class": lambda at, each, bad: [(each, NOTE, '"stopped"')] * (bad and at < 70),
    "a few stale values": lambda at, each, bad: [(each, NOTE, f'"{bad ^ (at < 4)}"')],
    "finer than the classes": lambda at, each, bad: [(each, NOTE, f'"{bad} {at % 7}"')],
    "among innocent values": lambda at, each, bad: (
        [(each, NOTE, ex(f"tag{at % 97}")), (each, NOTE, ex(f"mark{at % 89}"))] + [(each, NOTE, ex("failed"))] * bad
    ),
    "behind a node": lambda at, each, bad: [(each, ex("visit"), ex(f"v{at}")), (ex(f"v{at}"), NOTE, f'"{bad}"')],
}
INNOCENT = {
    "an identifier sorted by class": lambda at, each, bad: [(each, NOTE, f'"{at + 1000 * bad}"')],
    "an identifier shared by a few of one class": lambda at, each, bad: [(each, NOTE, f'"{at // 4} {bad}"')],
    "a constant": lambda at, each, bad: [(each, NOTE, ex("Box"))],
    "a good predictor": lambda at, each, bad: [(each, NOTE, f'"{bad ^ (at % 10 < 3)}"')],
    "a rare fact in one class": lambda at, each, bad: [(each, NOTE, '"rare"')] * (bad and at < 20),
}
NOISY = {
    "one in twenty wrong": lambda at, each, bad: [(each, NOTE, f'"{bad ^ (at % 20 == 0)}"')],
    "by its presence": lambda at, each, bad: [(each, NOTE, f'"day {at}"')] * (bad ^ (at % 7 == 0)),
    "finer than the classes": lambda at, each, bad: [(each, NOTE, f'"{bad ^ (at % 7 == 0)} {at % 4}"')],
    "a part of the cohort": lambda at, each, bad: [(each, NOTE, f'"{bad ^ (at % 10 == 0)}"')] * (at < 90),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_predicate_that_gives_the_answer_away_is_named(leak):
    with pytest.raises(InputError, match=f"the predicate {NOTE}.* gives the answer away"):
        check(with_triples(LEAKS[leak]))


@pytest.mark.parametrize("case", INNOCENT)
def test_no_false_alarm(case):
    assert [caution for caution in check(with_triples(INNOCENT[case], by_clashes)) if NOTE in caution] == []


@pytest.mark.parametrize("case", NOISY)
def test_a_noisy_copy_is_pointed_out(case):
    (caution,) = check(with_triples(NOISY[case]))
    assert f"Possible leak: the predicate {NOTE} alone" in caution


@pytest.mark.parametrize("name", ["note", NOTE[1:-1]])
def test_what_is_known_beforehand_may_settle_the_class(name):
    assert check(with_triples(LEAKS["the opposite"]), known_beforehand=[name]) == []


def test_a_relation_is_named_too():
    cohort = boxes(by_chance)
    cohort.deduced["failed"] = [(each,) for each, label in cohort.labels.items() if label == ex("bad")]
    with pytest.raises(InputError, match="the relation failed"):
        cohort.assess()


def test_the_target_property_itself_is_refused():
    with pytest.raises(InputError, match="the property to predict"):
        check(with_triples(lambda at, each, bad: [(each, f"<{OUTCOME}>", ex("bad"))] * (at == 0)))


@pytest.mark.parametrize(
    "values",
    [lambda grade: np.delete(np.arange(4), grade), lambda grade: [grade // 2]],
    ids=["the other classes", "coarser than the classes"],
)
def test_leaks_among_four_classes(values):
    cohort = boxes(lambda items, clashes, random: str(random.integers(4)))
    for each, label in cohort.labels.items():
        cohort.triples += [(each, NOTE, f'"{value}"') for value in values(int(label[-2]))]
    with pytest.raises(InputError, match=NOTE):
        check(cohort)

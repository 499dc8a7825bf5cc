import pytest
from pydantic import ValidationError

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from egolink.predict.examples import Examples
from egolink.predict.settings import PredictorSettings, Target
from tests.support.cohorts import OUTCOME, box, ex


def read(rows, variables=("subject", "value"), **target):
    terms = Dictionary()
    return Examples.from_labels(variables, rows, terms, Target(property=OUTCOME, **target), source="labels.rq"), terms


def test_values_are_merged_and_unknown_ones_are_counted_and_predicted():
    values = [ex("CR"), '"SD"@en', ex("PD"), '"NE"', None]
    examples, terms = read(
        [(box(at), value) for at, value in enumerate(values)], merge={"CR": "good", "SD": "good"}, unknown=["NE"]
    )
    assert examples.class_counts == {"PD": 1, "good": 2}
    assert terms.decode(examples.unlabelled) == [box(3), box(4)]
    assert examples.left_out == 1
    assert examples.class_terms == (ex("PD"), "<urn:egolink:class:good>")


def test_conflicting_labels_are_named():
    with pytest.raises(InputError, match=r"labels.rq gives conflicting labels: .*box0001> has bad and good"):
        read([(box(0), ex("bad")), (box(1), ex("good")), (box(1), ex("bad"))])


def test_values_that_mean_the_same_or_nothing_do_not_conflict():
    examples, _ = read([(box(0), ex(value)) for value in ("good", "CR", "NE")], merge={"CR": "good"}, unknown=["NE"])
    assert (examples.class_counts, examples.left_out) == ({"good": 1}, 0)


def test_groups_and_covariates_line_up_with_subjects_whatever_the_row_order():
    rows = [(box(1), ex("bad"), None, '"IV"'), (box(0), ex("good"), ex("p"), None)]
    examples, terms = read(rows, ("subject", "value", "group", "stage"))
    assert terms.decode(examples.subjects) == [box(0), box(1)]
    assert (examples.groups, examples.covariates) == ([ex("p"), None], {"stage": [None, "IV"]})


@pytest.mark.parametrize(
    ("variables", "rows", "target", "message"),
    [
        (("subject", "response"), [], {}, r"does not select \?value"),
        (("subject", "value"), [(None, ex("good"))], {}, r"\?subject is unbound"),
        (("subject", "value"), [(box(0), ex("god"))], {"classes": ["good", "bad"]}, "not among the classes.*god"),
        (("subject", "value"), [(box(at), f'"{at}"') for at in range(101)], {}, "limit is 100 classes"),
        (("subject", "value", "group"), [(box(0), None, ex("p")), (box(0), None, ex("q"))], {}, r"several .* \?group"),
    ],
)
def test_bad_labels_are_refused(variables, rows, target, message):
    with pytest.raises(InputError, match=message):
        read(rows, variables, **target)


@pytest.mark.parametrize(
    "settings",
    [
        lambda: Target(property="outcome"),
        lambda: Target(property=OUTCOME, classes=["a", "b"], merge={"c": "d"}),
        lambda: Target(property=OUTCOME, classes=["a", "b"], unknown=["a"]),
        lambda: PredictorSettings(members="holds"),
        lambda: PredictorSettings(documented=["holds"], deduced=["holds"]),
    ],
)
def test_contradictory_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        settings()

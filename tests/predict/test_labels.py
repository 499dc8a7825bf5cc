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


def read_values(*values, **target):
    return read([(box(at), value) for at, value in enumerate(values)], **target)[0]


def test_settings_match_values_whatever_their_case_and_spacing():
    examples = read_values(
        *(ex("pr"), ex("partial_response"), '"Partial-Response."', ex("LowEffect"), ex("effective"), ex("n.e")),
        classes=["Effective", "Low effect"],
        merge={"PR": "low_effect", "Partial response": "Low effect"},
        unknown=["N.E."],
    )
    assert (examples.class_counts, examples.left_out) == ({"Effective": 1, "Low effect": 4}, 1)


def test_spellings_of_one_value_are_one_class_but_signs_count(caplog):
    examples = read_values('"Low effect"', ex("low_effect"), '"HER2+"', '"HER2-"', '"1"', '"-1"')
    assert examples.class_counts == {"-1": 1, "1": 1, "HER2+": 1, "HER2-": 1, "low_effect": 2}
    assert "'Low effect' and 'low_effect' are taken as one class" in caplog.text


def test_the_word_unknown_is_a_class_only_if_declared(caplog):
    values = ex("good"), '"Unknown"'
    assert read_values(*values, classes=["good", "unknown"]).class_counts == {"good": 1, "unknown": 1}
    assert read_values(*values, unknown=["unknown"]).left_out == 1
    assert not caplog.text
    assert read_values(*values).class_counts == {"good": 1}
    assert "'Unknown' is taken to mean unknown" in caplog.text


def test_unlabelled_entities_keep_their_groups():
    examples, _ = read([(box(0), None, ex("p")), (box(0), None, None)], ("subject", "value", "group"))
    assert examples.group_of == {box(0): ex("p")}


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
        lambda: Target(property=OUTCOME, classes=["a b", "A_B"]),
        lambda: Target(property=OUTCOME, merge={"PR": "a", "pr": "b"}),
        lambda: PredictorSettings(members="holds"),
        lambda: PredictorSettings(documented=["holds"], deduced=["holds"]),
    ],
)
def test_contradictory_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        settings()

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.cohorts import DEDUCED_EFFECTS
from benchmarks.verdicts import Size, run_trial
from egolink.evaluate import verdicts
from egolink.evaluate.folds import assign_folds, find_groups
from egolink.graph.dictionary import Dictionary
from tests.support.cohorts import QUICK, Boxes, box, boxes, by_chance, by_clashes, by_items, ex


@pytest.mark.parametrize(
    ("outcome", "verdict", "helps"),
    [
        (by_clashes, "better_than_chance", True),
        (by_items, "better_than_chance", False),
        (by_chance, "no_evidence", False),
    ],
)
def test_verdicts_follow_the_truth(outcome, verdict, helps):
    assessment, _, _ = boxes(outcome).assess()
    metrics = json.loads(json.dumps(assessment.metrics, allow_nan=False))
    assert (metrics["verdict"], metrics["deduction_helps"]) == (verdict, helps)
    assert metrics["auc_low"] < metrics["auc"] < metrics["auc_high"]
    assert metrics["calibration_error"] < 0.1
    assert {"auc_basic", "auc_random", "auc_members", "auc_member_count", "auc_without_embeddings"} <= set(metrics)


def test_a_verdict_near_the_threshold_is_called_close():
    validation = boxes(by_chance, count=60).assess(embeddings=False)[0].validation
    close = ["close call" in verdicts.in_words(replace(validation, p_value=p)) for p in (0.01, 0.045, 0.06, 0.3)]
    assert close == [False, True, True, False]


def test_a_planted_effect_of_deduced_interactions_is_nearly_all_recovered():
    trial = run_trial("threshold", DEDUCED_EFFECTS["threshold"], 0, Size(800, 60, QUICK))
    assert trial.better_than_chance
    assert trial.auc > max(trial.generating_auc - 0.04, trial.basic_auc)


def test_repeated_lines_of_a_patient_do_not_pass_for_prediction():
    cohort = boxes(by_chance, count=60)
    lines = {each: [f"{each[:-1]}_{line}>" for line in range(5)] for each in cohort.labels}
    repeated = Boxes(
        {line: label for each, label in cohort.labels.items() for line in lines[each]},
        {"holds": [(line, item) for each, item in cohort.documented["holds"] for line in lines[each]]},
        {},
        [],
    )
    assert repeated.assess(members=None)[0].metrics["auc"] > 0.7
    by_members = repeated.assess()[0].metrics
    repeated.columns["group"] = {line: each for each in lines for line in lines[each]}
    by_patient = repeated.assess(members=None)[0].metrics
    for metrics in (by_members, by_patient):
        assert (metrics["groups"], metrics["verdict"]) == (60, "no_evidence")


def test_a_folds_labels_do_not_reach_its_scores_or_their_calibration():
    cohort = boxes(by_clashes)
    before, knowledge, examples = cohort.assess(embeddings=False)
    fold = assign_folds(find_groups(knowledge, examples, "holds"), 5, 0) == 2
    cohort.labels |= dict.fromkeys(knowledge.terms.decode(examples.subjects[fold]), ex("good"))
    after, _, _ = cohort.assess(embeddings=False)
    unchanged = np.isclose(before.validation.probabilities, after.validation.probabilities).all(axis=1)
    assert (unchanged == fold).all()


def test_results_do_not_depend_on_ids_or_row_order():
    cohort = boxes(by_clashes, unlabelled=10)
    first, knowledge, examples = cohort.assess()
    for rows in (cohort.triples, cohort.added_triples, cohort.documented["holds"], cohort.deduced["clash"]):
        rows.reverse()
    second, other_knowledge, other_examples = cohort.assess(terms=Dictionary(list(knowledge.terms)[::-1]))
    assert first.metrics == second.metrics
    one = first.model.predict(knowledge, examples.unlabelled)
    other = second.model.predict(other_knowledge, other_examples.unlabelled)
    assert (one.probabilities == other.probabilities).all()
    assert (one.reasons, one.similar) == (other.reasons, other.similar)


def test_four_classes_of_which_one_is_rare():
    def graded(items, clashes, random):
        return f"grade{min(len(clashes), 2) if random.random() < 0.7 else random.integers(3)}"

    cohort = boxes(graded, unlabelled=5)
    cohort.labels[box(0)] = ex("rare")
    assessment, knowledge, examples = cohort.assess()
    assert assessment.metrics["auc"] > 0.75
    assert assessment.metrics["deduction_helps"]
    probabilities = assessment.model.predict(knowledge, examples.unlabelled).probabilities
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities[:, 3] < 0.05).all()


def test_covariates_are_baselines_and_not_features():
    cohort, random = boxes(by_chance), np.random.default_rng(0)
    bad = {each: label == ex("bad") for each, label in cohort.labels.items()}
    cohort.columns = {
        "stage": {each: '"IV"' if own ^ (random.random() < 0.2) else '"II"' for each, own in bad.items()},
        "age": {each: f'"{random.normal(60 + 15 * own, 10)}"' for each, own in list(bad.items())[10:]},
        "never_given": {},
    }
    metrics = cohort.assess()[0].metrics
    assert min(metrics["auc_covariate_stage"], metrics["auc_covariate_age"]) > 0.7
    assert metrics["verdict"] == "no_evidence"
    assert "auc_covariate_never_given" not in metrics


def test_triples_alone_are_enough():
    cohort = boxes(by_items, unlabelled=1)
    assessment, knowledge, examples = Boxes(cohort.labels, {}, {}, cohort.triples).assess()
    assert (assessment.metrics["verdict"], assessment.metrics["deduction_helps"]) == ("better_than_chance", False)
    assert assessment.validation.controls == []
    reasons = assessment.model.predict(knowledge, examples.subjects[:20]).reasons
    strongest = max((reason for own in reasons for reason in own), key=lambda reason: reason.strength)
    assert strongest.relation == ex("holds")
    assert strongest.arguments[1] in {ex("item0"), ex("item1"), ex("item2")}


def test_entities_with_no_facts_at_all_give_no_evidence():
    assessment, knowledge, examples = Boxes(boxes(by_items, unlabelled=1).labels, {}, {}, []).assess()
    assert (assessment.metrics["auc"], assessment.metrics["verdict"]) == (0.5, "no_evidence")
    assert not assessment.model.predict(knowledge, examples.unlabelled).scored.any()


def test_too_few_labels_give_an_unvalidated_model():
    assessment, knowledge, examples = boxes(by_items, count=12, unlabelled=3).assess()
    assert "Too few labels" in assessment.message
    assert (assessment.validation, assessment.metrics["auc"], assessment.model.validated) == (None, None, False)
    assert assessment.model.predict(knowledge, examples.unlabelled).scored.all()


@pytest.mark.parametrize(("count", "message"), [(0, "No box has a known value"), (30, "Every labelled box is good")])
def test_without_two_classes_there_is_no_model(count, message):
    assessment, _, _ = boxes(lambda *_: "good", count=count, unlabelled=3).assess()
    assert assessment.model is None
    assert message in assessment.message
    assert (assessment.metrics["labelled"], assessment.metrics["unlabelled"]) == (count, 3)

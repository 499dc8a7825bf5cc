import numpy as np
import pytest

from egolink.embed.settings import Training
from egolink.predict import link
from egolink.predict.model import Model
from tests.support.cohorts import OUTCOME, Boxes, box, boxes, by_chance, ex

BRISK = Training(model="TransE", dimensions=8, epochs=30, batch_size=512, learning_rate=0.05)


def two_families():
    random = np.random.default_rng(0)
    family = {box(at): at % 2 for at in range(240)}
    labels = {each: ex("bad" if random.random() < (0.1, 0.9)[own] else "good") for each, own in family.items()}
    triples = [(each, ex(f"trait{k}"), ex(f"family{k}_{own}")) for each, own in family.items() for k in range(3)]
    return Boxes(labels | {box(at): None for at in range(200, 240)}, {}, {}, triples)


@pytest.mark.parametrize("side", ["head", "tail"])
def test_it_completes_the_missing_triple_on_either_side(side, tmp_path):
    assessment, knowledge, examples = two_families().assess(name="link", target={"side": side}, training=BRISK)
    assert assessment.metrics["verdict"] == "better_than_chance"
    assessment.model.save(tmp_path)
    model = Model.load(tmp_path)
    predicted = np.array(model.predict(knowledge, examples.unlabelled).predicted)
    assert (predicted == ["good", "bad"] * 20).mean() > 0.8
    assert not model.predict(knowledge, knowledge.terms.encode([ex("new")])).scored[0]


def test_all_fits_train_in_one_call_and_none_holds_a_held_out_label(monkeypatch):
    calls, train = [], link.train
    monkeypatch.setattr(link, "train", lambda fits, **where: calls.append(fits) or train(fits, **where))
    assessment, _, _ = boxes(by_chance, count=100).assess(name="link")
    (fits,) = calls
    shown = [(fit.graph.triples[:, 1] == fit.graph.relations.index(f"<{OUTCOME}>")).sum() for fit in fits]
    assert sorted(shown) == pytest.approx([60] * 5 + [80] * 15 + [100], abs=1)
    assert assessment.metrics["verdict"] == "no_evidence"


def test_one_label_gives_unvalidated_scores():
    holds = [(box(at), ex("holds"), ex(f"item{item}")) for at in (0, 1) for item in range(at, at + 4)]
    cohort = Boxes({box(0): ex("bad"), box(1): None}, {}, {}, holds)
    assessment, knowledge, examples = cohort.assess(name="link", target={"classes": ["good", "bad"]}, training=BRISK)
    assert (assessment.metrics["validated"], assessment.metrics["verdict"]) == (False, "no_evidence")
    predictions = assessment.model.predict(knowledge, examples.unlabelled)
    assert predictions.scored[0]
    assert predictions.predicted == ["bad"]


@pytest.mark.parametrize(("model", "sampler"), [("RotatE", "bernoulli"), ("UM", "uniform"), ("ERMLP", "bernoulli")])
@pytest.mark.parametrize("name", ["link", "ego"])
def test_other_models_and_samplers_give_probabilities(name, model, sampler):
    training = Training(model=model, sampler=sampler, dimensions=32, epochs=1)
    assessment, knowledge, examples = boxes(by_chance, count=12, unlabelled=3).assess(name=name, training=training)
    probabilities = assessment.model.predict(knowledge, examples.unlabelled).probabilities
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert len(np.unique(probabilities[:, 0])) > 1

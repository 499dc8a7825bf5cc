import subprocess
import sys

import numpy as np
import pytest

from egolink.embed.settings import Training
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from egolink.graph.wording import RelationSpec, Wording
from egolink.predict.knowledge import Knowledge
from egolink.predict.model import Model
from tests.support.cohorts import box, boxes, by_clashes, by_items, encode, ex


@pytest.fixture(scope="module")
def cohort():
    return boxes(by_clashes, unlabelled=20)


@pytest.fixture(scope="module")
def trained(cohort):
    return cohort.assess()


@pytest.fixture
def folder(trained, tmp_path):
    trained[0].model.save(tmp_path)
    return tmp_path


def predict_new(model, items, clashes=()):
    terms = Dictionary()
    documented = encode(terms, {"holds": [(ex("new"), item) for item in items]})
    deduced = {"clash": terms.encode_rows([(ex("new"), item) for item in clashes], 2)}
    return model.predict(Knowledge(terms, np.empty((0, 3), np.int32), documented, deduced), terms.encode([ex("new")]))


def test_a_loaded_model_predicts_the_same_and_remembers_its_verdict(trained, folder):
    assessment, knowledge, examples = trained
    loaded = Model.load(folder)
    before, after = (model.predict(knowledge, examples.unlabelled) for model in (assessment.model, loaded))
    assert (after.probabilities == before.probabilities).all()
    assert (after.reasons, after.similar) == (before.reasons, before.similar)
    assert (loaded.validated, loaded.verdict) == (True, "better_than_chance")


def test_a_new_entity_gets_the_planted_probability_and_the_facts_behind_it(folder):
    model, items = Model.load(folder), [ex("item1"), ex("item2"), ex("item3")]
    calm, clashing = predict_new(model, items), predict_new(model, items, items[:2])
    assert (calm.predicted, clashing.predicted) == (["good"], ["bad"])
    assert [calm.probabilities[0, 0], clashing.probabilities[0, 0]] == pytest.approx([0.15, 0.85], abs=0.08)
    wording = Wording({"clash": RelationSpec(columns=("box", "item"), says="{item} may clash")})
    assert {reason.sentence(wording) for reason in clashing.reasons[0][:2]} == {
        "item1 may clash (hypothesis): associated with bad",
        "item2 may clash (hypothesis): associated with bad",
    }


def test_similar_entities_share_members_and_unseen_members_are_flagged(cohort, folder):
    items = [item for each, item in cohort.documented["holds"] if each == box(7)]
    predictions = predict_new(Model.load(folder), [*items, ex("stranger")])
    closest = predictions.similar[0][0]
    assert (closest.subject, ex(closest.label)) == (box(7), cohort.labels[box(7)])
    assert closest.similarity == pytest.approx(len(items) / (len(items) + 1))
    assert predictions.unseen == [[ex("stranger")]]


def test_an_entity_with_no_facts_is_marked_and_gets_the_shares_of_the_classes(trained):
    assessment, knowledge, examples = trained
    predictions = assessment.model.predict(knowledge, knowledge.terms.encode([ex("empty")]))
    assert not predictions.scored[0]
    assert predictions.probabilities[0, 1] == pytest.approx(examples.labels.mean(), abs=0.01)


def test_embeddings_carry_an_effect_to_a_member_that_no_labelled_entity_has():
    cohort = boxes(by_items, count=0)
    random = np.random.default_rng(0)
    holds = [(box(at), ex(f"item{at % 200}")) for at in range(400)]
    cohort.documented, cohort.deduced = {"holds": holds}, {}
    cohort.triples = [
        (ex(f"item{at}"), ex(f"trait{k}"), ex(f"family{k}_{at % 2}")) for at in range(202) for k in range(3)
    ]
    cohort.labels = {box(at): ex("bad" if random.random() < (0.2, 0.8)[at % 2] else "good") for at in range(400)}
    cohort.documented["holds"] += [(ex("even"), ex("item200")), (ex("odd"), ex("item201"))]
    cohort.labels |= {ex("even"): None, ex("odd"): None}
    training = Training(model="TransE", dimensions=8, epochs=60, learning_rate=0.05)
    assessment, knowledge, examples = cohort.assess(training=training)
    assert assessment.metrics["auc"] > 0.7 > 0.6 > assessment.metrics["auc_without_embeddings"]
    assert assessment.model.predict(knowledge, examples.unlabelled).predicted == ["good", "bad"]


def test_scoring_does_not_import_torch(folder):
    script = (
        "import pathlib, sys; from egolink.predict.model import Model; "
        "Model.load(pathlib.Path(sys.argv[1])); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, folder], check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ego.safetensors", "", "cannot be read"),
        ("model.json", '{"format_version": 99}', "format version 99"),
        ("known.json", '{"format_version": 1}', "damaged"),
    ],
)
def test_a_damaged_model_is_refused(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Model.load(folder)

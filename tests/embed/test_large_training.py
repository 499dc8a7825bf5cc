import logging

import numpy as np
import pytest
import torch

from egolink.embed.large import training as large
from egolink.embed.large.batches import Batches
from egolink.embed.large.defaults import completed
from egolink.embed.large.learner import Learner, initial_state, part
from egolink.embed.large.questions import both_ways
from egolink.embed.large.ranker import Ranker
from egolink.embed.large.settings import RankTraining
from egolink.embed.large.training import Run, train
from egolink.embed.models.catalogue import make_model
from egolink.embed.settings import FAST_MODELS
from egolink.errors import EgolinkError
from egolink.evaluate.ranking_splits import numbered
from egolink.graph.triples import Graph
from tests.support.links import split_of

GRAPH, VALID, _ = numbered(*split_of())
ENTITIES, RELATIONS = len(GRAPH.entities), len(GRAPH.relations)
DIRECTED = both_ways(GRAPH.triples, RELATIONS)
RANDOM_MRR = np.mean(1 / np.arange(1, ENTITIES + 1))


def quick(**changes):
    return RankTraining(**{"dimensions": 16, "epochs": 3, "batch_size": 64, "negatives": ENTITIES} | changes)


def learner_of(training):
    """Its weights are far from zero, and it computes in 32 bits."""
    model, random = make_model(training.model, training.dimensions), np.random.default_rng(0)
    state = initial_state(model, ENTITIES, 2 * RELATIONS, random)
    for table in part(state, "weights").values():
        table[:] = random.normal(0, 0.5, table.shape)
    learner = Learner(model, training, state, torch.device("cpu"))
    learner._precision = torch.float32
    return learner


def links_of(batch):
    entities = np.arange(ENTITIES) if batch.candidates is None else batch.candidates
    asked = batch.questions
    return np.column_stack([entities[batch.heads[asked]], batch.relations[asked], entities[batch.tails]])


def same_weights(first, second):
    tables, others = first.ranker.embedding.weights, second.ranker.embedding.weights
    return all(np.array_equal(table, others[name]) for name, table in tables.items())


@pytest.mark.parametrize("model", FAST_MODELS)
def test_each_model_learns_from_shared_negatives_and_scores_as_its_embedding_does(model):
    trained = train(GRAPH, VALID[:60], quick(model=model, negatives=32), seed=0)
    assert trained.valid_mrr > 3 * RANDOM_MRR
    questions = DIRECTED[::500]
    for chunk, scores in trained.ranker.scores(questions):
        triples = [(head, relation, tail) for head, relation, _ in questions[chunk] for tail in range(ENTITIES)]
        expected = trained.ranker.embedding.score(np.array(triples))
        np.testing.assert_allclose(scores.cpu().ravel(), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("model", FAST_MODELS)
def test_a_one_to_all_step_lowers_each_models_loss(model):
    training = quick(model=model, learning_rate=0.01, regularisation=0)
    learner, batch = learner_of(training), next(Batches(GRAPH, training).epoch(np.random.default_rng(0)))
    assert batch.candidates is None
    learner.step(batch)  # also applies the constraints
    before = learner.loss(learner.weights, batch)
    learner.step(batch)
    assert learner.loss(learner.weights, batch) < before


@pytest.mark.parametrize("negatives", [20, ENTITIES - 1, ENTITIES])
def test_an_epoch_has_each_link_once_each_way(negatives):
    batches = list(Batches(GRAPH, quick(negatives=negatives)).epoch(np.random.default_rng(0)))
    assert sorted(np.concatenate([links_of(batch) for batch in batches]).tolist()) == sorted(DIRECTED.tolist())
    assert all(b.candidates is None or len(set(b.candidates)) == len(b.candidates) for b in batches)


def test_shared_questions_give_the_gradient_of_plain_one_to_all_with_n3():
    training = quick()
    learner, batch = learner_of(training), next(Batches(GRAPH, training).epoch(np.random.default_rng(0)))
    tables = {name: table.clone().requires_grad_() for name, table in learner.weights.items()}
    entities, relations = (torch.view_as_complex(tables[name]) for name in ("entity", "relation"))
    heads, kinds, tails = torch.from_numpy(links_of(batch)).T
    h, r, t = entities[heads], relations[kinds], entities[tails]
    loss = torch.nn.functional.cross_entropy(((h * r) @ entities.conj().T).real, tails, reduction="sum")
    (loss + training.regularisation * sum((rows.abs() ** 3).sum() for rows in (h, r, t))).backward()
    learner.step(batch)
    for name, squares in part(learner.state(), "squared_gradients").items():
        np.testing.assert_allclose(np.sqrt(squares), tables[name].grad.abs(), rtol=1e-3, atol=1e-4)


def test_sampled_candidates_estimate_the_loss_over_all_entities():
    def epoch_loss(training):
        learner, total = learner_of(training), 0
        for batch in Batches(GRAPH, training).epoch(np.random.default_rng(0)):
            rows = slice(None) if batch.candidates is None else batch.candidates
            total += learner.loss(learner.weights | {"entity": learner.weights["entity"][rows]}, batch).item()
        return total

    assert epoch_loss(quick(negatives=32, batch_size=16)) == pytest.approx(epoch_loss(quick()), rel=0.02)


def test_a_sampled_step_changes_only_its_candidates():
    training = quick(negatives=8, batch_size=8)
    learner, batch = learner_of(training), next(Batches(GRAPH, training).epoch(np.random.default_rng(0)))
    before = learner.weights["entity"].clone()
    learner.step(batch)
    changed = (learner.weights["entity"] != before).flatten(1).any(1)
    assert np.flatnonzero(changed).tolist() == sorted(batch.candidates)
    assert changed.sum() < ENTITIES / 3


def test_the_size_of_the_graph_chooses_the_scoring_unless_it_is_set():
    wide = Graph([f"<urn:{number}>" for number in range(20_000)], GRAPH.relations, GRAPH.triples)
    assert completed(RankTraining(), GRAPH).negatives == ENTITIES
    assert completed(RankTraining(), wide).negatives == 256
    assert completed(RankTraining(model="TransE"), wide).negatives == 128
    assert completed(RankTraining(negatives=300, dimensions=7), GRAPH).model_dump(
        include={"negatives", "dimensions"}
    ) == {"negatives": 300, "dimensions": 7}


def test_training_stops_early_and_keeps_the_best_epoch():
    trained = train(GRAPH, VALID, quick(epochs=200, patience=2, learning_rate=0.5), seed=0)
    assert len(trained.history) == trained.best_epoch + 2 < 200
    assert same_weights(trained, train(GRAPH, VALID, quick(epochs=trained.best_epoch, learning_rate=0.5), seed=0))


def test_the_seed_decides_the_result():
    first, again, other = (train(GRAPH, VALID, quick(negatives=32), seed) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


@pytest.mark.parametrize("training", [quick(), quick(model="TransE", negatives=32)], ids=["all", "sampled"])
def test_an_interrupted_fit_resumes_to_the_same_result(training, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(large, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    run = Run(GRAPH, VALID, training, 0, tmp_path)
    list(run.epoch())
    run.validate()
    next(run.epoch())
    assert not Run(GRAPH, VALID[1:], training, 0, tmp_path).history
    with caplog.at_level(logging.INFO):
        resumed, whole = train(GRAPH, VALID, training, 0, checkpoints=tmp_path), train(GRAPH, VALID, training, 0)
    assert "after epoch 1" in caplog.text
    assert resumed.history == whole.history
    assert same_weights(resumed, whole)


def test_divergence_is_an_error_and_not_a_score():
    run = Run(GRAPH, VALID, quick(), 0)
    run._learner.weights["entity"][0] = torch.nan
    with pytest.raises(EgolinkError, match="diverged"):
        run.validate()


def test_a_saved_ranker_loads_and_exports_to_pykeen(tmp_path):
    ranker = train(GRAPH, VALID, quick(epochs=1), seed=0).ranker
    ranker.save(tmp_path)
    loaded = Ranker.load(tmp_path)
    assert (loaded.entities, loaded.relations) == (GRAPH.entities, GRAPH.relations)
    exported = loaded.embedding.to_pykeen().score_hrt(torch.from_numpy(DIRECTED[::50])).detach().ravel()
    np.testing.assert_allclose(exported, ranker.embedding.score(DIRECTED[::50]), atol=1e-4)

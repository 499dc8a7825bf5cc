"""Seeds, workers, checkpoints and notices."""

import logging
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from egolink import progress
from egolink.embed import legs, workers
from egolink.embed.settings import FAST_MODELS, Training
from egolink.embed.training import Fit, train, train_each
from egolink.errors import EgolinkError, InputError
from egolink.graph.rows import contains, distinct
from egolink.graph.triples import Graph
from tests.support.embeddings import assert_identical, random_graph

FITS = [
    Fit(random_graph(100 + 60 * seed, 20 + seed), Training(model=model, epochs=3, batch_size=32, dimensions=16), seed)
    for model in ("TransH", "SE", "QuatE")
    for seed in range(3)
]


@pytest.fixture
def steps_taken(monkeypatch):
    """Makes legs short, so that they end inside epochs, and records the steps of each."""
    monkeypatch.setattr(legs, "WORK_PER_LEG", 0)
    monkeypatch.setattr(legs, "_LEAST_STEPS_PER_LEG", 5)
    taken = []

    def run_leg(states, steps):
        taken.append(steps * len(states))
        return legs.run_leg(states, steps)

    monkeypatch.setattr(workers, "run_leg", run_leg)
    return taken


@pytest.fixture(scope="module")
def alone():
    return [train([fit])[0] for fit in FITS]


def test_results_are_the_same_in_stacks_and_in_a_pool(alone):
    assert_identical(train(FITS, processes=1), alone)
    assert_identical(train(FITS[::-1], processes=2), alone[::-1])


def test_another_seed_gives_another_result(alone):
    assert not np.array_equal(train([replace(FITS[0], seed=1)])[0].vectors(), alone[0].vectors())


def test_an_interrupted_study_resumes_and_repeats_no_step(alone, steps_taken, tmp_path):
    results = train_each(FITS, checkpoints=tmp_path)
    for _ in range(4):
        next(results)
    results.close()
    assert 0 < sum(steps_taken) < sum(fit.steps for fit in FITS)

    assert_identical(train(FITS, checkpoints=tmp_path), alone)
    assert_identical(train(FITS, checkpoints=tmp_path), alone)
    assert sum(steps_taken) == sum(fit.steps for fit in FITS)


def test_a_fit_interrupted_within_an_epoch_resumes(alone, steps_taken, tmp_path, monkeypatch):
    @contextmanager
    def interrupt_after_a_leg(description, total):
        def advance(amount):
            raise KeyboardInterrupt

        yield advance

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(progress, "task", interrupt_after_a_leg)
        train(FITS[:1], checkpoints=tmp_path)
    assert steps_taken == [5]
    assert_identical(train(FITS[:1], checkpoints=tmp_path), alone[:1])
    assert sum(steps_taken) == FITS[0].steps


def test_a_checkpoint_is_not_used_for_other_data_settings_or_seeds(tmp_path):
    fit = FITS[0]
    others = [
        replace(fit, seed=9),
        replace(fit, training=fit.training.model_copy(update={"sampler": "bernoulli"})),
        replace(fit, graph=replace(fit.graph, triples=fit.graph.triples[1:])),
    ]
    train([fit], checkpoints=tmp_path)
    assert_identical(train(others, checkpoints=tmp_path), train(others))


def test_a_damaged_checkpoint_is_reported_and_replaced(alone, tmp_path, caplog):
    train(FITS[:1], checkpoints=tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-10])
    assert_identical(train(FITS[:1], checkpoints=tmp_path), alone[:1])
    assert "damaged" in caplog.text


def test_progress_adds_up_to_its_total(steps_taken, monkeypatch):
    left = []

    @contextmanager
    def task(description, total):
        left.append(total)
        yield lambda amount: left.append(left[-1] - amount)

    monkeypatch.setattr(progress, "task", task)
    train(FITS)
    assert len(left) > len(FITS) + 1
    assert left[-1] == 0


def test_it_says_when_it_uses_the_cpu(caplog, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with caplog.at_level(logging.INFO, "egolink"):
        train(FITS[:1])
    assert "uses the CPU" in caplog.text


# PyKEEN's default regulariser for RESCAL is so strong that it shrinks every weight to nothing.
@pytest.mark.parametrize("model", [model for model in FAST_MODELS if model != "RESCAL"])
def test_a_model_learns_held_out_links_within_groups(model):
    names = random_graph(entities=40, relations=1)
    pairs = np.array([(head, 0, tail) for head in range(40) for tail in range(40) if head != tail], np.int32)
    within = pairs[:, 0] // 10 == pairs[:, 2] // 10
    known = distinct(np.random.default_rng(0).permutation(pairs[within])[:280])
    training = Training(model=model, epochs=100, dimensions=16, learning_rate=0.03, batch_size=140)
    (embedding,) = train([Fit(Graph(names.entities, names.relations, known), training, 0)])
    held_out, absent = embedding.score(pairs[within & ~contains(known, pairs)]), embedding.score(pairs[~within])
    assert (held_out[:, None] > absent).mean() > 0.7


@pytest.mark.parametrize("triples", [[], [[0, 0, 0]]])
def test_a_graph_with_nothing_to_learn_is_refused(triples):
    graph = Graph(["<urn:test:a>"], ["<urn:test:r>"], np.array(triples, np.int32).reshape(-1, 3))
    with pytest.raises(InputError, match="at least one triple and two entities"):
        train([Fit(graph, Training(), 0)])


def test_weights_that_are_not_numbers_are_an_error(monkeypatch):
    def diverge(states, steps):
        states = legs.run_leg(states, steps)
        states[0].weights["entity"][0] = np.nan
        return states

    monkeypatch.setattr(workers, "run_leg", diverge)
    with pytest.raises(EgolinkError, match="TransH diverged"):
        train(FITS[:1])

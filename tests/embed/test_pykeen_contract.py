"""Each of egolink's models against its namesake in PyKEEN."""

import numpy as np
import pytest
import torch
from pykeen.training import SLCWATrainingLoop

from egolink.embed.batches import Placement, lay_out
from egolink.embed.embedding import Embedding
from egolink.embed.fit import Fit, State
from egolink.embed.legs import plan_stacks, run_leg
from egolink.embed.models.catalogue import make_model
from egolink.embed.objective import batch_loss
from egolink.embed.pykeen_bridge import parameters_in_table_order, triples_factory, untrained
from egolink.embed.sampling import NegativeSampler
from egolink.embed.settings import FAST_MODELS, Training
from tests.support.embeddings import assert_identical, random_graph

pytestmark = pytest.mark.parametrize("name", FAST_MODELS)


def pykeen_loss(model, examples, batch):
    positives = np.column_stack([examples.heads, examples.relations, examples.tails])
    negatives = positives.copy()
    negatives[np.arange(len(negatives)), np.where(examples.replaces_head, 0, 2)] = examples.replacements
    columns = {"positives": positives, "negatives": negatives[:, None], "masks": examples.kept[:, None]}
    tensors = {key: torch.tensor(column[examples.batches == batch]) for key, column in columns.items()}
    return SLCWATrainingLoop._process_batch_static(model.train(), model.loss, None, tensors, None, None)


def assert_tables_close(model, tensors, pykeen_tensors, **tolerances):
    for table, ours, theirs in zip(model.tables, tensors, pykeen_tensors, strict=True):
        ours = model.in_pykeen_layout(torch.as_tensor(ours)).reshape(theirs.shape)
        np.testing.assert_allclose(ours, theirs.detach(), err_msg=table.name, **tolerances)


@pytest.mark.parametrize("dimensions", [None, 7])
def test_scores_loss_and_gradients_match(name, dimensions):
    graph = random_graph()
    fit = Fit(graph, Training(model=name, sampler="bernoulli", dimensions=dimensions, batch_size=50), 0)
    model = make_model(name, dimensions)
    weights = model.initialise(len(graph.entities), len(graph.relations), torch.Generator().manual_seed(0))
    # Rows on both sides of the unit sphere take both branches of each clamp.
    weights["entity"][::2] *= 0.4
    weights["entity"][1::2] *= 1.1
    arrays = {key: table.numpy() for key, table in weights.items()}
    embedding = Embedding(graph.entities, graph.relations, fit.training, arrays)
    theirs = embedding.to_pykeen()
    expected_scores = theirs.predict_hrt(torch.tensor(graph.triples).long()).detach().ravel()
    np.testing.assert_allclose(embedding.score(graph.triples), expected_scores, atol=1e-5 * expected_scores.abs().max())

    examples = NegativeSampler(fit).epoch(1)
    assert not examples.kept.all()
    tables = [table.requires_grad_() for table in weights.values()]
    for number, batch in enumerate(lay_out(examples, fit, model, Placement(0, 0, len(graph.relations)))):
        loss, expected = batch_loss(model, weights, batch), pykeen_loss(theirs, examples, number)
        assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
        gradients = torch.autograd.grad(expected, parameters_in_table_order(theirs))
        scale = max(gradient.abs().max() for gradient in gradients)
        assert_tables_close(model, torch.autograd.grad(loss, tables), gradients, rtol=1e-4, atol=1e-5 * scale)


def test_training_follows_adam_and_the_constraints_of_pykeen(name):
    fit = Fit(random_graph(), Training(model=name, batch_size=50, epochs=2, learning_rate=0.01), 0)
    (start,) = run_leg([State(fit)], 0)
    # In single precision, Adam would turn gradients that are mere rounding error into steps.
    groups = (start.weights, start.first_moments, start.second_moments)
    start = State(fit, 0, *({key: array.astype(np.float64) for key, array in group.items()} for group in groups))
    theirs = start.embedding().to_pykeen().double()
    optimiser = torch.optim.Adam(theirs.parameters(), lr=0.01)
    for epoch in (1, 2):
        for batch in range(fit.steps_per_epoch):
            optimiser.zero_grad()
            pykeen_loss(theirs, NegativeSampler(fit).epoch(epoch), batch).backward()
            optimiser.step()
            theirs.post_parameter_update()

    (end,) = run_leg([start], fit.steps)
    assert_tables_close(make_model(name, None), end.weights.values(), parameters_in_table_order(theirs), atol=1e-4)


def test_initial_weights_are_drawn_as_in_pykeen(name):
    graph, model = random_graph(entities=400, relations=200), make_model(name, None)
    ours = model.initialise(400, 200, torch.Generator().manual_seed(0))
    torch.manual_seed(0)
    theirs = untrained(triples_factory(graph, Training(model=name)), Training(model=name)).reset_parameters_()
    levels = torch.tensor([0.05, 0.25, 0.75, 0.95])
    for table, expected in zip(ours.values(), parameters_in_table_order(theirs), strict=True):
        assert table.numel() == expected.numel()
        error = 6 * expected.abs().max().item() / table.numel() ** 0.5
        np.testing.assert_allclose(table.quantile(levels), expected.detach().quantile(levels), atol=error)


@pytest.mark.parametrize(("dimensions", "batch_size"), [(None, 256), (7, 45)])
def test_a_fit_does_not_depend_on_the_fits_beside_it(name, dimensions, batch_size):
    settings = {"model": name, "dimensions": dimensions, "batch_size": batch_size}
    fits = [
        Fit(random_graph(300 + 130 * seed, 41 + 6 * seed, seed=seed), Training(sampler=sampler, **settings), seed)
        for seed, sampler in enumerate(["uniform", "bernoulli", "uniform"])
    ]
    alone = [run_leg([State(fit)], 9)[0] for fit in fits]
    stacks = plan_stacks(dict(enumerate(fits)), 1, gpu=True)
    assert len(stacks) == (3 if (name, dimensions) == ("ERMLP", 7) else 1)
    for stack in [*stacks, stacks[0][::-2]]:
        assert_identical(run_leg([State(fits[number]) for number in stack], 9), [alone[number] for number in stack])

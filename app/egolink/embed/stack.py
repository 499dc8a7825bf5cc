"""Several fits as one tensor program: their tables lie one below the other, and one step advances them all."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from egolink.embed.batches import Batch, Placement, batches_from, slots_per_batch
from egolink.embed.embedding import Arrays
from egolink.embed.fit import Fit, State
from egolink.embed.models.base import Model
from egolink.embed.models.catalogue import make_model
from egolink.embed.objective import batch_loss
from egolink.embed.settings import FAST_MODELS


def stack_key(fit: Fit) -> Hashable:
    """Fits with equal keys can share a stack."""
    training = fit.training
    if training.model not in FAST_MODELS or not make_model(training.model, training.dimensions).stackable:
        return object()
    return training.model, training.dimensions, training.learning_rate, slots_per_batch(fit), len(fit.graph.relations)


def _initial(fit: Fit, model: Model) -> State:
    random = torch.Generator().manual_seed(int(fit.random(0).integers(2**63)))
    tables = model.initialise(len(fit.graph.entities), len(fit.graph.relations), random)
    weights = {name: table.numpy() for name, table in tables.items()}
    zeros = {name: np.zeros_like(array) for name, array in weights.items()}
    return State(fit, 0, weights, zeros, zeros)


class Stack:
    def __init__(self, states: Sequence[State], device: torch.device) -> None:
        self._fits = [state.fit for state in states]
        self._training = training = self._fits[0].training
        self._model = model = make_model(training.model, training.dimensions)
        states = [state if state.weights else _initial(state.fit, model) for state in states]
        self._heights = {table.name: [len(state.weights[table.name]) for state in states] for table in model.tables}

        def stacked(arrays: list[Arrays]) -> dict[str, Tensor]:
            return {
                name: torch.from_numpy(np.concatenate([of_fit[name] for of_fit in arrays])).to(device)
                for name in self._heights
            }

        self._weights = stacked([state.weights for state in states])
        # Adam is given each fit's rows as tensors of their own, with that fit's step count.
        self._parameters = self._by_fit(self._weights.values())
        self._first_moments = self._by_fit(stacked([state.first_moments for state in states]).values())
        self._second_moments = self._by_fit(stacked([state.second_moments for state in states]).values())
        self._first_steps, self._steps_taken = [state.step for state in states], 0
        self._step_counts = torch.tensor(self._first_steps, dtype=torch.float32, device=device)
        self._adam_steps = list(self._step_counts) * len(model.tables)
        for table in self._weights.values():
            table.requires_grad_()

        relations = len(self._fits[0].graph.relations)
        first_entities = accumulate(self._heights["entity"][:-1], initial=0)
        self._batches = [
            batches_from(state.step, state.fit, model, Placement(first, place * relations, len(states) * relations))
            for place, (state, first) in enumerate(zip(states, first_entities, strict=True))
        ]

    def step(self) -> None:
        loss = batch_loss(self._model, self._weights, Batch.join([next(batches) for batches in self._batches]))
        gradients = torch.autograd.grad(loss, list(self._weights.values()))
        self._step_counts += 1
        # The kernel behind Adam(fused=True). The class is slow to import, and to count steps for many small tensors.
        torch._fused_adam_(
            self._parameters,
            self._by_fit(gradient.contiguous() for gradient in gradients),
            self._first_moments,
            self._second_moments,
            [],
            self._adam_steps,
            lr=self._training.learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        self._model.constrain(self._weights)
        self._steps_taken += 1

    def states(self) -> list[State]:
        def arrays(tensors: list[Tensor], place: int) -> Arrays:
            of_fit = tensors[place :: len(self._fits)]
            return {name: rows.cpu().numpy().copy() for name, rows in zip(self._heights, of_fit, strict=True)}

        states = []
        for place, fit in enumerate(self._fits):
            step = self._first_steps[place] + self._steps_taken
            moments = (self._first_moments, self._second_moments) if step < fit.steps else ()
            states.append(State(fit, step, *(arrays(tensors, place) for tensors in (self._parameters, *moments))))
        return states

    def _by_fit(self, tables: Iterable[Tensor]) -> list[Tensor]:
        return [
            rows
            for table, heights in zip(tables, self._heights.values(), strict=True)
            for rows in table.detach().split_with_sizes(heights)
        ]

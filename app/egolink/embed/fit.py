"""One model to train, and how far its training has come."""

import math
from dataclasses import dataclass, field

import numpy as np

from egolink.embed.embedding import Arrays, Embedding
from egolink.embed.settings import Training
from egolink.graph.triples import Graph


@dataclass(frozen=True, eq=False)
class Fit:
    graph: Graph
    training: Training
    seed: int

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.graph.triples) / self.training.batch_size)

    @property
    def steps(self) -> int:
        return self.training.epochs * self.steps_per_epoch

    def random(self, epoch: int) -> np.random.Generator:
        """Epoch 0 initialises. As each epoch has its own stream, a fit can go on from any step."""
        return np.random.default_rng([self.seed % 2**64, epoch])


@dataclass(frozen=True, eq=False)
class State:
    """A fit after `step` steps. Adam's moments are kept only while there are steps to go."""

    fit: Fit
    step: int = 0
    weights: Arrays = field(default_factory=dict)
    first_moments: Arrays = field(default_factory=dict)
    second_moments: Arrays = field(default_factory=dict)

    @property
    def steps_left(self) -> int:
        return self.fit.steps - self.step

    def embedding(self) -> Embedding:
        # Arrays that came from Ray are views of its object store.
        weights = {name: array.copy() for name, array in self.weights.items()}
        return Embedding(self.fit.graph.entities, self.fit.graph.relations, self.fit.training, weights)

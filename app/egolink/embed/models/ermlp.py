"""A model that scores a triple with a small neural network."""

import math

import torch
from torch import Tensor

from egolink.embed.models.base import Model, Parts, Weights
from egolink.embed.models.kernels import CACHE_LINE, dot, project
from egolink.embed.models.tables import Table, linear_layer, uniform, zeros


class ERMLP(Model):
    """w·relu(W [h; r; t] + b) + c (Dong et al., 2014). With several fits, each must have equally many blocks."""

    default_dimensions = 64
    invertible = False

    @property
    def stackable(self) -> bool:
        return self.dimensions % CACHE_LINE == 0

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), uniform),
            Table("relation", "relation", (dimensions,), uniform),
            Table("hidden", "fit", (dimensions, 3 * dimensions), linear_layer(gain=1)),
            Table("hidden_bias", "fit", (dimensions,), zeros),
            Table("output", "fit", (1, dimensions), linear_layer(gain=math.sqrt(2))),
            Table("output_bias", "fit", (1,), zeros),
        ]

    def relations(self, weights: Weights) -> Parts:
        by_fit = weights["relation"].unflatten(0, (len(weights["hidden"]), -1))
        hidden = project(by_fit, weights["hidden"].chunk(3, dim=-1)[1].mT) + weights["hidden_bias"][:, None]
        return (hidden.flatten(0, 1),)

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        head, relation, tail = torch.broadcast_tensors(h[0], r[0], t[0])
        copies = math.prod(head.shape[:-3])
        layer, output, bias = (torch.cat([weights[name]] * copies) for name in ("hidden", "output", "output_bias"))
        for_head, _, for_tail = layer.mT.chunk(3, dim=1)
        by_fit = (len(layer), -1, self.dimensions)
        hidden = relation.reshape(by_fit).baddbmm(head.reshape(by_fit), for_head)
        hidden = hidden.baddbmm_(tail.reshape(by_fit), for_tail).relu_()
        return (dot(hidden, output) + bias).reshape(head.shape[:-1])

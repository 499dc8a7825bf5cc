"""A model's parameter tables, and the initialisers and constraints that PyKEEN gives them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Generator, Tensor
from torch.nn.functional import normalize

from egolink.embed.models.kernels import TINY, norm

Initialiser = Callable[[tuple[int, ...], Generator], Tensor]
Constraint = Callable[[Tensor], None]


@dataclass(frozen=True)
class Table:
    name: str
    row_for_each: Literal["entity", "relation", "fit"]
    row_shape: tuple[int, ...]
    initialise: Initialiser
    constrain: Constraint | None = None
    """Applied in place after initialisation and after each step."""


def zeros(shape: tuple[int, ...], _: Generator) -> Tensor:
    return torch.zeros(shape)


def uniform(shape: tuple[int, ...], random: Generator) -> Tensor:
    return torch.rand(shape, generator=random)


def normal(shape: tuple[int, ...], random: Generator) -> Tensor:
    return torch.randn(shape, generator=random)


def xavier_uniform(shape: tuple[int, ...], random: Generator) -> Tensor:
    """PyKEEN's variant, whose scale does not depend on the number of rows."""
    bound = math.sqrt(6 / math.prod(shape[1:]))
    return torch.empty(shape).uniform_(-bound, bound, generator=random)


def xavier_normal(shape: tuple[int, ...], random: Generator) -> Tensor:
    return normal(shape, random) * math.sqrt(2 / math.prod(shape[1:]))


def torch_xavier_uniform(shape: tuple[int, ...], random: Generator) -> Tensor:
    return torch.nn.init.xavier_uniform_(torch.empty(shape), generator=random)


def torch_xavier_normal(shape: tuple[int, ...], random: Generator) -> Tensor:
    return torch.nn.init.xavier_normal_(torch.empty(shape), generator=random)


def linear_layer(gain: float) -> Initialiser:
    return lambda shape, random: torch.nn.init.xavier_uniform_(torch.empty(shape[1:]), gain, random)[None]


def unit_uniform(shape: tuple[int, ...], random: Generator) -> Tensor:
    return normalize(torch_xavier_uniform(shape, random))


def unit_normal(shape: tuple[int, ...], random: Generator) -> Tensor:
    return normalize(torch_xavier_normal(shape, random))


def transposed(initialise: Initialiser) -> Initialiser:
    return lambda shape, random: initialise(shape, random).mT.contiguous()


def phases(shape: tuple[int, ...], random: Generator) -> Tensor:
    angles = 2 * math.pi * uniform(shape[:-1], random)
    return torch.stack([angles.cos(), angles.sin()], dim=-1)


def quaternions(shape: tuple[int, ...], random: Generator) -> Tensor:
    rows, _, dimensions = shape
    modulus = (2 * uniform((rows, 1, dimensions), random) - 1) / math.sqrt(2 * rows)
    angles = 2 * math.pi * uniform((rows, 1, dimensions), random)
    axes = normalize(uniform((rows, dimensions, 3), random), dim=-1).mT
    return modulus * torch.cat([angles.cos(), axes * angles.sin()], dim=1)


def on_unit_sphere(table: Tensor) -> None:
    table.mul_(norm(table).clamp_min_(TINY).reciprocal_().unsqueeze(-1))


def on_unit_circle(table: Tensor) -> None:
    squares = (table * table).unbind(-1)
    table.mul_((squares[0] + squares[1]).clamp_min_(TINY).rsqrt_().unsqueeze(-1))


def in_unit_ball(p: int) -> Constraint:
    def constrain(table: Tensor) -> None:
        table.mul_(norm(table, p).clamp_min_(1).reciprocal_().unsqueeze(-1))

    return constrain

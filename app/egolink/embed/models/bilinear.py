"""Models whose score is the dot product of the tail with a query made of the head and the relation."""

from abc import abstractmethod

import torch
from torch import Tensor

from egolink.embed.models.base import Model, Parts, Weights, expected_norm
from egolink.embed.models.kernels import convolve, dot, norm, project
from egolink.embed.models.quaternions import conjugate, hamilton, total_modulus, unit
from egolink.embed.models.tables import (
    Table,
    in_unit_ball,
    normal,
    on_unit_sphere,
    quaternions,
    uniform,
    unit_normal,
    xavier_uniform,
)


class Bilinear(Model):
    @abstractmethod
    def query(self, h: Tensor, r: Tensor) -> Tensor:
        """What to multiply by a tail's row, in that row's shape. Arguments are shaped as for `score`."""

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        row = -len(self.tables[0].row_shape)
        return dot(self.query(h[0], r[0]).flatten(row), t[0].flatten(row))


def _complex_conjugate(x: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x).conj_physical())


class DistMult(Bilinear):
    """Σ h r t (Yang et al., 2015)."""

    relation_penalty = 0.1

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), xavier_uniform, on_unit_sphere),
            Table("relation", "relation", (dimensions,), unit_normal),
        ]

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return h * r


class ComplEx(Bilinear):
    """Re Σ h r t̄ over complex numbers (Trouillon et al., 2016)."""

    default_dimensions = 200
    loss = "softplus"
    entity_penalty = relation_penalty = 0.01

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions, 2), normal),
            Table("relation", "relation", (dimensions, 2), normal),
        ]

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return torch.view_as_real(torch.view_as_complex(h) * torch.view_as_complex(r))

    def invert(self, r: Parts) -> Parts:
        return (_complex_conjugate(r[0]),)

    def size(self, rows: Tensor) -> Tensor:
        return norm(rows.flatten(-2)) / expected_norm(self.dimensions)


class HolE(Bilinear):
    """r·(h ⋆ t), where ⋆ is circular correlation (Nickel et al., 2016). That equals (h ∗ r)·t, with convolution."""

    default_dimensions = 200

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), xavier_uniform, in_unit_ball(2)),
            Table("relation", "relation", (dimensions,), xavier_uniform),
        ]

    def relations(self, weights: Weights) -> Parts:
        return (torch.view_as_real(torch.fft.rfft(weights["relation"])),)

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return convolve(h, r)

    def invert(self, r: Parts) -> Parts:
        return (_complex_conjugate(r[0]),)


class RESCAL(Bilinear):
    """h M t (Nickel et al., 2011)."""

    has_matrices = True
    entity_penalty = relation_penalty = 10

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), uniform),
            Table("relation", "relation", (dimensions, dimensions), uniform),
        ]

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return project(h, r.squeeze(1))

    def invert(self, r: Parts) -> Parts:
        return (r[0].mT,)

    def relation_size(self, rows: Tensor) -> Tensor:
        return self.size(rows).mean(-1)


class QuatE(Bilinear):
    """-Σ (h ⊗ r)·t over quaternions, with r of unit length (Zhang et al., 2019). The sign is PyKEEN's."""

    default_dimensions = 100
    loss = "softplus"
    entity_penalty = relation_penalty = 0.3 / expected_norm(100)

    def declare(self, dimensions: int) -> list[Table]:
        # One plane for each of the four components, so that the arithmetic runs over adjacent numbers.
        return [
            Table("entity", "entity", (4, dimensions), quaternions),
            Table("relation", "relation", (4, dimensions), quaternions),
        ]

    def relations(self, weights: Weights) -> Parts:
        return (-unit(weights["relation"]),)

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return hamilton(h, r)

    def invert(self, r: Parts) -> Parts:
        return (conjugate(r[0]),)

    def size(self, rows: Tensor) -> Tensor:
        return total_modulus(rows) / (self.dimensions * expected_norm(4))

    def relation_size(self, rows: Tensor) -> Tensor:
        # PyKEEN measures them after it has made them of unit length.
        return rows.new_full((len(rows),), 1 / expected_norm(4))

    def in_pykeen_layout(self, table: Tensor) -> Tensor:
        return table.mT

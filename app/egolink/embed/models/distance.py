"""Models that score a triple by minus the distance between its head and its tail, as the relation sees them."""

from torch import Tensor
from torch.nn.functional import cosine_similarity

from egolink.embed.models.base import Model, Parts, Weights
from egolink.embed.models.kernels import clamp_norm, distance_after_rotation, dot, norm, project
from egolink.embed.models.tables import (
    Table,
    in_unit_ball,
    on_unit_circle,
    on_unit_sphere,
    phases,
    torch_xavier_normal,
    torch_xavier_uniform,
    transposed,
    unit_uniform,
    xavier_normal,
    xavier_uniform,
)


class UM(Model):
    """-‖h - t‖₁, whatever the relation (Bordes et al., 2014)."""

    def declare(self, dimensions: int) -> list[Table]:
        return [Table("entity", "entity", (dimensions,), xavier_normal)]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        return -norm(h[0] - t[0], 1)


class TransE(Model):
    """-‖h + r - t‖₁ (Bordes et al., 2013)."""

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), xavier_uniform, on_unit_sphere),
            Table("relation", "relation", (dimensions,), unit_uniform),
        ]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        return -norm(h[0] + r[0] - t[0], 1)

    def invert(self, r: Parts) -> Parts:
        return (-r[0],)


class TransH(Model):
    """-‖h⊥ + r - t⊥‖₂, where x⊥ = x - (w·x) w (Wang et al., 2014)."""

    def declare(self, dimensions: int) -> list[Table]:
        # The paper keeps the normal w at unit length. PyKEEN 1.11 does that to the translation instead.
        return [
            Table("entity", "entity", (dimensions,), torch_xavier_normal),
            Table("normal", "relation", (dimensions,), torch_xavier_normal),
            Table("relation", "relation", (dimensions,), torch_xavier_normal, on_unit_sphere),
        ]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        normal, translation = r
        difference = h[0] - t[0]
        return -norm(difference - dot(difference, normal).unsqueeze(-1) * normal + translation)

    def invert(self, r: Parts) -> Parts:
        return r[0], -r[1]

    def table_penalties(self, weights: Weights) -> list[Tensor]:
        too_long = (norm(weights["entity"]).square() - 1).relu()
        not_orthogonal = (cosine_similarity(weights["normal"], weights["relation"]).square() - 1e-5).relu()
        return [0.05 * too_long.sum(), 0.05 * not_orthogonal.sum()]


class TransD(Model):
    """-‖h⊥ + r - t⊥‖₂², where x⊥ is x + (xₚ·x) rₚ shrunk into the unit ball (Ji et al., 2015)."""

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), xavier_uniform, in_unit_ball(2)),
            Table("entity_projection", "entity", (dimensions,), xavier_normal),
            Table("relation", "relation", (dimensions,), unit_uniform, in_unit_ball(2)),
            Table("relation_projection", "relation", (dimensions,), xavier_normal),
        ]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        translation, direction = r
        head, tail = (clamp_norm(x + dot(x, projection).unsqueeze(-1) * direction) for x, projection in (h, t))
        return -norm(head + translation - tail).square()

    def invert(self, r: Parts) -> Parts:
        return -r[0], r[1]


class TransR(Model):
    """-‖h⊥ + r - t⊥‖₁, where x⊥ is x M shrunk into the unit L1 ball (Lin et al., 2015)."""

    has_matrices = True
    relation_dimensions = 30

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), xavier_uniform, in_unit_ball(1)),
            Table("relation", "relation", (self.relation_dimensions,), unit_uniform, in_unit_ball(1)),
            Table("projection", "relation", (dimensions, self.relation_dimensions), torch_xavier_uniform),
        ]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        translation, matrices = r
        head, tail = (clamp_norm(project(x, matrices.squeeze(1)), 1) for x in (h[0], t[0]))
        return -norm(head + translation - tail, 1)

    def invert(self, r: Parts) -> Parts:
        return -r[0], r[1]


class SE(Model):
    """Structured embedding: -‖h M₁ - t M₂‖₁ (Bordes et al., 2011)."""

    has_matrices = True

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions,), xavier_uniform, on_unit_sphere),
            Table("head_projection", "relation", (dimensions, dimensions), transposed(unit_uniform)),
            Table("tail_projection", "relation", (dimensions, dimensions), transposed(unit_uniform)),
        ]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        return -norm(project(h[0], r[0].squeeze(1)) - project(t[0], r[1].squeeze(1)), 1)

    def invert(self, r: Parts) -> Parts:
        return r[1], r[0]

    def in_pykeen_layout(self, table: Tensor) -> Tensor:
        return table.mT if table.dim() == 3 else table


class RotatE(Model):
    """-‖h - t r̄‖₂ over complex numbers, with |r| = 1 in each dimension (Sun et al., 2019)."""

    default_dimensions = 200
    # ‖t - h r‖ has the same value, but another gradient along r, which Adam would see.
    invertible = False

    def declare(self, dimensions: int) -> list[Table]:
        return [
            Table("entity", "entity", (dimensions, 2), xavier_uniform),
            Table("relation", "relation", (dimensions, 2), phases, on_unit_circle),
        ]

    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        return -distance_after_rotation(h[0], r[0], t[0])

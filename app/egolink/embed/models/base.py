"""What the trainer needs to know of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Generator, Tensor

from egolink.embed.embedding import Arrays
from egolink.embed.models.kernels import norm
from egolink.embed.models.tables import Table
from egolink.graph.dictionary import Rows

Weights = Mapping[str, Tensor]
Parts = tuple[Tensor, ...]
"""Rows of several tables that together represent entities, or relations."""

_NUMBERS_SCORED_AT_ONCE = 1 << 21


def expected_norm(dimensions: int) -> float:
    """PyKEEN's yardstick for the length of a vector, by which it divides its Lp regularisers."""
    return math.sqrt(dimensions)


class Model(ABC):
    """A model holds no parameters: `weights` may be the tables of one fit, or of many, one below the other."""

    default_dimensions: ClassVar[int] = 50
    loss: ClassVar[Literal["margin", "softplus"]] = "margin"
    has_matrices: ClassVar[bool] = False
    """A relation is a matrix, so triples should be scored in blocks that share one."""
    invertible: ClassVar[bool] = True
    entity_penalty: ClassVar[float] = 0
    relation_penalty: ClassVar[float] = 0
    """The weights of `size`, for each entity and relation of each scored triple."""

    def __init__(self, dimensions: int | None = None) -> None:
        self.dimensions = dimensions or self.default_dimensions
        self.tables = self.declare(self.dimensions)

    @property
    def stackable(self) -> bool:
        """Whether a fit's numbers stay the same, to the last bit, beside other fits."""
        return True

    @abstractmethod
    def declare(self, dimensions: int) -> list[Table]:
        """The tables, in PyKEEN's order."""

    @abstractmethod
    def score(self, h: Parts, r: Parts, t: Parts, weights: Weights) -> Tensor:
        """Score blocks of triples, where the triples of a block share a relation.

        Parts of `r` have the shape (blocks, 1, *row). Those of `h` and `t` have (..., blocks, slots, *row), and are
        broadcast against each other. The result has (..., blocks, slots).
        """

    def entities(self, weights: Weights) -> Parts:
        return tuple(weights[table.name] for table in self.tables if table.row_for_each == "entity")

    def relations(self, weights: Weights) -> Parts:
        """The rows that `score` takes. Work that depends on the relation alone is done here, once for each."""
        return tuple(weights[table.name] for table in self.tables if table.row_for_each == "relation")

    def invert(self, r: Parts) -> Parts:
        """If `invertible`, the relations with which (t, inverse, h) scores as (h, r, t) does. Symmetric by default."""
        return r

    def size(self, rows: Tensor) -> Tensor:
        """What the Lp regulariser measures in each row of the first entity part."""
        return norm(rows) / expected_norm(self.dimensions)

    def relation_size(self, rows: Tensor) -> Tensor:
        return self.size(rows)

    def table_penalties(self, weights: Weights) -> list[Tensor]:
        """The regularisers that apply to whole tables at each step."""
        return []

    def initialise(self, entities: int, relations: int, random: Generator) -> dict[str, Tensor]:
        rows = {"entity": entities, "relation": relations, "fit": 1}
        weights = {t.name: t.initialise((rows[t.row_for_each], *t.row_shape), random) for t in self.tables}
        self.constrain(weights)
        return weights

    @torch.no_grad()
    def constrain(self, weights: Weights) -> None:
        for table in self.tables:
            if table.constrain:
                table.constrain(weights[table.name])

    def in_pykeen_layout(self, table: Tensor) -> Tensor:
        """A table with its numbers in the order in which PyKEEN keeps them."""
        return table

    @torch.no_grad()
    def score_triples(self, arrays: Arrays, triples: Rows) -> NDArray[np.float32]:
        weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
        entities, relations = self.entities(weights), self.relations(weights)
        at_once = max(1, _NUMBERS_SCORED_AT_ONCE // sum(part[0].numel() for part in entities + relations))
        scores = []
        for chunk in torch.tensor(triples.astype(np.int64)).split(at_once):
            h, r, t = (
                tuple(part[ids[:, None]] for part in parts)
                for ids, parts in zip(chunk.T, (entities, relations, entities), strict=True)
            )
            scores.append(self.score(h, r, t, weights).ravel())
        return torch.cat(scores).numpy()

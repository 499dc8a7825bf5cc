"""A graph numbered for training."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from egolink.graph.dictionary import Dictionary, Ids, Rows
from egolink.graph.rows import distinct
from egolink.graph.terms import Term


@dataclass(frozen=True, eq=False)
class Graph:
    """Triples as (head, relation, tail) positions in `entities` and `relations`, all three in text order."""

    entities: list[Term]
    relations: list[Term]
    triples: Rows

    @classmethod
    def from_ids(cls, triples: Rows, terms: Dictionary, *, also_entities: Ids | None = None) -> Self:
        """Renumber dictionary ids. `also_entities` get a position even if no triple mentions them."""
        ends = triples[:, [0, 2]].ravel()
        entities, positions = terms.ranks(ends if also_entities is None else np.concatenate([ends, also_entities]))
        relations, relation_positions = terms.ranks(triples[:, 1])
        heads, tails = positions[: len(ends)].reshape(-1, 2).T
        return cls(entities, relations, distinct(np.column_stack([heads, relation_positions, tails])))

"""The links to train on, to validate on and to test on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Rows
from egolink.graph.rows import contains, difference, union
from egolink.graph.terms import Term
from egolink.graph.triples import Graph

MOST_DRAWN = 10_000


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint sets of links, as dictionary ids."""

    train: Rows
    valid: Rows
    test: Rows
    repeated_in_training: int
    """Marked links that the training data also had, and no longer has."""
    repeated_in_validation: int
    """Test links that were also marked for validation, and no longer are."""
    drawn: tuple[str, ...]
    """Which of "validation" and "test" were drawn from the training data, as the data marked none."""

    @classmethod
    def of(cls, links: Rows, valid: Rows, test: Rows, terms: Dictionary, *, share: float, seed: int) -> Self:
        train = difference(links, union(valid, test))
        if not len(train):
            raise InputError("Every training link is also a validation or test link. Give three separate tables.")
        held_out = {"validation": difference(valid, test), "test": test}
        repeated = len(links) - len(train), len(valid) - len(held_out["validation"])
        drawn = tuple(name for name, rows in held_out.items() if not len(rows))
        if drawn:
            spare = _spare_links(terms.sort_rows(train), seed)
            size = min(max(1, round(share * len(train))), MOST_DRAWN, len(spare) // len(drawn))
            if not size:
                raise InputError(
                    f"No {' or '.join(drawn)} links can be drawn from these {len(train):,} without leaving an entity "
                    "or a relation out of training. Give a graph with more links between its entities."
                )
            held_out |= {name: spare[place * size : (place + 1) * size] for place, name in enumerate(drawn)}
            train = difference(train, spare[: len(drawn) * size])
        return cls(train, terms.sort_rows(held_out["validation"]), terms.sort_rows(held_out["test"]), *repeated, drawn)

    @property
    def listed(self) -> Rows:
        return np.concatenate([self.train, self.valid, self.test])

    @property
    def test_links_with_linked_ends(self) -> int:
        """Test links whose ends a training link already joins. Such a link may only restate that one."""
        pairs = self.train[:, [0, 2]]
        return int(contains(np.concatenate([pairs, pairs[:, ::-1]]), self.test[:, [0, 2]]).sum())


def _spare_links(links: Rows, seed: int) -> Rows:
    """The links in a random order, less the first to mention each entity and each relation."""
    links = np.random.default_rng(seed).permutation(links)
    spare = np.ones(len(links), bool)
    spare[np.unique(links[:, [0, 2]], return_index=True)[1] // 2] = False
    spare[np.unique(links[:, 1], return_index=True)[1]] = False
    # The early links that are left would favour well-connected entities.
    return np.random.default_rng([seed, 1]).permutation(links[spare])


def seen_links(links: Rows, terms: Dictionary, entities: Sequence[Term], relations: Sequence[Term]) -> Rows:
    """The links that mention only these entities and relations, renumbered as positions among them."""
    listed = terms.encode(entities), terms.encode(relations)
    entity_at, relation_at = positions = np.full((2, len(terms)), -1, np.int32)
    for position, ids in zip(positions, listed, strict=True):
        position[ids] = np.arange(len(ids))
    renumbered = np.column_stack([entity_at[links[:, 0]], relation_at[links[:, 1]], entity_at[links[:, 2]]])
    return renumbered[(renumbered >= 0).all(axis=1)]


def numbered(split: Split, terms: Dictionary) -> tuple[Graph, Rows, Rows]:
    """The training graph, and the validation and test links that it has the entities and relations for."""
    graph = Graph.from_ids(split.train, terms)
    valid, test = (seen_links(links, terms, graph.entities, graph.relations) for links in (split.valid, split.test))
    for name, links in {"validation": valid, "test": test}.items():
        if not len(links):
            raise InputError(
                f"Every {name} link has an entity or a relation that training lacks, so none can be ranked. "
                "Check that the tables spell them alike, and have their columns in the order head, relation, tail."
            )
    return graph, valid, test

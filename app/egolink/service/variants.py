"""A selection of members and its variants, as separate entities in one small set of facts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from egolink.graph.dictionary import Dictionary, Facts, Ids, Rows
from egolink.graph.terms import Term
from egolink.service.snapshot import Snapshot


@dataclass(frozen=True)
class Variants:
    """It has a dictionary of its own, so checks share nothing that they change."""

    terms: Dictionary
    facts: Facts
    entities: Ids
    """The whole selection, and then one without each member. A single member has no variants."""

    @classmethod
    def of(cls, snapshot: Snapshot, members: list[Term], stored: int | None) -> Self:
        """`stored` is the entity of the cohort whose facts they take over."""
        ids, whole = snapshot.terms.encode(members), len(snapshot.terms)
        if stored is None:
            relation = snapshot.layout.members
            own = {relation.name: np.insert(ids[:, None], relation.entity, whole, axis=1)}
        else:
            own = {name: _renamed(rows, stored, whole) for name, rows in snapshot.cohort.facts_of(stored).items()}
        left_out = ids.tolist() if len(ids) > 1 else []
        facts = snapshot.cohort.shared | snapshot.catalogue.among(ids)
        for name, rows in own.items():
            variants = [
                _renamed(rows[(rows != member).all(axis=1)], whole, whole + number)
                for number, member in enumerate(left_out, 1)
            ]
            facts[name] = np.concatenate([facts[name], rows, *variants])

        used = np.unique(np.concatenate([rows.ravel() for rows in facts.values()]))
        terms = Dictionary(snapshot.terms.decode(used[used < whole]))
        entities = terms.encode(f"<urn:egolink:variant:{number}>" for number in range(len(left_out) + 1))
        return cls(
            terms, {name: np.searchsorted(used, rows).astype(np.int32) for name, rows in facts.items()}, entities
        )


def _renamed(rows: Rows, old: int, new: int) -> Rows:
    return np.where(rows == old, new, rows)

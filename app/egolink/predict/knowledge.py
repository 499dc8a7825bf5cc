"""What a predictor may read, and the part of it that concerns given entities."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import Dictionary, Facts, Ids, Rows
from egolink.graph.rows import contains, distinct

Keys = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class View:
    """The facts of one relation that have one of the entities in column `position`."""

    relation: str
    """A relation's name, or a predicate if the facts are the two ends of triples."""
    deduced: bool
    position: int
    owners: Ids
    """For each fact, its entity's index in the list that was asked for."""
    rows: Rows
    terms: Dictionary

    @property
    def name(self) -> str:
        return f"{self.relation}/{self.position}"

    @cached_property
    def values(self) -> Rows:
        """The facts without the entity's column."""
        return np.delete(self.rows, self.position, axis=1)

    @cached_property
    def value_keys(self) -> Keys:
        """`values` as hashes of their terms, which mean the same under every dictionary."""
        ids, positions = np.unique(self.values.ravel(), return_inverse=True)
        keys = np.array([text_key(term) for term in self.terms.decode(ids)], np.uint64)
        return keys[positions].reshape(self.values.shape)

    def keys(self, columns: tuple[int, ...]) -> Keys:
        """A hash for each fact, equal for facts that agree in these columns of `values`."""
        keys = np.full(len(self.rows), text_key(f"{self.name}{columns}"), np.uint64)
        for column in columns:
            keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + self.value_keys[:, column]
        return keys


def text_key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The training triples and the relations that the project lists. It holds no value of the target."""

    terms: Dictionary
    triples: Rows
    documented: Facts
    deduced: Facts

    def adds_triples_to(self, basic: "Knowledge") -> bool:
        return not contains(basic.triples, self.triples).all()

    def adds_to(self, basic: "Knowledge") -> bool:
        return any(map(len, self.deduced.values())) or self.adds_triples_to(basic)

    def by_predicate(self) -> Facts:
        """The triples as one relation of (subject, object) for each predicate."""
        predicates = self.triples[:, 1]
        return {self.terms[each]: self.triples[predicates == each][:, ::2] for each in np.unique(predicates)}

    def views(self, subjects: Ids) -> list[View]:
        """The ego networks of these distinct entities. Triples stand in where no documented relation is listed."""
        documented = self.documented or self.by_predicate()
        return self.views_of(documented, subjects) + self.views_of(self.deduced, subjects, deduced=True)

    def views_of(self, facts: Facts, subjects: Ids, *, deduced: bool = False) -> list[View]:
        index = np.full(len(self.terms), -1, np.int32)
        index[subjects] = np.arange(len(subjects))
        views = []
        for relation, rows in sorted(facts.items()):
            for position, column in enumerate(rows.T):
                owners = index[column]
                if (own := owners >= 0).any():
                    views.append(View(relation, deduced, position, owners[own], rows[own], self.terms))
        return views


def neighbours(views: list[View], members: str | None) -> Rows:
    """Distinct (entity's index, term id) pairs: the members, or without such a relation all documented values."""
    pairs = [
        np.column_stack([view.owners, column])
        for view in views
        if is_neighbourly(view, members)
        for column in view.values.T
    ]
    return distinct(np.concatenate([np.empty((0, 2), np.int32), *pairs]))


def is_neighbourly(view: View, members: str | None) -> bool:
    return view.relation == members if members else not view.deduced

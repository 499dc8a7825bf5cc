"""The id dictionary. Facts move between stages as integer arrays, and only this knows what the integers mean."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from egolink.graph.terms import Term

Ids = NDArray[np.int32]
Rows = NDArray[np.int32]
"""Distinct facts of one relation: a row per fact, a column per argument."""
Facts = dict[str, Rows]

UNBOUND = -1


class Dictionary:
    """Gives each term the next free id. Ids follow arrival order, so no result may depend on them: see `ranks`."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self._terms: list[Term] = []
        self._ids: dict[Term | None, int] = {None: UNBOUND}
        self.encode(terms)

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self._terms)

    def __getitem__(self, term_id: int | np.integer) -> Term:
        if term_id == UNBOUND:
            raise IndexError("an unbound value has no term")
        return self._terms[term_id]

    def find(self, term: Term) -> int | None:
        return self._ids.get(term)

    def add(self, term: Term) -> int:
        term_id = self._ids.get(term)
        if term_id is None:
            term_id = self._ids[term] = len(self._terms)
            self._terms.append(term)
        return term_id

    def encode(self, terms: Iterable[Term | None]) -> Ids:
        """The terms' ids, adding those that are new. None becomes UNBOUND."""
        listed = list(terms)
        for term in dict.fromkeys(listed):
            if term is not None and term not in self._ids:
                self.add(term)
        return np.fromiter(map(self._ids.__getitem__, listed), np.int32, len(listed))

    def encode_rows(self, rows: Sequence[Sequence[Term | None]], width: int) -> Rows:
        return self.encode(chain.from_iterable(rows)).reshape(len(rows), width)

    def decode(self, ids: Ids) -> list[Term]:
        if (ids == UNBOUND).any():
            raise IndexError("an unbound value has no term")
        return list(map(self._terms.__getitem__, ids.tolist()))

    def decode_rows(self, rows: Rows) -> list[tuple[Term, ...]]:
        return list(zip(*map(self.decode, rows.T), strict=True)) if rows.shape[1] else [()] * len(rows)

    def ranks(self, ids: Ids) -> tuple[list[Term], Ids]:
        """The distinct terms among `ids` in text order, and `ids` renumbered as positions in that list."""
        distinct = np.unique(ids)
        ordered = sorted(self.decode(distinct))
        position = np.zeros(len(self), np.int32)
        position[self.encode(ordered)] = np.arange(len(ordered))
        return ordered, position[ids]

    def sort_rows(self, rows: Rows) -> Rows:
        """The rows in the text order of their terms, which is the same whichever store they came from."""
        return rows[np.lexsort(self.ranks(rows)[1].T[::-1])] if rows.size else rows

"""The whole catalogue in memory, and the part of it that lies among given members."""

from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np

from egolink.graph.dictionary import Facts, Ids
from egolink.service.index import Index


class Catalogue:
    """A fact is about its first argument: an entry, a member, or something else that any check may need."""

    def __init__(self, facts: Facts, ends: Sequence[str], parts: Collection[str]) -> None:
        """`ends` is `service.catalogue_ends`, and a whole entry has a fact in each relation of `parts`."""
        linking = [facts[relation] for relation in ends]
        are_pairs = len(linking) == 1
        self.members: Ids = np.unique(linking[0] if are_pairs else np.concatenate(linking)[:, 1])
        entries = np.unique(np.concatenate(linking)[:, 0])
        self.size = len(linking[0] if are_pairs else entries)
        self._by_end = [] if are_pairs else [Index(rows, rows[:, 1]) for rows in linking]
        self._parts = parts
        self._by_subject: dict[str, Index] = {}
        self._general: Facts = {}
        subjects = np.concatenate([entries, self.members])
        for relation, rows in facts.items():
            specific = np.isin(rows[:, 0], subjects)
            self._by_subject[relation] = Index(rows[specific], rows[specific, 0])
            self._general[relation] = rows[~specific]

    def among(self, members: Ids) -> Facts:
        """The facts about these members and about the entries that have one at each end, with the general ones."""
        subjects = np.union1d(members, self._entries_among(members))
        return {
            relation: np.concatenate([index.rows_of(subjects), self._general[relation]])
            for relation, index in self._by_subject.items()
        }

    def incomplete_among(self, members: Ids) -> list[Ids]:
        """The ends of the entries among these members that lack a part, and so match no rule."""
        entries = self._entries_among(members)
        lacking = [np.setdiff1d(entries, self._by_subject[part].rows_of(entries)[:, 0]) for part in self._parts]
        member_at = [dict(index.rows_of(members).tolist()) for index in self._by_end]
        pairs = {tuple(end[entry] for end in member_at) for each in lacking for entry in each.tolist()}
        return [np.array(pair, np.int32) for pair in pairs]

    def _entries_among(self, members: Ids) -> Ids:
        at_each_end = [index.rows_of(members)[:, 0] for index in self._by_end]
        return reduce(np.intersect1d, at_each_end) if at_each_end else members[:0]

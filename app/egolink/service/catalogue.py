"""The whole catalogue in memory, and the part of it that lies among given members."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from egolink.graph.dictionary import Facts, Ids
from egolink.service.index import Index


class Catalogue:
    """A fact is about its first argument: an entry, a member, or something else that any check may need."""

    def __init__(self, facts: Facts, ends: Sequence[str]) -> None:
        """`ends` is `service.catalogue_ends`."""
        linking = [facts[relation] for relation in ends]
        are_pairs = len(linking) == 1
        self.members: Ids = np.unique(linking[0] if are_pairs else np.concatenate(linking)[:, 1])
        entries = np.unique(np.concatenate(linking)[:, 0])
        self.size = len(linking[0] if are_pairs else entries)
        self._by_end = [] if are_pairs else [Index(rows, rows[:, 1]) for rows in linking]
        self._by_subject: dict[str, Index] = {}
        self._general: Facts = {}
        subjects = np.concatenate([entries, self.members])
        for relation, rows in facts.items():
            specific = np.isin(rows[:, 0], subjects)
            self._by_subject[relation] = Index(rows[specific], rows[specific, 0])
            self._general[relation] = rows[~specific]

    def among(self, members: Ids) -> Facts:
        """The facts about these members and about the entries that have one at each end, with the general ones."""
        at_each_end = [index.rows_of(members)[:, 0] for index in self._by_end]
        subjects = np.union1d(members, reduce(np.intersect1d, at_each_end)) if at_each_end else members
        return {
            relation: np.concatenate([index.rows_of(subjects), self._general[relation]])
            for relation, index in self._by_subject.items()
        }

"""The labelled entities that a model learnt from, for finding similar ones and members that it never saw."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from egolink.graph.dictionary import Dictionary, Ids, Rows
from egolink.graph.terms import Term
from egolink.predict.examples import Examples
from egolink.predict.features import tally
from egolink.predict.knowledge import Knowledge, neighbours
from egolink.predict.predictions import Floats, Similar
from egolink.predict.storage import load_part, save_part

SIMILAR = 3


@dataclass(frozen=True, eq=False)
class Known:
    classes: tuple[str, ...]
    subjects: Dictionary
    labels: Ids
    neighbours: Dictionary
    links: sparse.csr_array
    """(neighbours, subjects)."""

    @classmethod
    def of(cls, knowledge: Knowledge, examples: Examples, members: str | None) -> Self:
        owners, ids = neighbours(knowledge.views(examples.subjects), members).T
        names, positions = knowledge.terms.ranks(ids)
        subjects = Dictionary(knowledge.terms.decode(examples.subjects))
        links = tally(positions, owners, (len(names), len(subjects)))
        return cls(examples.classes, subjects, examples.labels, Dictionary(names), links)

    @cached_property
    def shares(self) -> Floats:
        """Each class's share of the labels, smoothed so that none is zero."""
        counts = np.bincount(self.labels, minlength=len(self.classes)) + 1
        return counts / counts.sum()

    @cached_property
    def _sizes(self) -> Floats:
        return self.links.sum(axis=0)

    def compare(
        self, asked: list[Term], pairs: Rows, terms: Dictionary
    ) -> tuple[list[list[Similar]], list[list[Term]]]:
        """For each entity, the most similar others and its unseen neighbours. `pairs` come from `neighbours`."""
        unseen: list[list[Term]] = [[] for _ in asked]
        seen = []
        for owner, term in zip(pairs[:, 0].tolist(), terms.decode(pairs[:, 1]), strict=True):
            if (position := self.neighbours.find(term)) is None:
                unseen[owner].append(term)
            else:
                seen.append((owner, position))
        owners, positions = np.array(seen, np.int32).reshape(-1, 2).T
        shared = tally(owners, positions, (len(asked), len(self.neighbours))) @ self.links
        similar = []
        for at, size in enumerate(np.bincount(pairs[:, 0], minlength=len(asked)).tolist()):
            row = slice(shared.indptr[at], shared.indptr[at + 1])
            others, common = shared.indices[row], shared.data[row]
            similar.append(self._closest(asked[at], others, common / (size + self._sizes[others] - common)))
        return similar, [sorted(own) for own in unseen]

    def _closest(self, subject: Term, others: Ids, similarities: Floats) -> list[Similar]:
        if len(others) > SIMILAR + 1:
            close = similarities >= np.partition(similarities, -SIMILAR - 1)[-SIMILAR - 1]
            others, similarities = others[close], similarities[close]
        best = [
            Similar(self.subjects[others[at]], self.classes[self.labels[others[at]]], float(similarities[at]))
            for at in np.lexsort((others, -similarities))[: SIMILAR + 1]
        ]
        return [other for other in best if other.subject != subject][:SIMILAR]

    def save(self, folder: Path) -> None:
        names = {"classes": self.classes, "subjects": list(self.subjects), "neighbours": list(self.neighbours)}
        save_part(folder, "known", names, {"labels": self.labels, "links": np.array(self.links.nonzero())})

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, "known")
        subjects, names = Dictionary(part["subjects"]), Dictionary(part["neighbours"])
        links = tally(part["links"][0], part["links"][1], (len(names), len(subjects)))
        return cls(tuple(part["classes"]), subjects, part["labels"], names, links)

"""The stored entities: each one's own facts, and a search over them."""

from collections.abc import Mapping

import numpy as np

from egolink.graph.dictionary import Dictionary, Facts, Ids
from egolink.graph.terms import Term, text_of
from egolink.graph.wording import Wording
from egolink.service.directory import Directory
from egolink.service.index import Index
from egolink.service.layout import Relation
from egolink.service.messages import Entities, Entity, Search

_WORDS_SEARCHED = 20


class Cohort:
    def __init__(
        self, facts: Facts, members: Relation, terms: Dictionary, labels: Mapping[Term, str], wording: Wording
    ) -> None:
        self._members, self._terms, self._labels = members, terms, labels
        self._entities, self._holder_of_row = terms.ranks(facts[members.name][:, members.entity])
        self._member_of_row = facts[members.name][:, 1 - members.entity]
        self._ids = dict(zip(map(text_of, self._entities), terms.encode(self._entities).tolist(), strict=True))
        self._names = [wording.name(entity).casefold() for entity in self._entities]
        self._own: dict[str, Index] = {}
        self.shared: Facts = {}
        """The facts that mention no entity."""
        for relation, rows in facts.items():
            mentions = np.isin(rows, list(self._ids.values()))
            own = mentions.any(axis=1)
            self._own[relation] = Index(rows[own], rows[own, mentions[own].argmax(axis=1)])
            self.shared[relation] = rows[~own]

    def __len__(self) -> int:
        return len(self._entities)

    def find(self, entity: str) -> int | None:
        return self._ids.get(entity)

    def facts_of(self, entity: int) -> Facts:
        return {relation: index.rows_of(np.array([entity])) for relation, index in self._own.items()}

    def members_of(self, entity: int) -> Ids:
        return self._own[self._members.name].rows_of(np.array([entity]))[:, 1 - self._members.entity]

    def search(self, search: Search, directory: Directory) -> Entities:
        """The entities in which each word starts the class, or is part of the name or of a member's name."""
        fits = np.ones(len(self), np.bool_)
        for word in search.text.replace(",", " ").casefold().split()[:_WORDS_SEARCHED]:
            classes = {label for label in set(self._labels.values()) if _starts_a_word(word, label)}
            has_word = np.array(
                [
                    word in name or self._labels.get(entity) in classes
                    for entity, name in zip(self._entities, self._names, strict=True)
                ],
                np.bool_,
            )
            members = self._terms.encode(directory.containing(word))
            has_word[self._holder_of_row[np.isin(self._member_of_row, members)]] = True
            fits &= has_word
        shown = np.flatnonzero(fits).tolist()[search.offset : search.offset + search.limit]
        return Entities(total=int(fits.sum()), entities=[self._entity(self._entities[at], directory) for at in shown])

    def _entity(self, entity: Term, directory: Directory) -> Entity:
        members = map(directory.named, self._terms.decode(self.members_of(self._ids[text_of(entity)])))
        return Entity(
            **directory.named(entity).model_dump(),
            members=sorted(members, key=lambda member: (member.name.casefold(), member.id)),
            label=self._labels.get(entity),
        )


def _starts_a_word(word: str, label: str) -> bool:
    return f" {word.replace('_', ' ')}" in f" {label.casefold().replace('_', ' ')}"

"""Finds a predicate or relation that gives the answer away, by what it does and not by what it is called.

Everything is counted in groups, and a value must occur in several, so that an identifier proves nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Ids, Rows
from egolink.graph.rows import distinct
from egolink.graph.terms import iri, local_name, text_of
from egolink.predict.examples import Examples
from egolink.predict.features import tally
from egolink.predict.knowledge import Knowledge, View
from egolink.predict.predictions import Floats
from egolink.predict.settings import Target

MIN_GROUPS = 5
MAX_ERRORS = 0.02
"""A copy of the outcome may be stale for this share of the entities."""
MAX_CHANCE = 1e-6
MIN_COVER = 0.2
"""The share of a class that one value must mark, if the rest of its predicate is innocent."""
MAX_OWNERS = 10
"""A node linked to no more entities than this is a part of their records, such as an outcome or a patient."""
SUSPECT_AUC = 0.8
"""What one predicate must reach alone to be pointed out. A copy of the outcome with 20% errors does."""


class _Clue(NamedTuple):
    relation: str
    """A relation's name, or a predicate."""
    name: str
    pairs: Rows
    """(entity's index, value)."""


def check_leaks(knowledge: Knowledge, examples: Examples, groups: Ids, target: Target) -> list[str]:
    """Raises InputError if the training triples or the listed relations hold the outcome in any form.

    Returns a caution for each predicate or relation that could be a noisy copy of it.
    """
    by_predicate = knowledge.by_predicate()
    if iri(target.property) in by_predicate:
        raise InputError(
            f"Leak: the training graph holds {iri(target.property)}, the property to predict. "
            "Remove it from the graph query; only the labels query may read it."
        )
    suspects: dict[str, float] = {}
    for clue in _clues(knowledge, by_predicate, examples.subjects):
        names = local_name(clue.relation), text_of(clue.relation)
        if len(clue.pairs) < MIN_GROUPS or set(names) & set(target.known_beforehand):
            continue
        counts = _Counts.of(clue.pairs, examples, groups)
        if how := _give_away(counts, examples.classes):
            raise InputError(
                f"Leak: {clue.name} gives the answer away: {how}. A model would only read it back. Remove it from "
                f"the query or rule that supplies it. If it is known of each {target.entity} before the outcome is, "
                f'add "{names[0]}" to `known_beforehand` in `[target]`.'
            )
        if (alone := _auc_alone(counts)) >= SUSPECT_AUC:
            suspects[clue.name] = max(alone, suspects.get(clue.name, 0))
    return [
        f"Possible leak: {name} alone tells the classes apart with an AUC of {alone:.2f}. "
        "Check that it is recorded before the outcome, and owes nothing to it."
        for name, alone in sorted(suspects.items())
    ]


def _clues(knowledge: Knowledge, by_predicate: dict[str, Rows], subjects: Ids) -> Iterator[_Clue]:
    edges = knowledge.views_of(by_predicate, subjects)
    for view in edges:
        yield _Clue(view.relation, f"the predicate {view.relation}", np.column_stack([view.owners, view.values]))
    for view in knowledge.views_of(knowledge.documented | knowledge.deduced, subjects):
        for column in view.values.T if view.values.size else [np.zeros_like(view.owners)]:
            yield _Clue(view.relation, f"the relation {view.relation}", np.column_stack([view.owners, column]))
    for view in edges:
        yield from _through_own_nodes(knowledge, by_predicate, view, len(subjects))


def _through_own_nodes(
    knowledge: Knowledge, by_predicate: dict[str, Rows], view: View, entities: int
) -> Iterator[_Clue]:
    nodes, found, owners = np.unique(view.values[:, 0], return_inverse=True, return_counts=True)
    own = owners[found] <= MAX_OWNERS
    links = tally(view.owners[own], found[own], (entities, len(nodes)))
    for onward in knowledge.views_of(by_predicate, nodes):
        if onward.relation != view.relation or onward.position == view.position:
            reached = links @ tally(onward.owners, onward.values[:, 0], (len(nodes), len(knowledge.terms)))
            name = f"the predicate {onward.relation}, reached through {view.relation},"
            yield _Clue(onward.relation, name, np.column_stack(reached.nonzero()).astype(np.int32))


class _Counts(NamedTuple):
    """Groups, with a column for each class."""

    holders: int
    """The entities that have the clue."""
    totals: Floats
    presence: Floats
    """One row: those that have it."""
    by_set: Floats
    """A row for each set of values."""
    by_value: Floats

    @classmethod
    def of(cls, pairs: Rows, examples: Examples, groups: Ids) -> Self:
        owners, values = pairs.T
        holders, everyone = np.unique(owners), np.arange(len(groups), dtype=np.int32)
        return cls(
            len(holders),
            _table(np.zeros_like(groups), everyone, examples, groups).sum(axis=0),
            _table(np.zeros_like(holders), holders, examples, groups),
            _table(_value_sets(pairs, len(groups))[holders], holders, examples, groups),
            _table(values, owners, examples, groups),
        )

    @property
    def common_sets(self) -> Floats | None:
        """None unless it is like an outcome: a few values, which cover most of those that have it."""
        common = self.by_set[self.by_set.sum(axis=1) >= MIN_GROUPS]
        return common if len(common) ** 2 <= self.by_set.sum() <= 2 * common.sum() else None


def _give_away(counts: _Counts, classes: tuple[str, ...]) -> str | None:
    holders, totals, presence, by_set, by_value = counts
    shares = totals / totals.sum()
    if _determines(presence, shares):
        return f"nearly all {holders:,} that have it are {classes[presence.argmax()]}"
    if (common := counts.common_sets) is not None:
        if _determines(common, shares):
            return f"its values tell the class of nearly all {holders:,} that have it"
        if _determines(by_set.T, by_set.sum(axis=1) / by_set.sum()):
            return f"the class fixes its value for nearly all {holders:,} that have it"
    for row in by_value[(by_value >= MIN_COVER * totals)[np.arange(len(by_value)), by_value.argmax(axis=1)]]:
        # Stricter, as there are many values to try.
        if _determines(row[None], shares, errors=MAX_ERRORS / 2, chance=MAX_CHANCE**2):
            return f"nearly all that have one of its values are {classes[row.argmax()]}"
    return None


def _auc_alone(counts: _Counts) -> float:
    """How well the clue splits off one class: by its presence, by one of its values, or by all of them."""
    frequent = counts.by_value[(counts.by_value >= MIN_COVER * counts.totals).any(axis=1)]
    splits = [np.array([row, counts.totals - row]) for row in (*counts.presence, *frequent)]
    if (common := counts.common_sets) is not None:
        splits.append(common)
    best = 0.5
    for table in splits:
        for own in table.T:
            sides = np.column_stack([own, table.sum(axis=1) - own])
            sizes = sides.sum(axis=0)
            if sizes.min() >= MIN_GROUPS:
                alone = float(0.5 + abs(np.diff(sides / sizes)).sum() / 4)
                if alone > best and _is_surprising(sides, sizes / sizes.sum(), MAX_CHANCE):
                    best = alone
    return best


def _value_sets(pairs: Rows, entities: int) -> Ids:
    """A number for each entity, equal for those with the same set of values."""
    owners, values = distinct(pairs).T
    sums = np.zeros(entities, np.uint64)
    np.add.at(sums, owners, np.random.default_rng(0).integers(2**63, size=values.max() + 1, dtype=np.uint64)[values])
    return np.unique(sums, return_inverse=True)[1].astype(np.int32)


def _table(values: Ids, owners: Ids, examples: Examples, groups: Ids) -> Floats:
    """(distinct values, classes): the groups that have each value with each class."""
    found, labels, _ = distinct(np.column_stack([values, examples.labels[owners], groups[owners]])).T
    names, rows = np.unique(found, return_inverse=True)
    return tally(rows, labels, (len(names), len(examples.classes))).toarray().astype(np.float64)


def _determines(table: Floats, shares: Floats, *, errors: float = MAX_ERRORS, chance: float = MAX_CHANCE) -> bool:
    """Whether each row lies in one column, all but for `errors`, where the columns' `shares` make that implausible."""
    table = table[table.any(axis=1)]
    sizes, best = table.sum(axis=1), table.argmax(axis=1)
    wrong, expected = (sizes - table.max(axis=1)).sum(), sizes @ (1 - shares[best])
    return bool(wrong <= min(errors * sizes.sum(), expected / 10)) and _is_surprising(table, shares, chance)


def _is_surprising(table: Floats, shares: Floats, chance: float) -> bool:
    """Whether it is less likely than `chance` that every row was drawn with the columns' `shares`."""
    cells, sizes = table > 0, table.sum(axis=1)
    surprise = table[cells] @ np.log(table[cells] / np.outer(sizes, shares)[cells])
    return bool(surprise - len(table) * np.log(len(shares)) > -np.log(chance))

"""Finds a predicate or relation that gives the answer away, by what it does and not by what it is called.

Everything is counted in groups, and a value must occur in several, so that an identifier proves nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Ids, Rows
from egolink.graph.rows import distinct
from egolink.graph.terms import iri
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


class _Clue(NamedTuple):
    name: str
    pairs: Rows
    """(entity's index, value)."""


def check_leaks(knowledge: Knowledge, examples: Examples, groups: Ids, target: Target) -> None:
    """Raises InputError if the training triples or the listed relations hold the outcome in any form."""
    by_predicate = knowledge.by_predicate()
    if iri(target.property) in by_predicate:
        raise InputError(
            f"Leak: the training graph holds {iri(target.property)}, the property to predict. "
            "Remove it from the graph query; only the labels query may read it."
        )
    for clue in _clues(knowledge, by_predicate, examples.subjects):
        if how := _give_away(clue.pairs, examples, groups):
            raise InputError(
                f"Leak: {clue.name} gives the answer away: {how}. A model would only read it back. Remove it from "
                f"the query or rule that supplies it, and keep to what is known of a {target.entity} beforehand."
            )


def _clues(knowledge: Knowledge, by_predicate: dict[str, Rows], subjects: Ids) -> Iterator[_Clue]:
    edges = knowledge.views_of(by_predicate, subjects)
    for view in edges:
        yield _Clue(f"the predicate {view.relation}", np.column_stack([view.owners, view.values]))
    for view in knowledge.views_of(knowledge.documented | knowledge.deduced, subjects):
        for column in view.values.T if view.values.size else [np.zeros_like(view.owners)]:
            yield _Clue(f"the relation {view.relation}", np.column_stack([view.owners, column]))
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
            yield _Clue(name, np.column_stack(reached.nonzero()).astype(np.int32))


def _give_away(pairs: Rows, examples: Examples, groups: Ids) -> str | None:
    if len(pairs) < MIN_GROUPS:
        return None
    owners, values = pairs.T
    totals = _table(np.zeros_like(groups), np.arange(len(groups), dtype=np.int32), examples, groups).sum(axis=0)
    shares = totals / totals.sum()
    holders = np.unique(owners)

    presence = _table(np.zeros_like(holders), holders, examples, groups)
    if _determines(presence, shares):
        return f"nearly all {len(holders):,} that have it are {examples.classes[presence.argmax()]}"

    by_set = _table(_value_sets(pairs, len(groups))[holders], holders, examples, groups)
    common = by_set.sum(axis=1) >= MIN_GROUPS
    # An outcome has few values, which cover most of those that have it.
    if common.sum() ** 2 <= by_set.sum() <= 2 * by_set[common].sum():
        if _determines(by_set[common], shares):
            return f"its values tell the class of nearly all {len(holders):,} that have it"
        if _determines(by_set.T, by_set.sum(axis=1) / by_set.sum()):
            return f"the class fixes its value for nearly all {len(holders):,} that have it"

    by_value = _table(values, owners, examples, groups)
    for counts in by_value[(by_value >= MIN_COVER * totals)[np.arange(len(by_value)), by_value.argmax(axis=1)]]:
        # Stricter, as there are many values to try.
        if _determines(counts[None], shares, errors=MAX_ERRORS / 2, chance=MAX_CHANCE**2):
            return f"nearly all that have one of its values are {examples.classes[counts.argmax()]}"
    return None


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
    if wrong > min(errors * sizes.sum(), expected / 10):
        return False
    cells = table > 0
    surprise = table[cells] @ np.log(table[cells] / np.outer(sizes, shares)[cells])
    return bool(surprise - len(table) * np.log(len(shares)) > -np.log(chance))

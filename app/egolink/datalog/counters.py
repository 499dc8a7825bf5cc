"""Proving early that a recursion counts round a cycle, where the limit on rounds would take minutes to stop it."""

from collections.abc import Sequence
from typing import Self

from egolink.datalog.program import (
    Arithmetic,
    Expression,
    Rule,
    Stratum,
    Variable,
    arguments_of,
    sides,
    variables,
)
from egolink.datalog.values import Kind, value_of
from egolink.graph.dictionary import Rows
from egolink.graph.rows import contains


class Counter:
    """A column to which each recursive rule adds a constant, and that no rule reads otherwise.

    The other columns, the key, then evolve as if it were not there. So if every key of one round comes back in
    later rounds, each descends from one of them: some key leads to itself, and counts up for ever.
    """

    def __init__(self, key: list[int]) -> None:
        self._key = key
        self._awaited: Rows | None = None

    @classmethod
    def of(cls, stratum: Stratum, recursive: Sequence[Rule]) -> Self | None:
        if len(stratum) > 1 or not recursive or recursive[0].aggregate:
            return None
        columns = range(recursive[0].arity)
        for column in columns:
            if all(_only_counts(rule, column) for rule in recursive):
                return cls([other for other in columns if other != column])
        return None

    def is_endless(self, number: int, new: Rows) -> bool:
        """Call it with each round's new facts. It starts afresh at each power of two, as keys off a cycle die out."""
        keys = new[:, self._key]
        if self._awaited is not None:
            self._awaited = self._awaited[~contains(keys, self._awaited)]
            if not len(self._awaited):
                return True
        if number.bit_count() == 1:
            self._awaited = keys
        return False


def _only_counts(rule: Rule, column: int) -> bool:
    own = [atom for atom in rule.positive if atom.relation == rule.head.relation]
    before, after = own[0].arguments[column], rule.head.arguments[column]
    if len(own) > 1 or not isinstance(before, Variable) or not isinstance(after, Arithmetic) or after.operator != "+":
        return False
    elsewhere = [*arguments_of(rule.positive + rule.negative), *sides(rule.comparisons)]
    elsewhere += [expression for expression in rule.computed if expression != after]
    uses = variables([*rule.head.arguments, *elsewhere]).count(before)
    summands = after.left, after.right
    return uses == 2 and before in summands and any(map(_is_positive, summands))


def _is_positive(expression: Expression) -> bool:
    return isinstance(expression, str) and (value := value_of(expression))[0] == Kind.NUMBER and value[1] > 0

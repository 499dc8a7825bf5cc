"""The ways in which a rule gives one fact, found by index look-ups in the evaluated relations."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from egolink.datalog.program import ANYTHING, Arithmetic, Atom, Comparison, Expression, Rule, Variable
from egolink.datalog.values import RESULT_KINDS, Kind, Value, term_of, text_order, value_of
from egolink.graph.dictionary import Dictionary, Facts, Rows
from egolink.graph.terms import Term

Row = tuple[int, ...]
Binding = dict[str, int]
"""Ids by variable name."""

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_HASH_FACTOR = 0x9E3779B97F4A7C15


class Match(NamedTuple):
    rule: Rule
    binding: Binding
    premises: tuple[Row, ...]
    """A fact for each positive atom."""


class _Index:
    """The rows of a relation, ordered by a hash of some of their positions."""

    def __init__(self, rows: Rows, positions: Sequence[int]) -> None:
        hashes = np.zeros(len(rows), np.uint64)
        for position in positions:
            hashes = (hashes + rows[:, position].astype(np.uint64)) * np.uint64(_HASH_FACTOR)
        order = np.argsort(hashes)
        self._order, self._hashes = order.astype(np.int32).data, hashes[order].data

    def find(self, key: Sequence[int]) -> Sequence[int]:
        """Row numbers. Hashes may collide, so the rows still need comparing."""
        wanted = 0
        for term_id in key:
            wanted = (wanted + term_id) * _HASH_FACTOR % 2**64
        return self._order[bisect_left(self._hashes, wanted) : bisect_right(self._hashes, wanted)]


class Matcher:
    def __init__(self, facts: Facts, terms: Dictionary) -> None:
        """`facts` may gain relations later, but those that it has must be complete."""
        self._facts, self._terms = facts, terms
        self._indexes: dict[tuple[str, tuple[int, ...]], _Index] = {}
        self._value_of = cache(value_of)

    def holds(self, relation: str, row: Row) -> bool:
        rows = self._facts[relation]
        return any(tuple(rows[number].tolist()) == row for number in self._find(relation, row))

    def matches(self, rule: Rule, row: Row) -> Iterator[Match]:
        """Those that yield `row`; for a count, those that it counted."""
        expressions, wanted = list(rule.head.arguments), list(row)
        if rule.aggregate:
            result = wanted.pop(rule.aggregate.position)
        start = self._unify(expressions, wanted, {})
        if start is None:
            return
        calculated = [pair for pair in zip(expressions, wanted, strict=True) if isinstance(pair[0], Arithmetic)]
        if rule.aggregate and rule.aggregate.function != "count":
            calculated.append((rule.aggregate.operands[0], result))
        for binding, premises in self._join(rule.positive, start, {}):
            if self._conditions_hold(rule, binding) and all(
                self._gives(expression, binding, self._terms[term_id]) for expression, term_id in calculated
            ):
                yield Match(rule, binding, premises)

    def term(self, expression: Expression, binding: Binding) -> Term:
        if isinstance(expression, Arithmetic):
            return term_of(*self._value(expression, binding))
        return self._terms[binding[expression.name]] if isinstance(expression, Variable) else expression

    def _gives(self, expression: Expression, binding: Binding, term: Term) -> bool:
        value = self._value(expression, binding)
        return value == self._value_of(term) and term_of(*value) == term

    def _join(
        self, atoms: Sequence[Atom], binding: Binding, chosen: dict[int, Row]
    ) -> Iterator[tuple[Binding, tuple[Row, ...]]]:
        """Always goes on with the atom that has the fewest facts left to try."""
        options = []
        for index, atom in enumerate(atoms):
            if index not in chosen:
                options.append((index, self._candidates(atom, binding)))
                if len(options[-1][1]) <= 1:
                    break
        if not options:
            yield binding, tuple(chosen[index] for index in range(len(atoms)))
            return
        index, numbers = min(options, key=lambda option: len(option[1]))
        rows = self._facts[atoms[index].relation]
        for number in numbers:
            row = tuple(rows[number].tolist())
            if (extended := self._unify(atoms[index].arguments, row, binding)) is not None:
                yield from self._join(atoms, extended, chosen | {index: row})

    def _candidates(self, atom: Atom, binding: Binding) -> Sequence[int]:
        pattern = [
            binding.get(argument.name)
            if isinstance(argument, Variable)
            else (self._terms.add(argument) if isinstance(argument, str) else None)
            for argument in atom.arguments
        ]
        return self._find(atom.relation, pattern)

    def _find(self, relation: str, pattern: Sequence[int | None]) -> Sequence[int]:
        positions = tuple([at for at, term_id in enumerate(pattern) if term_id is not None])
        if not positions:
            return range(len(self._facts[relation]))
        if (relation, positions) not in self._indexes:
            self._indexes[relation, positions] = _Index(self._facts[relation], positions)
        return self._indexes[relation, positions].find([term_id for term_id in pattern if term_id is not None])

    def _unify(self, arguments: Sequence[Expression], row: Sequence[int], binding: Binding) -> Binding | None:
        """Leaves calculations to the caller."""
        extended = binding.copy()
        for argument, term_id in zip(arguments, row, strict=True):
            if isinstance(argument, Variable):
                if argument.name != ANYTHING.name and extended.setdefault(argument.name, term_id) != term_id:
                    return None
            elif isinstance(argument, str) and argument != self._terms[term_id]:
                return None
        return extended

    def _conditions_hold(self, rule: Rule, binding: Binding) -> bool:
        return (
            all(self._value(expression, binding)[0] != Kind.TEXT for expression in rule.computed)
            and all(self._compare(test, binding) for test in rule.comparisons)
            and not any(self._is_present(atom, binding) for atom in rule.negative)
        )

    def _is_present(self, atom: Atom, binding: Binding) -> bool:
        for number in self._candidates(atom, binding):
            row = self._facts[atom.relation][number].tolist()
            if self._unify(atom.arguments, row, binding) is not None and all(
                self._value(argument, binding) == self._value_of(self._terms[term_id])
                for argument, term_id in zip(atom.arguments, row, strict=True)
                if isinstance(argument, Arithmetic)
            ):
                return True
        return False

    def _compare(self, test: Comparison, binding: Binding) -> bool:
        sides: list[tuple[Kind, object]] = []
        for side in (test.left, test.right):
            kind, amount = self._value(side, binding)
            if kind == Kind.TEXT and isinstance(side, Arithmetic):
                return False
            sides.append((kind, text_order(self.term(side, binding)) if kind == Kind.TEXT else amount))
        return (sides[0][0] == sides[1][0] or test.operator == "!=") and _OPERATORS[test.operator](*sides)

    def _value(self, expression: Expression, binding: Binding) -> Value:
        """A calculation that has no result comes out as TEXT."""
        if not isinstance(expression, Arithmetic):
            return self._value_of(self.term(expression, binding))
        left_kind, left = self._value(expression.left, binding)
        right_kind, right = self._value(expression.right, binding)
        kind = RESULT_KINDS[expression.operator].get((left_kind, right_kind))
        if kind is None or (expression.operator == "/" and right == 0):
            return Kind.TEXT, 0
        return kind, _OPERATORS[expression.operator](left, right)

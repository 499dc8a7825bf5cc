"""Matching patterns on the rule engine.

Each branch becomes a rule of its own, whose head keeps only the input. A path of three atoms then costs three small
joins and not one of every walk along it (Yannakakis, 1981), and patterns share the branches that they have in common.
"""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from egolink.datalog.engine import evaluate
from egolink.datalog.mining.modes import CONSTANT, OUTPUT
from egolink.datalog.mining.patterns import OPEN, Branch, Pattern
from egolink.datalog.program import Atom, Expression, Place, Program, Rule, Variable
from egolink.datalog.strata import stratify
from egolink.graph.dictionary import Dictionary, Facts, Ids, Rows

Flags = NDArray[np.bool_]

_PLACE = Place(Path("mining.modes"), 1)
# No rule file can spell a name with a space, so these clash with nothing.
_ASKED = "the entities"
_PATTERNS_AT_ONCE = 1024


def matches(patterns: Sequence[Pattern], entities: Ids, facts: Facts, terms: Dictionary) -> list[Rows]:
    """For each pattern, rows of an entity and then the values of the open constants with which it matches."""
    rules = _Rules()
    heads = [rules.for_pattern(pattern) for pattern in patterns]
    program = Program([_PLACE.path], rules.defined, stratify(rules.defined))
    found = evaluate(program, facts | {_ASKED: entities[:, None]}, terms, heads)
    return [found[head] for head in heads]


def feature_table(patterns: Sequence[Pattern], entities: Ids, facts: Facts, terms: Dictionary) -> Flags:
    """(entities, patterns): which entity matches which pattern."""
    table = np.zeros((len(entities), len(patterns)), bool)
    for start in range(0, len(patterns), _PATTERNS_AT_ONCE):
        for at, rows in enumerate(matches(patterns[start : start + _PATTERNS_AT_ONCE], entities, facts, terms), start):
            table[:, at] = np.isin(entities, rows[:, 0])
    return table


class _Rules:
    def __init__(self) -> None:
        self.defined: dict[str, list[Rule]] = {}
        self._heads: dict[Branch, Atom] = {}
        self._variables = (Variable(f"V{number}") for number in count())

    def for_pattern(self, pattern: Pattern) -> str:
        entity = next(self._variables)
        return self._define(entity, [], Atom(_ASKED, (entity,), _PLACE), [(entity, pattern)]).relation

    def _for_branch(self, branch: Branch) -> Atom:
        if branch not in self._heads:
            mode = branch.mode
            arguments: list[Expression] = [next(self._variables) for _ in mode.signs]
            opened = []
            for position, constant in zip(mode.positions(CONSTANT), branch.constants, strict=True):
                if constant == OPEN:
                    opened.append(arguments[position])
                else:
                    arguments[position] = constant
            outputs = [arguments[position] for position in mode.positions(OUTPUT)]
            atom = Atom(mode.relation, tuple(arguments), _PLACE)
            below = list(zip(outputs, branch.below, strict=True))
            self._heads[branch] = self._define(arguments[mode.input], opened, atom, below)
        return self._heads[branch]

    def _define(
        self, entity: Expression, opened: list[Expression], atom: Atom, below: Sequence[tuple[Expression, Pattern]]
    ) -> Atom:
        body, columns = [atom], [entity, *opened]
        for variable, pattern in below:
            for child in map(self._for_branch, pattern):
                own = [next(self._variables) for _ in child.arguments[1:]]
                body.append(Atom(child.relation, (variable, *own), _PLACE))
                columns += own
        head = Atom(f"a pattern's part {len(self.defined) + 1}", tuple(columns), _PLACE)
        self.defined[head.relation] = [Rule(head, None, None, positive=tuple(body))]
        return head

"""One rule, over given tables, as SQL. Only ids, numbers and names made here reach the query, never a user's text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from egolink.datalog.database import Session
from egolink.datalog.planning import Plan, plan_joins
from egolink.datalog.program import (
    ANYTHING,
    Arithmetic,
    Atom,
    Comparison,
    Expression,
    Rule,
    Variable,
    arguments_of,
    leaves,
    sides,
    variables,
)
from egolink.datalog.tables import Table
from egolink.datalog.values import RESULT_KINDS, Kind
from egolink.graph.dictionary import Dictionary, Ids
from egolink.graph.terms import Term

_ONE_ROW = Plan("(SELECT 1) AS one", 1, {}, {})


class Body:
    """The matches of a rule's body. `positive` and `negative` hold a table for each of its atoms."""

    def __init__(
        self, rule: Rule, positive: Sequence[Table], negative: Sequence[Table], session: Session, terms: Dictionary
    ) -> None:
        self.rule = rule
        self._session, self._terms, self._tables = session, terms, positive
        # Read backwards, so that each variable keeps its first place.
        self._origins = {
            argument: (index, position)
            for index, atom in reversed(list(enumerate(rule.positive)))
            for position, argument in enumerate(atom.arguments)
            if isinstance(argument, Variable) and argument != ANYTHING
        }
        self._by_value = [test for test in rule.comparisons if self._needs_values(test)]
        self._valued = set(leaves([*rule.computed, *sides(self._by_value)]))
        for leaf in self._valued:
            session.values.kinds(self._ids(leaf))

        self._atoms_using = Counter(variable for atom in rule.positive for variable in set(variables(atom.arguments)))
        self._used = set(variables([*rule.yields, *rule.computed, *sides(rule.comparisons)]))
        self._used.update(variables(arguments_of(rule.negative)))
        self._used.update(variable for variable, atoms in self._atoms_using.items() if atoms > 1)
        self.plan = plan_joins([self._scan(index, atom) for index, atom in enumerate(rule.positive)] or [_ONE_ROW])

        tests = [*map(self._comparison, rule.comparisons), *map(self._computable, rule.computed)]
        # Last, because a negated table may bring new text, which renumbers the ranks that the tests compare.
        negations = [
            self._negation(f"n{index}", atom, table)
            for index, (atom, table) in enumerate(zip(rule.negative, negative, strict=True))
            if len(table)
        ]
        self._from = f"FROM {self.plan.source}{''.join(negations)}{_where(tests)}"

    @property
    def keeps_every_match(self) -> bool:
        """Whether each match is a different fact."""
        return self.rule.aggregate is None and self._used.issubset(self.rule.head.arguments)

    def select(self, columns: Sequence[str]) -> str:
        return f"SELECT {', '.join(columns) or '0 AS unit'} {self._from}"

    def id(self, expression: Expression) -> str:
        assert not isinstance(expression, Arithmetic), "a calculation has no id until it has been run"
        return self.plan.columns[expression] if isinstance(expression, Variable) else str(self._terms.add(expression))

    def kind(self, expression: Expression) -> str:
        """NULL for a calculation on the wrong kinds."""
        if isinstance(expression, Arithmetic):
            results = RESULT_KINDS[expression.operator].items()
            cases = " ".join(f"WHEN {left:d}{right:d} THEN {result:d}" for (left, right), result in results)
            return f"(CASE 10 * {self.kind(expression.left)} + {self.kind(expression.right)} {cases} END)"
        if isinstance(expression, Variable):
            return "t{}.k{}".format(*self._origins[expression])
        return str(self._session.values.kinds(self._ids(expression))[0])

    def amount(self, expression: Expression) -> str:
        """NULL after a division by zero."""
        if isinstance(expression, Arithmetic):
            left, right = self.amount(expression.left), self.amount(expression.right)
            return f"({left} {expression.operator} {f'nullif({right}, 0)' if expression.operator == '/' else right})"
        if isinstance(expression, Variable):
            return "t{}.a{}".format(*self._origins[expression])
        return f"({self._session.values.amounts(self._ids(expression))[0]:.17e})"

    def _ids(self, leaf: Term | Variable) -> Ids:
        if isinstance(leaf, Variable):
            index, position = self._origins[leaf]
            return self._tables[index].column(position)
        return np.array([self._terms.add(leaf)], np.int32)

    def _needs_values(self, test: Comparison) -> bool:
        """Text is equal only to itself, so ids will do where either side holds nothing else."""
        if test.operator not in ("=", "!=") or isinstance(test.left, Arithmetic) or isinstance(test.right, Arithmetic):
            return True
        kinds = self._session.values.kinds
        return all((kinds(self._ids(side)) != Kind.TEXT).any() for side in (test.left, test.right))

    def _scan(self, index: int, atom: Atom) -> Plan:
        table, rows = self._tables[index], float(len(self._tables[index]))
        positions: dict[Variable, int] = {}
        tests = []
        for position, argument in enumerate(atom.arguments):
            if isinstance(argument, str):
                tests.append(f"c{position} = {self._terms.add(argument)}")
                rows /= table.distinct(position)
            elif argument in positions:
                tests.append(f"c{position} = c{positions[argument]}")
            elif isinstance(argument, Variable) and argument != ANYTHING:
                positions[argument] = position
        kept = {variable: position for variable, position in positions.items() if variable in self._used}
        valued = [
            at for variable, (origin, at) in self._origins.items() if origin == index and variable in self._valued
        ]
        source = self._session.view(table, valued)
        # Dropping an unused argument leaves duplicates, which each later join would multiply.
        narrowed = len(kept) + len(tests) < len(atom.arguments) and len(self._tables) > 1
        if tests or narrowed:
            columns = [f"c{at}" for at in kept.values()] + [f"k{at}, a{at}" for at in valued]
            source = f"(SELECT {'DISTINCT ' * narrowed}{', '.join(columns) or 0} FROM {source}{_where(tests)})"
        joined = {variable: at for variable, at in kept.items() if self._atoms_using[variable] > 1}
        return Plan(
            f"{source} AS t{index}",
            max(1.0, rows) if kept else 1.0,
            {variable: f"t{index}.c{at}" for variable, at in kept.items()},
            {variable: table.distinct(at) for variable, at in joined.items()},
        )

    def _negation(self, alias: str, atom: Atom, table: Table) -> str:
        tests, valued = [], []
        for at, argument in enumerate(atom.arguments):
            if isinstance(argument, Arithmetic):
                valued.append(at)
                tests.append(f"{alias}.k{at} = {self.kind(argument)} AND {alias}.a{at} = {self.amount(argument)}")
            elif argument != ANYTHING:
                tests.append(f"{alias}.c{at} = {self.id(argument)}")
        return f" ANTI JOIN {self._session.view(table, valued)} AS {alias} ON {' AND '.join(tests) or 'true'}"

    def _comparison(self, test: Comparison) -> str:
        if test not in self._by_value:
            return f"{self.id(test.left)} {test.operator} {self.id(test.right)}"
        kinds = self.kind(test.left), self.kind(test.right)
        amounts = f"{self.amount(test.left)} {test.operator} {self.amount(test.right)}"
        if test.operator != "!=":
            return f"{kinds[0]} = {kinds[1]} AND {amounts}"
        calculations = [side for side in (test.left, test.right) if isinstance(side, Arithmetic)]
        return " AND ".join([f"({kinds[0]} != {kinds[1]} OR {amounts})", *map(self._computable, calculations)])

    def _computable(self, expression: Expression) -> str:
        return f"{self.kind(expression)} != {Kind.TEXT:d} AND {self.amount(expression)} IS NOT NULL"


def _where(tests: Sequence[str]) -> str:
    return f" WHERE {' AND '.join(tests)}" if tests else ""

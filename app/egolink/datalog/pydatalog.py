"""The same rules on pyDatalog, the engine of Rivas et al., as a cross-check."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from pyDatalog import Logic, pyDatalog

from egolink.datalog.checks import check_outputs
from egolink.datalog.program import (
    ANYTHING,
    Arithmetic,
    Atom,
    Comparison,
    Expression,
    Program,
    Rule,
    Variable,
    arguments_of,
    body_atoms,
    leaves,
    sides,
    variables,
)
from egolink.datalog.values import Kind, Values
from egolink.graph.dictionary import Dictionary, Facts, Rows

_VALUE = "(id, kind, amount)"
"""A relation of our own, under a name that no rule file can spell."""


def evaluate(program: Program, facts: Facts, terms: Dictionary, outputs: Collection[str]) -> Facts:
    check_outputs(program, facts, outputs)
    rules = [rule for stratum in program.strata_for(outputs) for rule in program.rules_for(stratum)]
    for rule in rules:
        _check_expressible(rule)
    supplied = {name: facts.get(name, np.empty((0, arity), np.int32)) for name, arity in program.inputs.items()}
    read = {atom.relation: supplied[atom.relation] for atom in body_atoms(rules) if atom.relation in supplied}

    Logic()
    try:
        translation = _Translation(rules, read, terms)
        derived = {name: translation.ask(name, program.defined[name]) for name in outputs if name in program.defined}
    finally:
        pyDatalog.clear()
    available = supplied | facts | derived
    return {name: available[name] for name in outputs}


def _check_expressible(rule: Rule) -> None:
    if rule.aggregate or rule.computed or any(isinstance(side, Arithmetic) for side in sides(rule.comparisons)):
        raise rule.error(
            f"{rule.name} uses {rule.aggregate.function if rule.aggregate else 'arithmetic'}, which the pydatalog "
            f"engine cannot express. Use the default engine, or ask for nothing that needs {rule.head.relation}."
        )


class _Translation:
    """pyDatalog runs its rules as Python source, so that source holds only ids and names made here."""

    def __init__(self, rules: Sequence[Rule], facts: Facts, terms: Dictionary) -> None:
        self._terms = terms
        self._names: dict[object, str] = {}
        self._clauses: list[str] = []
        pyDatalog.assert_fact("always", 0)
        for relation, rows in facts.items():
            self._declare(relation, rows.shape[1])
            for row in rows.tolist():
                pyDatalog.assert_fact(self._name("r", relation), *(row or [0]))

        written = [part for rule in rules for part in [*rule.yields, *arguments_of(rule.positive)]]
        compared = [side for rule in rules for side in sides(rule.comparisons)]
        constants = terms.encode(leaf for leaf in leaves(written + compared) if isinstance(leaf, str))
        ids = np.unique(np.concatenate([constants, *(rows.ravel() for rows in facts.values())]))
        self._values = Values(terms)
        kinds = self._values.kinds(ids)
        self._only_text = bool((kinds == Kind.TEXT).all())
        for rule in rules:
            self._add(rule)
        # Equality of text needs only ids, and an order matters only to a rule that has facts to compare.
        tests = [test for rule in rules if self._may_apply(rule, facts) for test in rule.comparisons]
        self._declare(_VALUE, 3)
        if any(map(self._needs_values, tests)):
            for row in zip(ids.tolist(), kinds.tolist(), self._values.amounts(ids).tolist(), strict=True):
                pyDatalog.assert_fact(self._name("r", _VALUE), *row)
        pyDatalog.load("\n".join(self._clauses))

    def ask(self, relation: str, arity: int) -> Rows:
        answer = pyDatalog.ask(self._call(relation, [f"V{at}" for at in range(arity)]))
        rows = list(answer.answers) if answer else []
        return np.array(rows, np.int32).reshape(len(rows), arity)

    def _may_apply(self, rule: Rule, facts: Facts) -> bool:
        return all(len(facts[atom.relation]) for atom in rule.positive if atom.relation in facts)

    def _needs_values(self, test: Comparison) -> bool:
        has_variable = variables([test.left, test.right])
        return not (test.operator in ("=", "!=") and self._only_text and has_variable)

    def _declare(self, relation: str, arity: int) -> None:
        """pyDatalog refuses a relation that it has never seen, and forgets none that it has."""
        placeholder = [-1] * max(arity, 1)
        pyDatalog.assert_fact(self._name("r", relation), *placeholder)
        pyDatalog.retract_fact(self._name("r", relation), *placeholder)

    def _add(self, rule: Rule) -> None:
        body = [self._atom(atom) for atom in _bound_first(rule)]
        body += [self._comparison(test) for test in rule.comparisons]
        body += [f"~({self._negated(atom)})" for atom in rule.negative]
        self._clauses.append(f"{self._atom(rule.head)} <= {' & '.join(body) or 'always(0)'}")

    def _negated(self, atom: Atom) -> str:
        """pyDatalog negates only atoms whose arguments are all bound, so `_` is first projected away."""
        if ANYTHING not in atom.arguments:
            return self._atom(atom)
        projection = self._call(object(), self._arguments(dict.fromkeys(variables(atom.arguments))))
        self._clauses.append(f"{projection} <= {self._atom(atom)}")
        return projection

    def _comparison(self, test: Comparison) -> str:
        operator = "==" if test.operator == "=" else test.operator
        left, right = self._arguments([test.left, test.right])
        if not self._needs_values(test):
            return f"({left} {operator} {right})"
        head = self._call(test, ["L", "R"])
        values = f"{self._call(_VALUE, ['L', 'K', 'X'])} & {self._call(_VALUE, ['R', 'J', 'Y'])}"
        cases = ["(K != J)", "(X != Y)"] if operator == "!=" else [f"(K == J) & (X {operator} Y)"]
        self._clauses += [f"{head} <= {values} & {case}" for case in cases]
        return self._call(test, [left, right])

    def _atom(self, atom: Atom) -> str:
        return self._call(atom.relation, self._arguments(atom.arguments))

    def _arguments(self, arguments: Iterable[Expression]) -> list[str]:
        return [
            str(self._terms.add(argument))
            if isinstance(argument, str)
            else self._name("V", object() if argument == ANYTHING else argument)
            for argument in arguments
        ]

    def _call(self, relation: object, arguments: Sequence[str]) -> str:
        return f"{self._name('r', relation)}({', '.join(arguments) or 0})"

    def _name(self, initial: str, owner: object) -> str:
        return self._names.setdefault((initial, owner), f"{initial}{len(self._names)}")


def _bound_first(rule: Rule) -> list[Atom]:
    """pyDatalog joins from left to right, so each atom should have the most bound variables that it can."""
    left, ordered = list(rule.positive), []
    bound: set[Variable] = set()
    while left:
        atom = max(left, key=lambda atom: len(bound.intersection(atom.arguments)))
        left.remove(atom)
        ordered.append(atom)
        bound.update(variables(atom.arguments))
    return ordered

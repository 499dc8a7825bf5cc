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
    Stratum,
    Variable,
    arguments_of,
    body_atoms,
    sides,
    variables,
)
from egolink.datalog.values import Kind, Values
from egolink.graph.dictionary import Dictionary, Facts, Rows
from egolink.graph.rows import difference


def evaluate(program: Program, facts: Facts, terms: Dictionary, outputs: Collection[str]) -> Facts:
    """As `engine.evaluate`, but refuses aggregates and arithmetic in the rules that the outputs need."""
    check_outputs(program, facts, outputs)
    strata = program.strata_for(outputs)
    for stratum in strata:
        _check_expressible(program.rules_for(stratum))
    known = {relation: np.empty((0, arity), np.int32) for relation, arity in (program.inputs | program.defined).items()}
    known |= {relation: rows for relation, rows in facts.items() if relation not in program.defined}
    for stratum in strata:
        Logic()
        try:
            _Translation(stratum, program.rules_for(stratum), known, terms).run()
        finally:
            pyDatalog.clear()
    return {relation: known[relation] for relation in outputs}


def _check_expressible(rules: Iterable[Rule]) -> None:
    for rule in rules:
        if rule.aggregate or rule.computed or any(isinstance(side, Arithmetic) for side in sides(rule.comparisons)):
            raise rule.error(
                f"{rule.name} uses {rule.aggregate.function if rule.aggregate else 'arithmetic'}, which the pydatalog "
                f"engine cannot express. Use the default engine, or ask for nothing that needs {rule.head.relation}."
            )


def _asks_one_question(rule: Rule, stratum: Stratum) -> bool:
    """Whether the rule recurses at most once, and then for the whole relation: on distinct variables."""
    recursive = [atom for atom in rule.positive if atom.relation in stratum]
    named = [argument for argument in arguments_of(recursive) if argument != ANYTHING]
    return len(stratum) == 1 and len(recursive) <= 1 and len(set(variables(named))) == len(named)


class _Translation:
    """One stratum. pyDatalog runs its rules as Python source, so that source holds only ids and names made here."""

    def __init__(self, stratum: Stratum, rules: Sequence[Rule], known: Facts, terms: Dictionary) -> None:
        self._stratum, self._known, self._terms = stratum, known, terms
        self._rules = [rule for rule in rules if all(map(self._may_hold, rule.positive))]
        # pyDatalog 0.22 can loop for ever when recursive questions wait on each other. Such a recursion is run
        # here instead, by asking non-recursive questions until they have no new answer.
        self._recurses_itself = all(_asks_one_question(rule, stratum) for rule in rules)
        self._names: dict[tuple[str, object], str] = {}
        self._clauses: list[str] = []

    def run(self) -> None:
        """Adds the stratum's facts to `known`."""
        if not self._rules:
            return
        read = {atom.relation: self._known[atom.relation] for atom in body_atoms(self._rules)}
        self._assert(read)
        by_value = self._assert_values(read)
        pyDatalog.assert_fact("always", 0)
        for rule in self._rules:
            self._add(rule, by_value)
        pyDatalog.load("\n".join(self._clauses))
        heads = dict.fromkeys(rule.head.relation for rule in self._rules)
        while True:
            new = {relation: difference(self._ask(relation), self._known[relation]) for relation in heads}
            self._known.update({name: np.concatenate([self._known[name], rows]) for name, rows in new.items()})
            if self._recurses_itself or not any(map(len, new.values())):
                return
            self._assert(new)

    def _may_hold(self, atom: Atom) -> bool:
        return atom.relation in self._stratum or len(self._known[atom.relation]) > 0

    def _ask(self, relation: str) -> Rows:
        arity = self._known[relation].shape[1]
        answer = pyDatalog.ask(self._call("derived", relation, [f"A{at}" for at in range(arity)]))
        rows = list(answer.answers) if answer else []
        return np.array(rows, np.int32).reshape(len(rows), arity)

    def _assert(self, facts: Facts) -> None:
        for relation, rows in facts.items():
            for row in rows.tolist():
                pyDatalog.assert_fact(self._name("known", relation), *(row or [0]))

    def _assert_values(self, facts: Facts) -> bool:
        """Returns False, and asserts nothing, if the rules only test text for equality: ids will do for that."""
        tests = [test for rule in self._rules for test in rule.comparisons]
        written = [*sides(tests), *arguments_of(rule.head for rule in self._rules)]
        constants = self._terms.encode(expression for expression in written if isinstance(expression, str))
        ids = np.unique(np.concatenate([constants, *(rows.ravel() for rows in facts.values())]))
        values = Values(self._terms)
        kinds = values.kinds(ids)
        only_text = (kinds == Kind.TEXT).all()
        if all(only_text and test.operator in ("=", "!=") and variables(sides([test])) for test in tests):
            return False
        for row in zip(ids.tolist(), kinds.tolist(), values.amounts(ids).tolist(), strict=True):
            pyDatalog.assert_fact("value", *row)
        return True

    def _add(self, rule: Rule, by_value: bool) -> None:
        body = [self._atom(atom) for atom in self._join_order(rule)]
        body += [self._comparison(test, by_value) for test in rule.comparisons]
        body += [f"~({self._negated(atom)})" for atom in rule.negative if self._may_hold(atom)]
        head = self._call("derived", rule.head.relation, self._arguments(rule.head.arguments))
        self._clauses.append(f"{head} <= {' & '.join(body) or 'always(0)'}")

    def _join_order(self, rule: Rule) -> list[Atom]:
        """pyDatalog joins from left to right: the recursion goes first, and then whichever atom is most bound."""
        left, ordered = list(rule.positive), []
        bound: set[Variable] = set()
        while left:
            atom = max(left, key=lambda atom: (atom.relation in self._stratum, len(bound & set(atom.arguments))))
            left.remove(atom)
            ordered.append(atom)
            bound.update(variables(atom.arguments))
        return ordered

    def _negated(self, atom: Atom) -> str:
        """pyDatalog negates only atoms whose arguments are all bound, so `_` is first projected away."""
        if ANYTHING not in atom.arguments:
            return self._atom(atom)
        projection = self._call("some", atom, self._arguments(dict.fromkeys(variables(atom.arguments))))
        self._clauses.append(f"{projection} <= {self._atom(atom)}")
        return projection

    def _comparison(self, test: Comparison, by_value: bool) -> str:
        operator = "==" if test.operator == "=" else test.operator
        left, right = self._arguments([test.left, test.right])
        if not by_value:
            return f"({left} {operator} {right})"
        head = self._call("test", test, ["L", "R"])
        cases = ["(K != J)", "(X != Y)"] if operator == "!=" else [f"(K == J) & (X {operator} Y)"]
        self._clauses += [f"{head} <= value(L, K, X) & value(R, J, Y) & {case}" for case in cases]
        return self._call("test", test, [left, right])

    def _atom(self, atom: Atom) -> str:
        role = "derived" if self._recurses_itself and atom.relation in self._stratum else "known"
        return self._call(role, atom.relation, self._arguments(atom.arguments))

    def _arguments(self, arguments: Iterable[Expression]) -> list[str]:
        return [
            str(self._terms.add(argument))
            if isinstance(argument, str)
            else self._name("V", object() if argument == ANYTHING else argument)
            for argument in arguments
        ]

    def _call(self, role: str, owner: object, arguments: Sequence[str]) -> str:
        """pyDatalog has no relation without arguments, so 0 fills in."""
        return f"{self._name(role, owner)}({', '.join(arguments) or 0})"

    def _name(self, role: str, owner: object) -> str:
        return self._names.setdefault((role, owner), f"{role}{len(self._names)}")

"""The order in which relations are evaluated, and the recursions that have no meaning."""

from collections import deque
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

from egolink.datalog.program import (
    ANYTHING,
    Aggregate,
    Arithmetic,
    Expression,
    Rule,
    Stratum,
    Variable,
    arguments_of,
    body_atoms,
    variables,
)

_Reads = Mapping[str, Sequence[str]]


def stratify(rules: Mapping[str, Sequence[Rule]]) -> list[Stratum]:
    reads = {
        relation: [atom.relation for atom in body_atoms(own_rules) if atom.relation in rules]
        for relation, own_rules in rules.items()
    }
    reached = {relation: _reach(relation, reads) for relation in rules}
    stratum_of = {
        relation: tuple(sorted(other for other in reached[relation] if relation in reached[other]))
        for relation in rules
    }
    order: TopologicalSorter[Stratum] = TopologicalSorter()
    for relation, stratum in stratum_of.items():
        order.add(stratum, *(stratum_of[other] for other in reads[relation] if other not in stratum))
        _check_same_aggregate(rules[relation])
    for relation, stratum in stratum_of.items():
        aggregates = {other: rules[other][0].aggregate for other in stratum}
        for rule in rules[relation]:
            _check_negations(rule, stratum, reached)
            if any(aggregates.values()) and any(atom.relation in stratum for atom in rule.positive):
                _check_recursive_aggregate(rule, aggregates)
    return list(order.static_order())


def _reach(start: str, reads: _Reads) -> dict[str, str]:
    """Each relation that `start` depends on, itself included, with the one that reads it on a shortest way there."""
    readers, queue = {start: start}, deque([start])
    while queue:
        reader = queue.popleft()
        for relation in reads[reader]:
            if relation not in readers:
                readers[relation] = reader
                queue.append(relation)
    return readers


def _check_negations(rule: Rule, stratum: Stratum, reached: Mapping[str, Mapping[str, str]]) -> None:
    for atom in rule.negative:
        if atom.relation in stratum:
            way = [rule.head.relation]
            while way[-1] != atom.relation:
                way.append(reached[atom.relation][way[-1]])
            raise atom.place.error(
                f"{rule.name} has negation through recursion: {rule.head.relation} needs not "
                f"{', which needs '.join(reversed(way))}. Negate a relation that does not depend on {way[0]}."
            )


def _check_same_aggregate(rules: Sequence[Rule]) -> None:
    def shape(aggregate: Aggregate | None) -> tuple[str, int, int] | None:
        return (aggregate.function, aggregate.position, len(aggregate.operands)) if aggregate else None

    for rule in rules:
        if shape(rule.aggregate) != shape(rules[0].aggregate):
            raise rule.error(
                f"{rule.head.relation} is aggregated differently at {rules[0].head.place}. "
                "Use the same aggregate in the same place in each of its rules, as in min(1) and min(N + 1)."
            )


def _check_recursive_aggregate(rule: Rule, aggregates: Mapping[str, Aggregate | None]) -> None:
    """A better value found later must only improve what came of the earlier one, or the result would be arbitrary."""
    functions = {aggregate and aggregate.function for aggregate in aggregates.values()}
    if rule.aggregate is None or functions not in ({"min"}, {"max"}):
        raise rule.error(
            f"{rule.name} has an aggregate in its recursion. That needs min in each relation of the recursion, "
            "or max in each. Otherwise, aggregate in a relation of its own, after the recursion."
        )
    function, (result,) = rule.aggregate.function, rule.aggregate.operands
    bounds = ("<", "<=") if function == "min" else (">", ">=")
    allowed, others = _summands(result), [*rule.head.arguments, *arguments_of(rule.positive + rule.negative)]
    for test in rule.comparisons:
        if test.operator not in ("=", "!="):
            allowed += _summands(test.left if test.operator in bounds else test.right)
        others += [test.left, test.right]
    uses = variables([result, *others])
    for atom in rule.positive:
        aggregate = aggregates.get(atom.relation)
        best = atom.arguments[aggregate.position] if aggregate else ANYTHING
        if best != ANYTHING and not (isinstance(best, Variable) and uses.count(best) == 1 + allowed.count(best)):
            raise atom.place.error(
                f"{rule.name} relies on the {function} of {atom.relation} before it is final. In a recursion, "
                f"only add to it inside {function}(...), or bound it with {bounds[0]}."
            )


def _summands(expression: Expression) -> list[Expression]:
    """The parts that raise the expression when they rise."""
    if isinstance(expression, Arithmetic) and expression.operator in "+-":
        return _summands(expression.left) + (_summands(expression.right) if expression.operator == "+" else [])
    return [expression]

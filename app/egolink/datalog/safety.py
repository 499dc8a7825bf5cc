"""A rule is safe when each of its variables gets its values from facts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from egolink.datalog.checks import suggestion
from egolink.datalog.limits import MAX_OPERATORS
from egolink.datalog.program import (
    ANYTHING,
    Arithmetic,
    Comparison,
    Expression,
    Place,
    Rule,
    Variable,
    arguments_of,
    leaves,
    sides,
    variables,
)


def arithmetic(left: Expression, operator: str, right: Expression, place: Place) -> Arithmetic:
    size = 1 + sum(side.size for side in (left, right) if isinstance(side, Arithmetic))
    if size > MAX_OPERATORS:
        raise place.error(f"a calculation may have at most {MAX_OPERATORS} operators. Split it over several rules.")
    return Arithmetic(left, operator, right, size)


def make_safe(rule: Rule) -> Rule:
    """Refuse an unsafe rule. Write out each assignment where it is used, so that atoms bind all that remains."""
    for atom in rule.positive:
        if any(isinstance(argument, Arithmetic) for argument in atom.arguments):
            raise atom.place.error(f"{atom.relation}(...) cannot hold a calculation. Use a variable: `Y = X + 1`.")
    meanings, tests = _find_assignments(rule)
    negated = [argument for argument in arguments_of(rule.negative) if argument != ANYTHING]
    for where, expressions in (("the head", rule.yields), ("a negation", negated), ("a comparison", sides(tests))):
        _check_bound(rule, where, expressions, meanings)

    def expand(expressions: Iterable[Expression]) -> tuple[Expression, ...]:
        return tuple(_substitute(expression, meanings, rule) for expression in expressions)

    aggregate = rule.aggregate and replace(rule.aggregate, operands=expand(rule.aggregate.operands))
    computed = [part for part in expand([*rule.yields, *negated, *meanings]) if isinstance(part, Arithmetic)]
    extremes = aggregate.operands if aggregate and aggregate.function != "count" else ()
    return replace(
        rule,
        head=replace(rule.head, arguments=expand(rule.head.arguments)),
        aggregate=aggregate,
        negative=tuple(replace(atom, arguments=expand(atom.arguments)) for atom in rule.negative),
        comparisons=tuple(
            Comparison(_substitute(test.left, meanings, rule), test.operator, _substitute(test.right, meanings, rule))
            for test in tests
        ),
        computed=tuple(dict.fromkeys([*computed, *extremes])),
    )


def _find_assignments(rule: Rule) -> tuple[dict[Variable, Expression], list[Comparison]]:
    """What each bound variable stands for, and the comparisons that only test."""
    meanings: dict[Variable, Expression] = {variable: variable for variable in variables(arguments_of(rule.positive))}
    tests = list(rule.comparisons)
    for _ in rule.comparisons:
        for test in [test for test in tests if test.operator == "="]:
            for target, source in ((test.left, test.right), (test.right, test.left)):
                known = all(leaf in meanings for leaf in leaves([source]) if isinstance(leaf, Variable))
                if known and isinstance(target, Variable) and target != ANYTHING and target not in meanings:
                    meanings[target] = _substitute(source, meanings, rule)
                    tests.remove(test)
    return meanings, tests


def _check_bound(rule: Rule, where: str, expressions: Iterable[Expression], bound: Iterable[Variable]) -> None:
    names = [variable.name for variable in bound]
    for leaf in leaves(expressions):
        if leaf == ANYTHING:
            raise rule.error(f"_ cannot stand in {where} of {rule.name}. Use a variable that its body binds.")
        if isinstance(leaf, Variable) and leaf.name not in names:
            way_out = "Use it in an atom without `not`" + (", or write _." if where == "a negation" else ".")
            raise rule.error(
                f"variable {leaf.name} in {where} of {rule.name} is not bound in its body. "
                + (suggestion(leaf.name, names) or way_out)
            )


def _substitute(expression: Expression, meanings: Mapping[Variable, Expression], rule: Rule) -> Expression:
    if isinstance(expression, Arithmetic):
        left, right = (_substitute(side, meanings, rule) for side in (expression.left, expression.right))
        return arithmetic(left, expression.operator, right, rule.head.place)
    return meanings.get(expression, expression) if isinstance(expression, Variable) else expression

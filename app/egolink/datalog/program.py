"""What a rule file is made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from egolink.errors import InputError
from egolink.graph.terms import Term


@dataclass(frozen=True)
class Place:
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")


@dataclass(frozen=True)
class Variable:
    name: str


ANYTHING = Variable("_")


@dataclass(frozen=True)
class Arithmetic:
    left: "Expression"
    operator: str
    right: "Expression"
    size: int
    """The number of operators in it."""


Expression = Term | Variable | Arithmetic


@dataclass(frozen=True)
class Atom:
    relation: str
    arguments: tuple[Expression, ...]
    place: Place


@dataclass(frozen=True)
class Comparison:
    left: Expression
    operator: str
    right: Expression


@dataclass(frozen=True)
class Aggregate:
    function: str
    position: int
    """Where its result goes among the relation's arguments."""
    operands: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    head: Atom
    """Its arguments leave out the aggregate."""
    aggregate: Aggregate | None
    label: str | None
    positive: tuple[Atom, ...] = ()
    negative: tuple[Atom, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    computed: tuple[Expression, ...] = ()
    """The rule applies only where each of these is a number or a date."""

    @property
    def arity(self) -> int:
        return len(self.head.arguments) + (self.aggregate is not None)

    @property
    def yields(self) -> tuple[Expression, ...]:
        """The head's arguments, and then what is aggregated."""
        return self.head.arguments + (self.aggregate.operands if self.aggregate else ())

    @property
    def name(self) -> str:
        return f"rule {self.label}" if self.label else f"the rule for {self.head.relation}"

    @property
    def citation(self) -> str:
        return self.label or f"{self.head.place.path.name}:{self.head.place.line}"

    @property
    def is_fact(self) -> bool:
        has_body = self.positive or self.negative or self.comparisons or self.computed
        return not has_body and self.aggregate is None

    def error(self, message: str) -> InputError:
        return self.head.place.error(message)


Stratum = tuple[str, ...]
"""Relations that depend on each other, and so are evaluated together."""


@dataclass(frozen=True, eq=False)
class Program:
    files: list[Path]
    """The rule file, and then those that it includes."""
    rules: dict[str, list[Rule]] = field(repr=False)
    """By the relation that they define."""
    strata: list[Stratum]
    """Each comes after those that it reads."""

    @cached_property
    def defined(self) -> dict[str, int]:
        return {relation: rules[0].arity for relation, rules in self.rules.items()}

    @cached_property
    def inputs(self) -> dict[str, int]:
        atoms = body_atoms(self.rules_for(self.rules))
        return {atom.relation: len(atom.arguments) for atom in atoms if atom.relation not in self.rules}

    def rules_for(self, relations: Iterable[str]) -> list[Rule]:
        return [rule for relation in relations for rule in self.rules[relation]]

    def strata_for(self, relations: Iterable[str]) -> list[Stratum]:
        """Only the strata that these relations need."""
        wanted, needed = set(relations), []
        for stratum in reversed(self.strata):
            if wanted.intersection(stratum):
                needed.append(stratum)
                wanted.update(atom.relation for atom in body_atoms(self.rules_for(stratum)))
        return needed[::-1]


def body_atoms(rules: Iterable[Rule]) -> Iterator[Atom]:
    for rule in rules:
        yield from rule.positive + rule.negative


def leaves(expressions: Iterable[Expression]) -> Iterator[Term | Variable]:
    for expression in expressions:
        if isinstance(expression, Arithmetic):
            yield from leaves((expression.left, expression.right))
        else:
            yield expression


def variables(expressions: Iterable[Expression]) -> list[Variable]:
    """With repeats, and without `_`."""
    return [leaf for leaf in leaves(expressions) if isinstance(leaf, Variable) and leaf != ANYTHING]


def sides(comparisons: Iterable[Comparison]) -> list[Expression]:
    return [side for comparison in comparisons for side in (comparison.left, comparison.right)]


def arguments_of(atoms: Iterable[Atom]) -> list[Expression]:
    return [argument for atom in atoms for argument in atom.arguments]

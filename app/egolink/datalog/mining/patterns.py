"""A pattern is a tree: each atom hangs from the variable that is its input, and its outputs are new variables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from egolink.datalog.mining.modes import CONSTANT, OUTPUT, Mode
from egolink.graph.terms import Term

OPEN: Term = ""
"""A constant that is still to be chosen. A pattern whose constants are all open is a shape."""


class Branch(NamedTuple):
    mode: Mode
    constants: tuple[Term, ...]
    below: tuple["Pattern", ...]
    """What must hold of each output."""


Pattern = tuple[Branch, ...]
"""Branches that must all hold of one entity, sorted."""


def length(pattern: Pattern) -> int:
    """The number of atoms."""
    return sum(1 + sum(map(length, branch.below)) for branch in pattern)


def leaves(modes: Sequence[Mode], of_type: str) -> list[Branch]:
    return [
        Branch(mode, (OPEN,) * mode.signs.count(CONSTANT), ((),) * mode.signs.count(OUTPUT))
        for mode in modes
        if mode.types[mode.input] == of_type
    ]


def grown(branch: Branch, modes: Sequence[Mode]) -> Iterator[Branch]:
    """The branch with one more atom, in each place where the types allow one."""
    for at, (position, below) in enumerate(zip(branch.mode.positions(OUTPUT), branch.below, strict=True)):
        longer = [(*below, leaf) for leaf in leaves(modes, branch.mode.types[position])]
        for index, child in enumerate(below):
            longer += [(*below[:index], other, *below[index + 1 :]) for other in grown(child, modes)]
        for pattern in longer:
            yield branch._replace(below=(*branch.below[:at], tuple(sorted(pattern)), *branch.below[at + 1 :]))


def filled(shape: Pattern, constants: Iterator[Term]) -> Pattern:
    """Constants are taken depth first, which is the order of the columns that `joins.matches` gives."""
    return tuple(
        sorted(
            Branch(
                branch.mode,
                tuple(next(constants) for _ in branch.constants),
                tuple(filled(below, constants) for below in branch.below),
            )
            for branch in shape
        )
    )

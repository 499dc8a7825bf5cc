"""Patterns as sentences, and as an ordinary rule file."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from string import ascii_uppercase

from egolink.datalog.mining.miner import Mined
from egolink.datalog.mining.modes import CONSTANT, OUTPUT, PLACEHOLDER
from egolink.datalog.mining.patterns import Branch, Pattern
from egolink.datalog.program import Rule, Variable
from egolink.graph.terms import Term, is_iri
from egolink.graph.wording import Wording

_LOCAL_NAME = re.compile(r"\w([\w.-]*\w)?")


def sentence(pattern: Pattern, about: str, wording: Wording) -> str:
    # Deep branches go last, so that no clause seems to belong to the end of another.
    clauses = [_clause(branch, wording) for branch in sorted(pattern, key=lambda branch: any(branch.below))]
    return " ".join(f"The {about.replace('_', ' ')} {', and '.join(clauses)}.".split())


def _clause(branch: Branch, wording: Wording) -> str:
    mode = branch.mode
    words = dict(zip(mode.positions(CONSTANT), map(wording.name, branch.constants), strict=True))
    for position, below in zip(mode.positions(OUTPUT), branch.below, strict=True):
        noun, clauses = mode.types[position].replace("_", " "), [_clause(child, wording) for child in below]
        that = f" (one that {' and '.join(clauses)})" if len(below) > 1 else "".join(f" that {c}" for c in clauses)
        words[position] = f"some {noun}{that}"
    return PLACEHOLDER.sub(lambda found: words[int(found[1]) - 1], mode.says)


def atoms(pattern: Pattern) -> list[tuple[str, list[str]]]:
    """The relation and the arguments of each atom. The entity is the variable A."""
    names = (letter + str(number or "") for number in count() for letter in ascii_uppercase)
    return list(_atoms(pattern, next(names), names))


def _atoms(pattern: Pattern, entity: str, names: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    for mode, constants, below in pattern:
        outputs = {position: next(names) for position in mode.positions(OUTPUT)}
        arguments = {mode.input: entity} | outputs | dict(zip(mode.positions(CONSTANT), constants, strict=True))
        yield mode.relation, [arguments[position] for position in range(len(arguments))]
        for variable, child in zip(outputs.values(), below, strict=True):
            yield from _atoms(child, variable, names)


def rule_file(mined: Mined, sentences: Sequence[str], bridges: Sequence[Rule], include: str | None) -> str:
    """Defines `pattern_1(A)`, `pattern_2(A)` and so on, from the relations of the project's queries."""
    bodies = list(map(atoms, mined.patterns))
    namespace = _namespace(argument for body in bodies for _, arguments in body for argument in arguments)

    def spelt(relation: str, arguments: Iterable[object]) -> str:
        return f"{relation}({', '.join(_spelt(argument, namespace) for argument in arguments)})"

    lines = [f"% The frequent patterns of {mined.examples:,} examples."]
    lines += [f"@prefix kb: <{namespace}> ."] if namespace else []
    lines += [f"@include {json.dumps(include)} ."] if include else []
    lines += [""] + [
        f"{spelt(rule.head.relation, rule.head.arguments)} :- {spelt(atom.relation, atom.arguments)}."
        for rule in bridges
        for atom in rule.positive
    ]
    for number, (body, text, cover) in enumerate(zip(bodies, sentences, mined.covers, strict=True), 1):
        conditions = ", ".join(spelt(*atom) for atom in body)
        lines += ["", f"% {text} Covers {cover:,}.", f"{pattern_name(number)}(A) :- {conditions}."]
    return "\n".join(lines) + "\n"


def pattern_name(number: int) -> str:
    return f"pattern_{number}"


def _namespace(arguments: Iterable[Term]) -> str:
    """The commonest among the IRIs."""
    counts = Counter(term[1 : max(map(term.rfind, "/#:")) + 1] for term in arguments if is_iri(term))
    return max(counts, key=counts.__getitem__, default="")


def _spelt(argument: object, namespace: str) -> str:
    text = argument.name if isinstance(argument, Variable) else str(argument)
    local = text[1:-1].removeprefix(namespace)
    return f"kb:{local}" if namespace and text.startswith(f"<{namespace}") and _LOCAL_NAME.fullmatch(local) else text

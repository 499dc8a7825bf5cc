"""Checks that the rules agree with each other, and with the relations that are supplied to them."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from egolink.datalog.program import Place, Program, Rule, body_atoms
from egolink.errors import InputError


def suggestion(name: str, known: Iterable[str]) -> str:
    matches = get_close_matches(name, sorted(known), n=1)
    return f"Did you mean {matches[0]}?" if matches else ""


def check_arities(rules: Sequence[Rule]) -> None:
    uses = [(rule.head, rule.arity) for rule in rules] + [(atom, len(atom.arguments)) for atom in body_atoms(rules)]
    first_uses: dict[str, tuple[int, Place]] = {}
    for atom, arity in uses:
        expected, place = first_uses.setdefault(atom.relation, (arity, atom.place))
        if arity != expected:
            raise atom.place.error(
                f"{atom.relation} has {_arguments(arity)} here and {expected} at {place}. "
                "Give it the same number everywhere; _ stands for one that you do not need."
            )


def check_labels(rules: Sequence[Rule]) -> None:
    labelled: dict[str, Rule] = {}
    for rule in rules:
        if rule.label and (first := labelled.setdefault(rule.label, rule)) is not rule:
            raise rule.error(f"label {rule.label} is already used at {first.head.place}. Choose another.")


def check_supplied(program: Program, supplied: Mapping[str, int]) -> None:
    """`supplied` gives the arity of each relation that the queries build."""
    for relation, rules in program.rules.items():
        if relation in supplied:
            raise rules[0].error(
                f"{relation} is defined here, and a query also builds it. "
                "Rename the query's relation, and copy its facts with a rule."
            )
    for atom in body_atoms(program.rules_for(program.rules)):
        if atom.relation in program.rules:
            continue
        if atom.relation not in supplied:
            raise atom.place.error(
                f"no query builds {atom.relation}, and no rule defines it. "
                + (suggestion(atom.relation, [*supplied, *program.rules]) or "Add a facts query or a rule for it.")
            )
        if supplied[atom.relation] != len(atom.arguments):
            raise atom.place.error(
                f"{atom.relation} has {_arguments(len(atom.arguments))} here, "
                f"but its query builds {supplied[atom.relation]}. Change one to match the other."
            )


def check_outputs(program: Program, supplied: Iterable[str], outputs: Iterable[str]) -> None:
    known = {*program.defined, *program.inputs, *supplied}
    for relation in outputs:
        if relation not in known:
            raise InputError(
                f"{program.files[0]}: no rule defines {relation}. "
                + (suggestion(relation, known) or f"The rules define: {', '.join(program.defined) or 'nothing'}.")
            )


def _arguments(count: int) -> str:
    return f"{count} argument{'' if count == 1 else 's'}"

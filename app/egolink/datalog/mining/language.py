"""Finding the facts that the modes speak of.

A mode may name a relation that a query or a rule builds, or any predicate of the knowledge base. The latter arrive
without a query each, in the relations `fact1(Predicate, A)`, `fact2(Predicate, A, B)` and `fact3(Predicate, A, B, C)`.
"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from egolink.datalog.engine import evaluate
from egolink.datalog.mining.modes import Mode
from egolink.datalog.mining.settings import Mining
from egolink.datalog.program import Atom, Place, Program, Rule, Variable, arguments_of, body_atoms
from egolink.datalog.strata import stratify
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Ids
from egolink.graph.terms import Term, local_name

logger = logging.getLogger(__name__)

_STATED = {1: "fact1", 2: "fact2", 3: "fact3"}
_PREDICATES_SHOWN = 30


@dataclass(frozen=True)
class Language:
    modes: list[Mode]
    """Those that have facts."""
    facts: Facts
    bridges: list[Rule]
    """The rules that give the knowledge base's predicates their own relations."""
    described: Ids
    """The entities of the type `about` that have some fact."""
    examples: Ids

    @classmethod
    def of(cls, settings: Mining, program: Program | None, facts: Facts, terms: Dictionary, path: Path) -> Self:
        """`facts` are those of the queries, and `path` is the file of the settings."""
        declared, stated = settings.declared, _stated(facts, terms)
        arities = {mode.relation: len(mode.signs) for mode in declared}
        arities |= {settings.examples: 1} if settings.examples else {}
        built = {name: rows.shape[1] for name, rows in facts.items()} | (program.defined if program else {})
        for relation, arity in arities.items():
            if built.get(relation, arity) != arity:
                raise InputError(
                    f"{path}: mining: {relation} has {arity} arguments here, and {built[relation]} in the project's "
                    "queries or rules. Change one to match, or rename it."
                )
        bridges = [
            _bridge(predicate, arity, Place(path, 1))
            for predicate, most in stated.items()
            if 0 < (arity := arities.get(local_name(predicate), 0)) <= most and local_name(predicate) not in facts
        ]
        rules = {relation: list(own) for relation, own in (program.rules if program else {}).items()}
        for bridge in bridges:
            rules.setdefault(bridge.head.relation, []).append(bridge)
        known = [relation for relation in arities if relation in rules or relation in facts]
        found = evaluate(Program([path], rules, stratify(rules)), facts, terms, known)
        found = {relation: rows for relation, rows in found.items() if len(rows)}

        modes = [mode for mode in declared if mode.relation in found]
        starts = [found[mode.relation][:, mode.input] for mode in modes if mode.types[mode.input] == settings.about]
        if not starts:
            raise InputError(
                f"{path}: no mode for +{settings.about} has any facts. The knowledge base has "
                f"{_listed(stated) or 'no predicates'}. Declare its predicates under [mining.modes], in a copy of "
                "the project that `egolink init` makes."
            )
        _report_gaps(declared, found, stated, rules)
        described = np.unique(np.concatenate(starts))
        if settings.examples in found:
            return cls(modes, found, bridges, described, found[settings.examples][:, 0])
        if settings.examples:
            logger.warning("%s has no facts, so every %s with facts is an example.", settings.examples, settings.about)
        return cls(modes, found, bridges, described, described)


def _stated(facts: Facts, terms: Dictionary) -> dict[Term, int]:
    """Each predicate of the knowledge base, with its number of arguments."""
    arities = {
        predicate: arity
        for arity, relation in _STATED.items()
        if relation in facts
        for predicate in terms.decode(np.unique(facts[relation][:, 0]))
    }
    return dict(sorted(arities.items()))


def _bridge(predicate: Term, arity: int, place: Place) -> Rule:
    arguments = tuple(map(Variable, "ABC"[:arity]))
    body = Atom(_STATED[arity], (predicate, *arguments), place)
    return Rule(Atom(local_name(predicate), arguments, place), None, None, positive=(body,))


def _report_gaps(declared: list[Mode], found: Facts, stated: dict[Term, int], rules: dict[str, list[Rule]]) -> None:
    if idle := [str(mode) for mode in declared if mode.relation not in found]:
        logger.warning("Modes that have no facts, and are left out: %s.", ", ".join(idle))
    read = set(arguments_of(body_atoms(rule for own in rules.values() for rule in own)))
    # A predicate of one argument usually just lists a type's entities.
    if unread := {predicate: arity for predicate, arity in stated.items() if arity > 1 and predicate not in read}:
        logger.warning("No mode or rule uses %s. Declare those that matter under [mining.modes].", _listed(unread))


def _listed(arities: dict[Term, int]) -> str:
    names = [f"{local_name(predicate)}/{arity}" for predicate, arity in arities.items()]
    return ", ".join(names[:_PREDICATES_SHOWN] + ["..."] * (len(names) > _PREDICATES_SHOWN))

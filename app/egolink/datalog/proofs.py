"""Shortest proofs: those with the fewest rule applications.

Evaluation stores no reasons. On demand, the prover works back from a fact to every way of deriving it, and then
picks the shortest as in Knuth, "A generalization of Dijkstra's algorithm" (1977).
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from egolink.datalog.engine import Evaluation
from egolink.datalog.limits import LIMITS, Limits
from egolink.datalog.matching import Match, Matcher, Row
from egolink.datalog.program import ANYTHING, Program, Rule, body_atoms
from egolink.datalog.values import OutOfRangeError
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Rows
from egolink.graph.terms import Term


class Absence(NamedTuple):
    """A negated atom that no fact matches. None stands for `_`."""

    relation: str
    arguments: tuple[Term | None, ...]


@dataclass(frozen=True, eq=False)
class Proof:
    relation: str
    arguments: tuple[Term, ...]
    rule: Rule | None = None
    """None for a supplied fact."""
    premises: tuple["Proof", ...] = field(default=(), repr=False)
    """One for each positive atom, in the rule's order. Under a count, those of each counted value in turn."""
    absences: tuple[Absence, ...] = ()


class _Goal(NamedTuple):
    relation: str
    row: Row
    counted: tuple[Term, ...] = ()
    """If not empty, the goal is that the count in `row` includes these."""


class _Way(NamedTuple):
    """One way to reach a goal. A count has no match of its own: it needs each value that it counted."""

    needs: list[_Goal]
    match: Match | None = None

    @property
    def cost(self) -> int:
        return int(self.match is not None and not self.match.rule.is_fact)


class Prover:
    def __init__(self, program: Program, facts: Facts, terms: Dictionary, limits: Limits = LIMITS) -> None:
        self.evaluation = Evaluation(program, facts, terms, limits)
        """Ask this for outputs too, and the rules run only once."""
        self._program, self._terms, self._limits = program, terms, limits
        self._model: Facts = {}
        self._matcher = Matcher(self._model, terms)
        self._sizes: dict[_Goal, int] = {}
        self._best: dict[_Goal, _Way] = {}
        self._proofs: dict[_Goal, Proof] = {}

    def prove(self, relation: str, arguments: Sequence[Term]) -> Proof | None:
        """None if the fact does not hold."""
        self._evaluate(relation)
        if len(arguments) != (arity := self._model[relation].shape[1]):
            raise InputError(f"{relation} has {arity} arguments, and {len(arguments)} were given.")
        row = tuple(term_id for term_id in map(self._terms.find, arguments) if term_id is not None)
        if len(row) < arity or not self._matcher.holds(relation, row):
            return None
        return self._prove(_Goal(relation, row))

    def prove_all(self, relation: str, rows: Rows) -> list[Proof]:
        """A proof for each row, in their order. Each must be a fact that holds."""
        proofs = []
        for arguments in self._terms.decode_rows(rows):
            if (proof := self.prove(relation, arguments)) is None:
                raise ValueError(f"{relation}({', '.join(arguments)}) does not hold")
            proofs.append(proof)
        return proofs

    def _evaluate(self, relation: str) -> None:
        if relation not in self._model:
            strata = self._program.strata_for([relation])
            atoms = [atom for stratum in strata for atom in body_atoms(self._program.rules_for(stratum))]
            self._model.update(self.evaluation.facts({relation, *(atom.relation for atom in atoms)}))

    def _prove(self, goal: _Goal) -> Proof:
        if not self._is_settled(goal):
            self._settle(self._explore(goal))
        stack = [goal]
        while stack:
            way = self._best.get(stack[-1])
            if unproved := [need for need in (way.needs if way else ()) if need not in self._proofs]:
                stack += unproved
            elif (ready := stack.pop()) not in self._proofs:
                self._proofs[ready] = self._assemble(ready, way)
        return self._proofs[goal]

    def _is_settled(self, goal: _Goal) -> bool:
        return goal.relation not in self._program.rules or goal in self._sizes

    def _explore(self, root: _Goal) -> dict[_Goal, list[_Way]]:
        """All ways to `root` and to whatever they need, down to what is settled."""
        ways: dict[_Goal, list[_Way]] = {}
        stack, steps_left = [root], self._limits.proof_steps
        while stack:
            goal = stack.pop()
            if goal in ways or self._is_settled(goal):
                continue
            found: dict[_Goal, list[_Way]] = defaultdict(list)
            for rule in self._program.rules[goal.relation]:
                is_count = rule.aggregate is not None and rule.aggregate.function == "count"
                operands = rule.yields[len(rule.head.arguments) :] if is_count else ()
                for match in self._matcher.matches(rule, goal.row):
                    if (steps_left := steps_left - 1) < 0:
                        raise rule.error(
                            f"the search for a shortest proof passed {self._limits.proof_steps:,} rule applications, "
                            "which is the limit. A rule with one recursive atom has far fewer than a rule with two."
                        )
                    needs = [_Goal(atom.relation, row) for atom, row in zip(rule.positive, match.premises, strict=True)]
                    counted = tuple(self._matcher.term(operand, match.binding) for operand in operands)
                    found[_Goal(goal.relation, goal.row, counted)].append(_Way(needs, match))
                    stack += needs
            ways |= {goal: [_Way(sorted(found))]} | found
        return ways

    def _settle(self, ways: Mapping[_Goal, Sequence[_Way]]) -> None:
        listed = [(goal, way) for goal, own_ways in ways.items() for way in own_ways]
        waiting: list[int] = []
        needed_by: dict[_Goal, list[int]] = defaultdict(list)
        for number, (_, way) in enumerate(listed):
            open_needs = {need for need in way.needs if need in ways}
            waiting.append(len(open_needs))
            for need in open_needs:
                needed_by[need].append(number)
        queue = sorted((self._size(way), goal) for (goal, way), left in zip(listed, waiting, strict=True) if not left)
        while queue:
            size, goal = heapq.heappop(queue)
            if goal not in self._sizes:
                self._sizes[goal] = size
                for number in needed_by[goal]:
                    waiting[number] -= 1
                    if not waiting[number]:
                        heapq.heappush(queue, (self._size(listed[number][1]), listed[number][0]))
        for goal, own_ways in ways.items():
            shortest = [way for way in own_ways if self._size(way) == self._sizes[goal]]
            self._best[goal] = min(shortest, key=self._text_order)

    def _size(self, way: _Way) -> int:
        return way.cost + sum(self._sizes.get(need, 0) for need in way.needs)

    def _text_order(self, way: _Way) -> list[list[Term]]:
        """Breaks ties, so that a proof does not depend on the order in which its facts arrived."""
        return [[self._terms[term_id] for term_id in need.row] for need in way.needs]

    def _assemble(self, goal: _Goal, way: _Way | None) -> Proof:
        arguments = tuple(self._terms[term_id] for term_id in goal.row)
        if way is None:
            return Proof(goal.relation, arguments)
        parts = tuple(self._proofs[need] for need in way.needs)
        if way.match is None:
            premises = tuple(premise for part in parts for premise in part.premises)
            absences = tuple(absence for part in parts for absence in part.absences)
            return Proof(goal.relation, arguments, parts[0].rule, premises, absences)
        rule, binding, _ = way.match
        try:
            absences = tuple(
                Absence(
                    atom.relation,
                    tuple(None if part == ANYTHING else self._matcher.term(part, binding) for part in atom.arguments),
                )
                for atom in rule.negative
            )
        except OutOfRangeError as error:
            raise rule.error(f"in a negation of {rule.name}, {error} Bound its calculations.") from None
        return Proof(goal.relation, arguments, rule, parts, absences)

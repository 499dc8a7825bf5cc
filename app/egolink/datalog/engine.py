"""Semi-naive evaluation, stratum by stratum: a round joins only what the round before it found."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

import duckdb
import numpy as np

from egolink.datalog.checks import check_outputs
from egolink.datalog.compiler import Body
from egolink.datalog.counters import Counter
from egolink.datalog.database import Session
from egolink.datalog.limits import LIMITS, Limits
from egolink.datalog.planning import Plan
from egolink.datalog.program import Arithmetic, Program, Rule, Stratum
from egolink.datalog.rounds import NONE_SUPERSEDED, candidates, new_facts
from egolink.datalog.tables import GrowingTable, Table
from egolink.datalog.values import OutOfRangeError, Values
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Ids, Rows

_JOIN_ADVICE = "Check that its atoms share the variables that should tie them together."
_COUNTER_ADVICE = "If it counts upwards, bound it (N < 100) or keep only the least value (min)."


def evaluate(program: Program, facts: Facts, terms: Dictionary, outputs: Collection[str]) -> Facts:
    """The facts of `outputs`, in no set order. The rules' constants and computed values are added to `terms`."""
    return Evaluation(program, facts, terms).facts(outputs)


class Evaluation:
    """Derives each relation when it is first needed. An input relation that `facts` lacks is empty."""

    def __init__(self, program: Program, facts: Facts, terms: Dictionary, limits: Limits = LIMITS) -> None:
        self._program, self._terms, self._limits = program, terms, limits
        self._values = Values(terms, limits.computed_values)
        self._facts_left = limits.facts
        absent = {relation: np.empty((0, arity), np.int32) for relation, arity in program.inputs.items()}
        self._tables = {name: Table(rows) for name, rows in (absent | facts).items() if name not in program.rules}

    def facts(self, outputs: Collection[str]) -> Facts:
        check_outputs(self._program, self._tables, outputs)
        missing = [relation for relation in outputs if relation not in self._tables]
        for stratum in self._program.strata_for(missing):
            if stratum[0] not in self._tables:
                try:
                    self._derive(stratum, Session(self._values, self._limits.memory_megabytes))
                except (duckdb.OutOfMemoryException, MemoryError):
                    raise self._program.rules[stratum[0]][-1].error(
                        f"deriving {stratum[0]} needs more than {self._limits.memory_megabytes:,} MB, which is the "
                        f"limit, or more memory than is free. {_JOIN_ADVICE}"
                    ) from None
        return {relation: self._tables[relation].rows for relation in outputs}

    def _derive(self, stratum: Stratum, session: Session) -> None:
        growing = {relation: GrowingTable(self._program.defined[relation]) for relation in stratum}
        rules = self._program.rules_for(stratum)
        recursive = [rule for rule in rules if any(atom.relation in growing for atom in rule.positive)]
        counter = Counter.of(stratum, recursive)
        for number in count():
            active = recursive if number else [rule for rule in rules if rule not in recursive]
            found = {relation: self._round(relation, active, growing, session) for relation in stratum}
            for relation, (rows, superseded) in found.items():
                growing[relation].advance(rows, superseded)
            unfinished = [rule for rule in recursive if len(growing[rule.head.relation].new)]
            if not unfinished:
                break
            if counter and counter.is_endless(number, growing[stratum[0]].new.rows):
                raise unfinished[0].error(
                    f"{unfinished[0].name} counts round a cycle, so it would never end. {_COUNTER_ADVICE}"
                )
            if number == self._limits.rounds:
                raise unfinished[0].error(
                    f"{unfinished[0].name} still finds new facts after {number:,} rounds, which is the limit. "
                    + _COUNTER_ADVICE
                )
        self._tables.update({relation: table.known for relation, table in growing.items()})

    def _round(
        self, relation: str, active: Sequence[Rule], growing: Mapping[str, GrowingTable], session: Session
    ) -> tuple[Rows, Ids]:
        rules = [rule for rule in active if rule.head.relation == relation]
        known = growing[relation].known
        session.release()
        try:
            queries = [query for rule in rules if not rule.is_fact for query in self._queries(rule, growing, session)]
            if stated := [[str(term) for term in rule.head.arguments] for rule in rules if rule.is_fact]:
                table = Table(self._terms.encode_rows(stated, rules[0].arity))
                queries.append(f"SELECT * FROM {session.view(table)}")
            if not queries:
                return known.rows[:0], NONE_SUPERSEDED
            rows, superseded = new_facts(rules[0], queries, known, session, self._facts_left + 1)
        except OutOfRangeError as error:
            raise rules[-1].error(f"in deriving {relation}, {error} Bound its calculations.") from None
        self._facts_left -= len(rows) - len(superseded)
        if self._facts_left < 0:
            raise self._too_many_facts(rules[-1])
        return rows, superseded

    def _queries(self, rule: Rule, growing: Mapping[str, GrowingTable], session: Session) -> Iterator[str]:
        calculates = any(isinstance(argument, Arithmetic) for argument in rule.head.arguments)
        feeds_itself = calculates and any(atom.relation in growing for atom in rule.positive)
        combinations = self._limits.recursive_calculations if feeds_itself else self._limits.combinations
        for positive in self._variants(rule, growing):
            if all(map(len, positive)):
                negative = [self._tables[atom.relation] for atom in rule.negative]
                body = Body(rule, positive, negative, session, self._terms)
                self._check_size(body, session, combinations)
                yield candidates(body, session)

    def _variants(self, rule: Rule, growing: Mapping[str, GrowingTable]) -> Iterator[list[Table]]:
        """Tables for the rule's atoms, such that each match that uses a new fact arises in exactly one variant."""
        relations = [atom.relation for atom in rule.positive]
        tables = [growing[name].known if name in growing else self._tables[name] for name in relations]
        if growing.keys().isdisjoint(relations):
            yield tables
        for index, name in enumerate(relations):
            if name in growing:
                yield [*tables[:index], growing[name].new, *tables[index + 1 :]]
                tables[index] = growing[name].old

    def _check_size(self, body: Body, session: Session, combinations: int) -> None:
        """Counting is far quicker than storing, so count first where the estimate looks too large."""

        def exceeds(query: str, limit: int) -> bool:
            return bool(session.fetch(f"SELECT count(*) AS n FROM ({query} LIMIT {limit + 1})")["n"][0] > limit)

        def check_joins(plan: Plan) -> None:
            for part in plan.parts:
                check_joins(part)
            if plan.rows > combinations and exceeds(f"SELECT 0 FROM {plan.source}", combinations):
                raise body.rule.error(
                    f"{body.rule.name} combines facts in more than {combinations:,} ways, which is the limit. "
                    + _JOIN_ADVICE
                )

        check_joins(body.plan)
        limit = self._limits.facts
        if body.plan.rows > limit and body.keeps_every_match and exceeds(body.select([]), limit):
            raise self._too_many_facts(body.rule)

    def _too_many_facts(self, rule: Rule) -> InputError:
        return rule.error(
            f"with {rule.name}, the program derives more than {self._limits.facts:,} facts, which is the limit. "
            + _JOIN_ADVICE
        )

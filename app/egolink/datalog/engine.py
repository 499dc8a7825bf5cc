"""Semi-naive evaluation, stratum by stratum: a round joins only what the round before it found."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

import duckdb
import numpy as np

from egolink.datalog.checks import check_outputs
from egolink.datalog.compiler import Body
from egolink.datalog.database import Session
from egolink.datalog.limits import LIMITS, Limits
from egolink.datalog.planning import Plan
from egolink.datalog.program import Program, Rule, Stratum
from egolink.datalog.rounds import NONE_SUPERSEDED, candidates, new_facts
from egolink.datalog.tables import GrowingTable, Table
from egolink.datalog.values import OutOfRangeError, Values
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Ids, Rows

_JOIN_ADVICE = "Check that its atoms share the variables that should tie them together."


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
                self._derive(stratum, Session(self._values, self._limits.memory_megabytes))
        return {relation: self._tables[relation].rows for relation in outputs}

    def _derive(self, stratum: Stratum, session: Session) -> None:
        growing = {relation: GrowingTable(self._program.defined[relation]) for relation in stratum}
        rules = self._program.rules_for(stratum)
        recursive = [rule for rule in rules if any(atom.relation in growing for atom in rule.positive)]
        for number in count():
            active = recursive if number else [rule for rule in rules if rule not in recursive]
            found = {relation: self._round(relation, active, growing, session) for relation in stratum}
            for relation, (rows, superseded) in found.items():
                growing[relation].advance(rows, superseded)
            unfinished = [rule for rule in recursive if len(growing[rule.head.relation].new)]
            if not unfinished:
                break
            if number == self._limits.rounds:
                raise unfinished[0].error(
                    f"{unfinished[0].name} still finds new facts after {number:,} rounds, which is the limit. "
                    "If it counts upwards, bound it (N < 100) or keep only the least value (min)."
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
        except duckdb.OutOfMemoryException:
            raise rules[-1].error(
                f"deriving {relation} needs more than {self._limits.memory_megabytes:,} MB, which is the limit. "
                + _JOIN_ADVICE
            ) from None
        except OutOfRangeError as error:
            raise rules[-1].error(f"in deriving {relation}, {error} Bound its calculations.") from None
        self._facts_left -= len(rows) - len(superseded)
        if self._facts_left < 0:
            raise self._too_many_facts(rules[-1])
        return rows, superseded

    def _queries(self, rule: Rule, growing: Mapping[str, GrowingTable], session: Session) -> Iterator[str]:
        for positive in self._variants(rule, growing):
            if all(map(len, positive)):
                negative = [self._tables[atom.relation] for atom in rule.negative]
                body = Body(rule, positive, negative, session, self._terms)
                self._check_size(body, session)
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

    def _check_size(self, body: Body, session: Session) -> None:
        """Counting is far quicker than storing, so count first where the estimate looks too large."""

        def exceeds(query: str, limit: int) -> bool:
            return bool(session.fetch(f"SELECT count(*) AS n FROM ({query} LIMIT {limit + 1})")["n"][0] > limit)

        def check_joins(plan: Plan) -> None:
            for part in plan.parts:
                check_joins(part)
            limit = self._limits.combinations
            if plan.rows > limit and exceeds(f"SELECT 0 FROM {plan.source}", limit):
                raise body.rule.error(
                    f"{body.rule.name} combines facts in more than {limit:,} ways, which is the limit. {_JOIN_ADVICE}"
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

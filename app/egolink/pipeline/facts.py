"""Extracting a project's facts, and checking what would otherwise pass silently."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egolink import progress
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Rows
from egolink.graph.rows import union
from egolink.graph.wording import Wording
from egolink.pipeline.source import Source, source_of
from egolink.project.model import Project
from egolink.store.extract import read_facts
from egolink.store.queries import QueryFile

_CASES_SHOWN = 5


class Finding(NamedTuple):
    summary: str
    """Names nothing, so that it can stand in an aggregate report."""
    cases: list[str]

    def __str__(self) -> str:
        shown = self.cases[:_CASES_SHOWN] + ["..."] * (len(self.cases) > _CASES_SHOWN)
        return f"{self.summary} ({', '.join(shown)})." if shown else f"{self.summary}."


def extract(source: Source, queries: Sequence[QueryFile], terms: Dictionary) -> Facts:
    facts: Facts = {}
    with progress.task("Extracting facts", len(queries)) as advance:
        for query in queries:
            for relation, rows in read_facts(source.store, query, source.graphs, terms).items():
                facts[relation] = union(facts[relation], rows) if relation in facts else rows
            advance(1)
    return facts


def require_some_facts(project: Project, source: Source, facts: Facts) -> None:
    """Facts that a query lists itself, in VALUES, come even from an empty store, so they do not count."""
    queries = project.queries("facts")
    constant = extract(source_of([]), queries, Dictionary())
    if queries and all(len(rows) <= len(constant[relation]) for relation, rows in facts.items()):
        causes = "Check the graph name, that the account may read it, and" if source.is_endpoint else "Check"
        raise InputError(
            f"The queries of {project.folder} found no facts in {source.description}. "
            f"{causes} that the data uses the queries' vocabulary; -p chooses another project."
        )


def require_single_values(project: Project, facts: Facts, terms: Dictionary) -> None:
    """In a single-valued relation, the other columns settle the last."""
    for relation, rows in facts.items():
        if not Wording(project.settings.relations).spec(relation).single_valued:
            continue
        keys, counts = np.unique(rows[:, :-1], axis=0, return_counts=True)
        if (counts > 1).any():
            key = terms.sort_rows(keys[counts > 1])[0]
            values = sorted(terms.decode(rows[(rows[:, :-1] == key).all(axis=1), -1]))
            others = int((counts > 1).sum()) - 1
            raise InputError(
                f"{_builders(project, relation)}: {' '.join(terms.decode(key))} has {len(values)} values of "
                f"{relation} ({', '.join(values)}){f', and so do {others} more' if others else ''}, "
                f"but {relation} is single-valued. Make one node for each value, in the data or in the query."
            )


def warnings_about(project: Project, facts: Facts, terms: Dictionary, wording: Wording) -> list[Finding]:
    findings = []
    for relation, rows in sorted(facts.items()):
        spec = wording.spec(relation)
        if spec.warning and len(rows):
            findings.append(Finding(f"{spec.warning}: {len(rows):,}", _listed(rows, terms, wording)))
        elif not (spec.warning or spec.may_be_empty or len(rows)):
            findings.append(Finding(f"{_builders(project, relation)} gave no facts of {relation}", []))
    return findings


def _listed(rows: Rows, terms: Dictionary, wording: Wording) -> list[str]:
    return sorted(" ".join(map(wording.name, row)) for row in terms.decode_rows(rows))


def _builders(project: Project, relation: str) -> str:
    names = [query.path.name for query in project.queries("facts") if relation in query.relations]
    return " and ".join(names) or (project.settings.rules.file if project.settings.rules else "")

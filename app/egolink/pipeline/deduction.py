"""Running a project's rules over its facts."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from egolink import progress
from egolink.datalog import engine
from egolink.files import write_csv
from egolink.graph.dictionary import Dictionary, Facts, Rows
from egolink.graph.terms import text_of
from egolink.graph.wording import Wording
from egolink.pipeline.facts import Finding, extract, require_single_values, require_some_facts, warnings_about
from egolink.pipeline.record import Stopwatch
from egolink.pipeline.source import Source, read_names, wording_of
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.store.extract import require_triples

DEDUCED_FILE = "deduced.csv"


@dataclass(frozen=True)
class Deduction:
    project: Project
    terms: Dictionary
    extracted: Facts
    derived: Facts
    wording: Wording
    findings: list[Finding]

    @property
    def facts(self) -> Facts:
        return self.extracted | self.derived

    @property
    def deduced(self) -> Rows:
        return self.facts[self.project.output] if self.project.output else np.empty((0, 3), np.int32)

    def table(self, relation: str | None) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
        """A relation's header and sorted rows, as they stand in its CSV file."""
        if relation is None:
            return ("subject", "predicate", "object"), []
        rows = self.facts[relation]
        terms, positions = self.terms.ranks(self.terms.sort_rows(rows))
        cells = np.array([text_of(term) for term in terms], object)[positions]
        return self.wording.columns(relation, rows.shape[1]), list(zip(*cells.T.tolist(), strict=True))

    def write(self, folder: Path) -> None:
        write_csv(folder / DEDUCED_FILE, *self.table(self.project.output))
        for relation in self.facts:
            if self.wording.spec(relation).save and relation != self.project.output:
                write_csv(folder / f"{relation}.csv", *self.table(relation))


def wanted_relations(project: Project) -> set[str]:
    """The derived relations that some later stage reads. The rest need not be computed."""
    settings = project.settings
    named = {project.output, *chain.from_iterable(settings.relations_read().values())}
    named |= {name for name, spec in settings.relations.items() if spec.save or spec.warning or spec.single_valued}
    named |= {query.header.relation for query in project.queries("insert")}
    return {relation for relation in (project.program.defined if project.program else ()) if relation in named}


def apply_rules(project: Project, facts: Facts, terms: Dictionary, engine_name: str = "duckdb") -> Facts:
    if project.program is None:
        return {}
    derived = engine.evaluate(project.program, facts, terms, wanted_relations(project))
    if engine_name == "pydatalog" and project.output:
        from egolink.datalog import pydatalog

        derived |= pydatalog.evaluate(project.program, facts, terms, [project.output])
    return derived


def deduce_from(project: Project, source: Source, options: Options, stopwatch: Stopwatch) -> Deduction:
    terms = Dictionary()
    with stopwatch.stage("extract"):
        if source.is_endpoint:
            require_triples(source.store, source.graphs)
        extracted = extract(source, project.queries("facts"), terms)
        require_some_facts(project, source, extracted)
        require_single_values(project, extracted, terms)
        wording = wording_of(project, read_names(project, source))
    with stopwatch.stage("deduce"), progress.task("Applying rules"):
        derived = apply_rules(project, extracted, terms, options.engine)
        require_single_values(project, derived, terms)
    findings = warnings_about(project, extracted | derived, terms, wording)
    return Deduction(project, terms, extracted, derived, wording, findings)

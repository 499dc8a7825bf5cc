"""All that answers are made from. It never changes: a new run gets a new one."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import Term, iri
from egolink.graph.wording import Wording
from egolink.pipeline.facts import extract, warnings_about
from egolink.pipeline.learning import target_of
from egolink.pipeline.source import Source, open_source, read_names, wording_of
from egolink.predict.examples import Examples
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.service.catalogue import Catalogue
from egolink.service.cohort import Cohort
from egolink.service.directory import Directory
from egolink.service.layout import Layout
from egolink.service.messages import About, Basis
from egolink.service.runs import Run, read_whole_run
from egolink.store.extract import read_solutions


@dataclass(frozen=True)
class Snapshot:
    layout: Layout
    terms: Dictionary
    wording: Wording
    catalogue: Catalogue
    directory: Directory
    cohort: Cohort
    run: Run
    basis: Basis

    @classmethod
    def load(cls, project: Project, options: Options) -> Self:
        layout, terms = Layout.of(project), Dictionary()
        run = read_whole_run(project, options.out)
        source = open_source(project, options)
        catalogue = _read_catalogue(layout, source, terms)
        queries = [query for query in project.queries("facts") if query.relations.keys() - layout.catalogue]
        facts = {name: rows for name, rows in extract(source, queries, terms).items() if name not in layout.catalogue}
        names = read_names(project, source)
        wording = wording_of(project, names)
        in_use = facts[layout.members.name][:, 1 - layout.members.entity]
        members = {*terms.decode(np.union1d(catalogue.members, in_use)), *_instances(layout, source)}
        terms.encode(members)
        needed = {name: rows for name, rows in facts.items() if name in layout.outputs | layout.program.inputs.keys()}
        cohort = Cohort(needed, layout.members, terms, _labels(project, source, terms), wording)
        basis = Basis(
            synthetic=source.synthetic or bool(run.training and run.training["synthetic"]),
            catalogue_date=source.modified,
            catalogue_read=datetime.now(UTC).isoformat(timespec="seconds"),
            run=run.training["run"] if run.training else None,
            run_started=run.training["started"] if run.training else None,
            warnings=[f"{finding.summary}." for finding in warnings_about(project, facts, terms, wording)],
        )
        return cls(layout, terms, wording, catalogue, Directory(members, names, wording), cohort, run, basis)

    def about(self) -> About:
        layout, settings = self.layout, self.layout.settings
        return About(
            title=layout.project.settings.title,
            words={
                "entity": layout.entity_noun,
                "member": layout.member_noun,
                "edge": settings.edge,
                "selection": settings.selection,
            },
            basis=self.basis,
            catalogue_entries=self.catalogue.size,
            members=self.directory.size,
            entities=len(self.cohort),
            max_members=settings.max_members,
            has_report=self.run.report is not None,
        )


def _read_catalogue(layout: Layout, source: Source, terms: Dictionary) -> Catalogue:
    queries = layout.project.queries("catalogue")
    ends = layout.settings.catalogue_ends
    parts = {relation for query in queries if ends[0] in query.relations for relation in query.relations}
    catalogue = Catalogue(extract(source, queries, terms), ends, parts)
    if not catalogue.size:
        raise InputError(
            f"{queries[0].path} finds no catalogue in {source.description}, so every check would find nothing. "
            "Give the catalogue too, and check the graph's name and the project."
        )
    return catalogue


def _instances(layout: Layout, source: Source) -> list[Term]:
    if not layout.settings.member_class:
        return []
    query = f"SELECT ?member WHERE {{ ?member a {iri(layout.settings.member_class)} }}"
    return [member for (member,) in source.store.select(query, source.graphs).rows if member]


def _labels(project: Project, source: Source, terms: Dictionary) -> dict[Term, str]:
    labels: dict[Term, str] = {}
    for query in project.queries("labels"):
        variables, rows = read_solutions(source.store, query, source.graphs)
        if any(row[variables.index("value")] for row in rows):
            known = Examples.from_labels(variables, rows, terms, target_of(project), source=str(query.path))
            labels |= zip(terms.decode(known.subjects), (known.classes[at] for at in known.labels), strict=True)
    return labels

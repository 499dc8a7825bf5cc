"""What the stages of one command share."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from egolink import progress
from egolink.embed.settings import Training
from egolink.errors import InputError
from egolink.graph.dictionary import Rows
from egolink.graph.rows import difference, union
from egolink.graph.terms import Triple
from egolink.pipeline.deduction import Deduction, deduce_from
from egolink.pipeline.publication import deduced_triples
from egolink.pipeline.record import Stopwatch, describe_run, facts_hash, file_hashes
from egolink.pipeline.source import Source, open_source, source_of
from egolink.project.model import Project
from egolink.project.options import Options, checked
from egolink.store.base import DEFAULT_GRAPH, Store
from egolink.store.extract import read_triples
from egolink.store.layout import Kind, Layout
from egolink.store.provenance import Provenance
from egolink.store.publishing import Publisher, content_id

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Each part is worked out when a stage first asks for it."""

    project: Project
    options: Options
    source: Source
    stopwatch: Stopwatch
    command: str = "run"

    @classmethod
    def open(cls, project: Project, options: Options, command: str = "run") -> Self:
        for name in project.settings.inapplicable:
            if getattr(options, name):
                raise InputError(f"--{name.replace('_', '-')} does not apply to {project.name}. Leave it out.")
        stopwatch = Stopwatch()
        with stopwatch.stage("load"):
            return cls(project, options, open_source(project, options), stopwatch, command)

    @cached_property
    def deduction(self) -> Deduction:
        return deduce_from(self.project, self.source, self.options, self.stopwatch)

    @cached_property
    def deduced_triples(self) -> list[Triple]:
        deduction = self.deduction
        with self.stopwatch.stage("publish"), progress.task("Writing deductions as triples"):
            return deduced_triples(deduction, with_proofs=self.options.publish_proofs)

    @cached_property
    def deductions_id(self) -> str:
        return content_id(self.deduced_triples)

    @cached_property
    def basic_triples(self) -> Rows:
        """The training graph without deductions."""
        store, graphs = self.source.store, self.source.graphs
        triples = self._training_triples(store, graphs)
        if DEFAULT_GRAPH in graphs:
            # Many stores put every graph into their default graph, and so our own deductions too.
            slots = Layout(self.project.name, "deductions").slots
            triples = difference(triples, self._training_triples(store, slots))
        if not len(triples):
            names = " and ".join(query.name for query in self.project.queries("graph"))
            raise InputError(f"{names} gave no triples from {self.source.description}, so nothing can be trained.")
        return triples

    @cached_property
    def enriched_triples(self) -> Rows:
        """The training graph with this run's deductions."""
        if not self.deduced_triples:
            return self.basic_triples
        triples = self._from_updated_store()
        if triples is None:
            local = source_of(self.deduced_triples)
            triples = union(self.basic_triples, self._training_triples(local.store, local.graphs))
        if not len(difference(triples, self.basic_triples)):
            logger.warning("The training graph gains nothing from the deductions. Let its query match their triples.")
        return triples

    def _from_updated_store(self) -> Rows | None:
        publisher = self.publisher("deductions")
        # An endpoint cannot be asked for its default graph and a named one at once.
        if DEFAULT_GRAPH in self.source.graphs or not (publication := publisher.current()):
            return None
        if publication.id == self.deductions_id:
            triples = self._training_triples(self.source.store, (*self.source.graphs, publication.graph))
            # Another run may have switched slots during the read.
            if publisher.current() == publication:
                return triples
        logger.warning("The published deductions differ from this run's, so training uses this run's own.")
        return None

    def _training_triples(self, store: Store, graphs: tuple[str, ...]) -> Rows:
        terms, queries = self.deduction.terms, self.project.required_queries("graph")
        with self.stopwatch.stage("read graph"), progress.task("Reading the training graph"):
            return union(*(read_triples(store, query, graphs, terms) for query in queries))

    def training(self, model: str | None = None, sampler: str | None = None) -> Training:
        """The project's embedding settings, with what the options change."""
        changes = {"model": model, "sampler": sampler, "epochs": self.options.epochs}
        own = self.project.settings.embedding
        chosen = {key: value for key, value in changes.items() if value}
        return checked(type(own), own.model_dump(exclude_unset=True) | chosen, "options")

    def single_training(self) -> Training:
        if len(self.options.model) > 1 or len(self.options.sampler) > 1:
            raise InputError("Give one --model and one --sampler. `egolink study` compares several.")
        return self.training(next(iter(self.options.model), None), next(iter(self.options.sampler), None))

    @property
    def checkpoints(self) -> Path:
        """Each command has its own, so that finishing one does not discard another's progress."""
        return self.options.out / f"{self.command}-checkpoints"

    def publisher(self, kind: Kind) -> Publisher:
        return Publisher(self.source.store, self.project.name, kind)

    @cached_property
    def hashes(self) -> dict[str, dict[str, str]]:
        facts = facts_hash(self.deduction.extracted, self.deduction.terms)
        return {"data": self.source.file_hashes | {"facts": facts}} | file_hashes(self.project)

    def provenance(self, *, used: str | None = None) -> Provenance:
        inputs = {name: digest for group in self.hashes.values() for name, digest in group.items()}
        # A warning's facts are faults, and a fall in those is good news.
        counts = {
            relation: len(rows)
            for relation, rows in self.deduction.extracted.items()
            if not self.deduction.wording.spec(relation).warning
        }
        return Provenance(self.stopwatch.run, inputs, counts, used)

    def record(self) -> dict[str, Any]:
        return describe_run(self.project, self.options, self.source, self.stopwatch) | {
            "hashes": self.hashes,
            "facts": {relation: len(rows) for relation, rows in sorted(self.deduction.facts.items())},
            "warnings": [finding.summary for finding in self.deduction.findings],
        }

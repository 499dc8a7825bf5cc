"""What a profile task reads: measurements, labels and the network, matched to one another."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from egolink.errors import InputError
from egolink.evaluate.classification import MIN_GROUPS
from egolink.evaluate.metrics import MIN_PER_CLASS
from egolink.evaluate.profiles.cohort import Cohort, independent_groups
from egolink.graph.tables.matrix import Matrix, to_matrix
from egolink.graph.terms import Term, local_name
from egolink.graph.triples import Graph
from egolink.pipeline.job import Job
from egolink.pipeline.learning import read_labels
from egolink.predict.examples import Examples
from egolink.predict.profiles.model import select
from egolink.predict.profiles.tails import MIN_REFERENCE, Tails
from egolink.project.tasks.profiles import Settings
from egolink.report.page import plural

logger = logging.getLogger(__name__)

MIN_CONTROLS = 2 * MIN_REFERENCE


@dataclass(frozen=True)
class ProfileData:
    job: Job

    @property
    def settings(self) -> Settings:
        return self.job.project.settings_as(Settings)

    @cached_property
    def measured(self) -> Matrix:
        relation, deduction = self.settings.profiles.measurements, self.job.deduction
        rows, place = deduction.facts[relation], f"The relation {relation}"
        if rows.shape[1] not in (2, 3):
            raise InputError(f"{place} has {rows.shape[1]} columns. Select subject, feature and value.")
        matrix = to_matrix(deduction.terms.decode_rows(rows), place)
        if not matrix.rows:
            raise InputError(f"{self.job.source.description} holds no measurements. Give their table with --data.")
        return matrix

    @cached_property
    def examples(self) -> Examples:
        """An entity with no measurement has nothing to teach, so its label is set aside."""
        (variables, rows), source = read_labels(self.job)
        at, present = variables.index("subject"), np.isfinite(self.measured.values).any(axis=1)
        usable = {None, *(self.measured.rows[row] for row in np.flatnonzero(present))}
        rows = [
            tuple(
                None if name == "value" and row[at] not in usable else term
                for name, term in zip(variables, row, strict=True)
            )
            for row in rows
        ]
        return Examples.from_labels(variables, rows, self.job.deduction.terms, self.settings.target, source=source)

    @cached_property
    def labelled(self) -> list[Term]:
        return self.job.deduction.terms.decode(self.examples.subjects)

    @cached_property
    def unlabelled(self) -> list[Term]:
        return sorted(
            {*self.job.deduction.terms.decode(self.examples.unlabelled), *self.measured.rows} - {*self.labelled}
        )

    @cached_property
    def subjects(self) -> list[Term]:
        return sorted(self.labelled + self.unlabelled)

    @cached_property
    def network(self) -> Graph:
        graph = Graph.from_ids(self.job.enriched_triples, self.job.deduction.terms)
        if inside := set(graph.entities).intersection(self.subjects):
            raise InputError(
                f"Leak: the network holds {min(inside)}, a {self.settings.target.entity} to classify. "
                "Keep the graph query to what is known of the features."
            )
        return graph

    @cached_property
    def features(self) -> list[Term]:
        """Those that are both measured and in the network."""
        if not (shared := sorted(set(self.network.entities).intersection(self.measured.columns))):
            raise InputError(
                f"No measured {self.settings.profiles.feature} is in the network: the measurements have names like "
                f"{local_name(self.measured.columns[0])!r}, and the network like "
                f"{local_name(self.network.entities[0])!r}. Use one kind of name, in the same case, in both, "
                f"and give each {self.settings.target.entity} a row."
            )
        return shared

    @cached_property
    def cohort(self) -> Cohort:
        examples, raw = self.examples, select(self.measured, self.labelled, self.measured.columns)
        return Cohort(
            classes=examples.classes,
            labels=examples.labels,
            groups=independent_groups(examples.groups, raw),
            raw=raw,
            values=select(self.measured, self.labelled, self.features),
            control=self._control(),
            settings=self.settings.profiles,
            seed=self.job.options.seed,
        )

    def _control(self) -> int | None:
        counts, wanted = self.examples.class_counts, self.settings.profiles.controls
        entities, spelt = plural(self.settings.target.entity), {name.casefold(): name for name in counts}
        name = next((spelt[name.casefold()] for name in wanted if name.casefold() in spelt), None)
        if name is not None and counts[name] >= MIN_CONTROLS:
            return self.examples.classes.index(name)
        if name is not None:
            logger.warning("Fewer than %d %s are %s, so all are the reference.", MIN_CONTROLS, entities, name)
        elif wanted and counts:
            logger.warning(
                "No class (%s) is named as a control, so all %s are the reference. To choose one, label it %r, "
                "or list it under `controls` in `[profiles]`.",
                *(", ".join(counts), entities, wanted[0]),
            )
        return None

    @property
    def can_validate(self) -> bool:
        groups, labels = self.cohort.groups, self.cohort.labels
        enough = sum(len(np.unique(groups[labels == each])) >= MIN_PER_CLASS for each in np.unique(labels))
        return len(np.unique(groups)) >= MIN_GROUPS and enough >= 2

    def tails_without_model(self) -> Tails:
        cohort, settings = self.cohort, self.settings.profiles
        if cohort.control is not None:
            return cohort.tails(np.ones(len(cohort.labels), bool))
        return Tails.fit(select(self.measured, self.subjects, self.features), settings.method, settings.tail)

    @cached_property
    def sets(self) -> dict[Term, set[Term]]:
        sets: defaultdict[Term, set[Term]] = defaultdict(set)
        if relation := self.settings.profiles.sets:
            if (rows := self.job.deduction.facts[relation]).shape[1] != 2:
                raise InputError(f"The relation {relation} has {rows.shape[1]} columns. Select set and feature.")
            for name, feature in self.job.deduction.terms.decode_rows(rows):
                sets[name].add(feature)
        return dict(sets)

"""What a regression learns from: the entities that have targets, facts and, if any entity has one, a structure."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Ids
from egolink.graph.tables.matrix import to_matrix
from egolink.graph.terms import Term, local_name
from egolink.pipeline.facts import Finding
from egolink.pipeline.job import Job
from egolink.predict.numeric.fit import Matrix
from egolink.predict.numeric.settings import NumericTarget
from egolink.store.extract import read_solutions

logger = logging.getLogger(__name__)

MIN_GROUPS, MIN_VALUES = 20, 10
MAX_VALUES = 25_000_000


@dataclass(frozen=True)
class Measured:
    entities: list[Term]
    targets: list[Term]
    values: Matrix
    """(entities, targets), with NaN for a gap."""
    fingerprints: Matrix | None
    groups: Ids
    """Entities with one fingerprint, such as stereoisomers, are one group."""
    findings: list[Finding]

    @classmethod
    def read(cls, job: Job, settings: NumericTarget, described: Ids) -> Self:
        entities, targets, values = read_targets(job, settings)
        if not entities:
            raise InputError(f"{job.source.description} has no values to predict. Add --data targets=FILE.")
        findings: list[Finding] = []

        def keep(among: list[Term], wanted: set[Term], summary: str) -> list[Term]:
            if lacking := [local_name(term) for term in among if term not in wanted]:
                findings.append(Finding(f"{summary}, left out: {len(lacking):,}", lacking))
                logger.warning("%s", findings[-1])
            return [term for term in among if term in wanted]

        used = keep(entities, set(job.deduction.terms.decode(described)), "Ids with targets and no facts")
        fingerprints, groups = None, np.arange(len(used))
        if structures := _pairs(job, settings.structures):
            from egolink.predict.numeric.fingerprints import BITS
            from egolink.predict.numeric.fingerprints import fingerprints as fingerprints_of

            found = fingerprints_of({key: local_name(structures[key]) for key in used if key in structures})
            used = keep(used, set(found), "Ids with targets and no valid SMILES")
            fingerprints = np.array([found[entity] for entity in used], np.float32).reshape(len(used), BITS)
            groups = np.unique(fingerprints, axis=0, return_inverse=True)[1]
        if (count := len(np.unique(groups))) < MIN_GROUPS:
            raise InputError(
                f"Only {count} distinct entities have targets{', a structure' * bool(structures)} and facts, and "
                f"{MIN_GROUPS} are needed. If the targets use other ids, map them with --data ids=FILE."
            )
        values = values[np.isin(entities, used)]

        chosen = targets
        if listed := sorted(row[0] for row in _rows(job, settings.chosen, 1)):
            chosen = keep(listed, set(targets), "Chosen targets that the data lacks")
        varied = np.fmax.reduce(values) > np.fmin.reduce(values)
        usable = np.array(targets)[varied & ((~np.isnan(values)).sum(axis=0) >= MIN_VALUES)]
        chosen = keep(chosen, set(usable.tolist()), f"Targets that never vary or have under {MIN_VALUES} values")
        if not chosen:
            raise InputError("No target is left to predict. Check the table of targets, and the list of chosen ones.")
        if len(used) * len(chosen) > MAX_VALUES:
            raise InputError(f"The targets have over {MAX_VALUES:,} cells. Choose some with --data chosen=FILE.")
        return cls(used, chosen, values[:, np.isin(targets, chosen)], fingerprints, groups.astype(np.int32), findings)


def read_targets(job: Job, settings: NumericTarget) -> tuple[list[Term], list[Term], Matrix]:
    """Entities, targets and values. Rows that stand for one entity are averaged, so no split can part them."""
    queries = job.project.required_queries("labels")
    with job.stopwatch.stage("read targets"):
        solutions = [
            row for query in queries for row in read_solutions(job.source.store, query, job.source.graphs).rows
        ]
        subjects, targets, values = to_matrix(solutions, queries[0].path)
    aliases = _pairs(job, settings.aliases)
    entities, owners = np.unique([aliases.get(subject, subject) for subject in subjects], return_inverse=True)
    sums, counts = np.zeros((2, len(entities), len(targets)))
    np.add.at(sums, owners, np.nan_to_num(values))
    np.add.at(counts, owners, ~np.isnan(values))
    measured = counts.any(axis=1)
    return entities[measured].tolist(), targets, (sums / np.where(counts, counts, np.nan))[measured]


def _pairs(job: Job, relation: str | None) -> dict[Term, Term]:
    """Of several values, the first in text order."""
    return {row[0]: row[1] for row in sorted(_rows(job, relation, 2), reverse=True)}


def _rows(job: Job, relation: str | None, arity: int) -> list[tuple[Term, ...]]:
    if relation is None:
        return []
    if job.project.arities[relation] != arity:
        raise InputError(f"{job.project.settings_file}: target: {relation} must have {arity} columns.")
    return job.deduction.terms.decode_rows(job.deduction.facts[relation])

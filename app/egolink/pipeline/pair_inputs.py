"""What a pair predictor learns from: the listed pairs, and a background that is kept clear of them."""

import logging
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from egolink.datalog.program import body_atoms
from egolink.errors import InputError
from egolink.evaluate.pairs.leaks import Screened, screen
from egolink.evaluate.pairs.validation import LEAST_ENTITIES, LEAST_PAIRS
from egolink.graph.dictionary import Dictionary, Rows
from egolink.graph.rows import distinct
from egolink.graph.tables.matrix import to_matrix
from egolink.graph.terms import Term, literal, local_name
from egolink.graph.triples import Graph
from egolink.pipeline.job import Job
from egolink.predict.pairs.background import described, rows_of
from egolink.predict.pairs.lesson import Mask, Matrix
from egolink.project.tasks.pairs import Settings
from egolink.store.extract import read_solutions

logger = logging.getLogger(__name__)

MAX_ENTITIES = 5000


@dataclass(frozen=True, eq=False)
class Listing:
    entities: list[Term]
    """In text order. Those in no pair are only to be predicted."""
    pairs: Rows

    @classmethod
    def read(cls, job: Job) -> Self:
        ends: list[tuple[Term | None, Term | None]] = []
        for query in job.project.required_queries("labels"):
            with job.stopwatch.stage("read graph"):
                variables, rows = read_solutions(job.source.store, query, job.source.graphs)
            subject, value = variables.index("subject"), variables.index("value")
            ends += [(row[subject], row[value]) for row in rows]
        if selves := sum(one == other for one, other in ends):
            logger.warning("Pairs whose two ends are the same, which were left out: %d.", selves)
        ends = [(one, other) for one, other in ends if one != other]
        entities = sorted({term for pair in ends for term in pair if term})
        pairs = Dictionary(entities).encode_rows([pair for pair in ends if all(pair)], 2)
        return cls(entities, distinct(np.sort(pairs)))

    @property
    def paired(self) -> Mask:
        return np.isin(np.arange(len(self.entities)), self.pairs)

    @property
    def shortfall(self) -> str | None:
        """Why these pairs cannot be cross-validated, if they cannot."""
        entities, pairs = int(self.paired.sum()), len(self.pairs)
        unlisted = entities * (entities - 1) // 2 - pairs
        if entities >= LEAST_ENTITIES and min(pairs, unlisted) >= LEAST_PAIRS:
            return None
        return (
            f"{pairs:,} listed and {unlisted:,} unlisted pairs among {entities:,} entities, "
            f"where at least {LEAST_PAIRS} of each among {LEAST_ENTITIES} are needed"
        )

    def among(self, kept: Mask) -> "Listing":
        pairs = (np.cumsum(kept, dtype=np.int32) - 1)[self.pairs[kept[self.pairs].all(axis=1)]]
        return Listing([self.entities[at] for at in np.flatnonzero(kept)], pairs)


@dataclass(frozen=True, eq=False)
class Vectors:
    name: str
    entities: list[Term]
    values: Matrix

    def of(self, entities: list[Term]) -> Matrix:
        return rows_of(entities, self.entities, self.values)


@dataclass(frozen=True, eq=False)
class PairInputs:
    listing: Listing
    background: Screened
    given: Vectors | None
    has_background: Mask
    """The entities that the graph describes or, if it describes none, those with a given vector."""
    deductions_left_out: bool

    @classmethod
    def read(cls, job: Job) -> Self:
        listing = Listing.read(job)
        _check_size(job, listing)
        if leaking := _pairs_read_by_rules(job, listing):
            logger.warning(
                "The rules read pairs through %s, so their deductions could give held-out pairs away. "
                "They were left out of training.",
                " and ".join(leaking),
            )
        triples = job.basic_triples if leaking else job.enriched_triples
        background = screen(Graph.from_ids(triples, job.deduction.terms), listing.entities, listing.pairs)
        if background.removed:
            counts = ", ".join(f"{local_name(name)} ({count:,})" for name, count in background.removed.items())
            logger.warning("Edges of the background that could restate pairs were left out of training: %s.", counts)
        given, has_background = _given_vectors(job, listing), described(background.graph, listing.entities)
        if given and not has_background.any():
            has_background = np.count_nonzero(given.of(listing.entities), axis=1) > 0
        return cls(listing, background, given, has_background, bool(leaking))


def _check_size(job: Job, listing: Listing) -> None:
    queries = " and ".join(query.name for query in job.project.queries("labels"))
    if listing.shortfall:
        raise InputError(f"In {job.source.description}, {queries} finds {listing.shortfall}. Give more pairs.")
    if len(listing.entities) > MAX_ENTITIES:
        raise InputError(
            f"In {job.source.description}, {queries} finds {len(listing.entities):,} entities, and the limit is "
            f"{MAX_ENTITIES:,}. Narrow the query or the table."
        )


def _pairs_read_by_rules(job: Job, listing: Listing) -> list[str]:
    """The source relations that restate pairs and that the published deductions rest on."""
    program, terms = job.project.program, job.deduction.terms
    read = {str(query.header.relation) for query in job.project.queries("insert")}
    if program:
        rules = program.rules_for(relation for stratum in program.strata_for(read) for relation in stratum)
        read |= {atom.relation for atom in body_atoms(rules)}
    edges = [
        np.column_stack([one, np.full_like(one, terms.add(literal(relation))), other])
        for relation in read & job.deduction.extracted.keys()
        for one, other in combinations(job.deduction.extracted[relation].T, 2)
    ]
    if not sum(map(len, edges)):
        return []
    facts = Graph.from_ids(np.concatenate(edges), terms)
    return [*map(local_name, screen(facts, listing.entities, listing.pairs).removed)]


def _given_vectors(job: Job, listing: Listing) -> Vectors | None:
    relation = job.project.settings_as(Settings).target.vectors
    if not (relation and len(facts := job.deduction.facts[relation])):
        return None
    place = f"The vectors in {job.source.description}"
    entities, _, values = to_matrix(job.deduction.terms.decode_rows(facts), place)
    given = Vectors("given", entities, np.nan_to_num(values).astype(np.float32))
    if not given.of(listing.entities).any():
        raise InputError(f"{place} are for none of the entities in the pairs. Use the same ids in both.")
    return given

"""A graph whose entities have kinds, and one of whose relations is to be predicted."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Ids, Rows
from egolink.graph.rows import distinct
from egolink.graph.terms import RDF_TYPE, Term, iri, local_name
from egolink.graph.triples import Graph
from egolink.predict.candidates.settings import CandidateTarget

logger = logging.getLogger(__name__)

Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]

NO_KIND: Term = "<urn:egolink:untyped>"
MOST_PAIRS = 50_000_000
DAMPING = 0.4
"""The power of each degree along a path that its weight is divided by (Himmelstein and Baranzini, 2015)."""


class Step(NamedTuple):
    """Following a relation, either way, from one kind of entity to another."""

    start: Term
    relation: Term
    end: Term


@dataclass(frozen=True, eq=False)
class TypedGraph:
    """A *link* is an edge of the target relation, as places among the candidates and among the queries."""

    entities: list[Term]
    relations: list[Term]
    members: dict[Term, Ids]
    """The entities of each kind."""
    edges: Rows
    """(head, relation, tail) positions. Each edge is here once, and carries messages and paths both ways."""
    target: Step
    _matrices: dict[Step, sparse.csr_array] = field(default_factory=dict)

    @classmethod
    def of(cls, triples: Rows, terms: Dictionary, target: CandidateTarget) -> Self:
        step = Step(iri(target.candidates), iri(target.property), iri(target.queries))
        typing = triples[:, 1] == terms.add(RDF_TYPE)
        graph = Graph.from_ids(triples[~typing], terms, also_entities=triples[typing, 0])
        # Of several kinds, the target's has the last word, and otherwise the last in text order.
        stated = sorted(terms.decode_rows(triples[typing]), key=lambda row: (row[2] in step, row[2]))
        kind_of = {entity: kind for entity, _, kind in stated}
        kinds = np.array([kind_of.get(entity, NO_KIND) for entity in graph.entities])
        members = {kind: np.flatnonzero(kinds == kind).astype(np.int32) for kind in sorted(set(kinds.tolist()))}
        if NO_KIND in members:
            example = local_name(graph.entities[members[NO_KIND][0]])
            logger.warning("Entities that have edges and no kind, such as %s: %d.", example, len(members[NO_KIND]))
        typed = cls(graph.entities, graph.relations, members, _once_each(graph.triples), step)
        typed._check()
        return typed._without_restatements()

    def _without_restatements(self) -> Self:
        """Drop every edge from candidate to query of any other relation that also joins the ends of a link.

        Kept, such an edge might restate a hidden link. Hidden with the link alone, its absence would mark the link.
        """
        relations, ends = self.edges[:, 1], self.edges[:, [0, 2]]
        others = np.setdiff1d(relations[self._joining(self.links)], self.relations.index(self.target.relation))
        if not len(others):
            return self
        direct = np.isin(ends, self.candidates).any(axis=1) & np.isin(ends, self.queries).any(axis=1)
        removed = direct & np.isin(relations, others)
        logger.warning(
            "Some %s links are also edges of %s, which could give them away. Left out: all %s from %s to %s.",
            *(local_name(self.target.relation), ", ".join(local_name(self.relations[at]) for at in others)),
            *(f"{removed.sum():,}", local_name(self.target.start), local_name(self.target.end)),
        )
        return self.without(removed)

    def _check(self) -> None:
        start, relation, end = map(local_name, self.target)
        for kind in (self.target.start, self.target.end):
            if kind not in self.members:
                raise InputError(
                    f"No entity is of the kind {local_name(kind)}; the graph has "
                    f"{', '.join(map(local_name, self.members))}. Give every entity's kind, or change [target]."
                )
        if self.target not in self.steps:
            found = [local_name(step.relation) for step in self.steps if step[::2] == self.target[::2]]
            raise InputError(
                f"No {relation} edge joins the kinds {start} and {end}; the graph joins them by "
                f"{', '.join(found) or 'nothing'}. Give those edges, or change target.property."
            )
        if len(self.candidates) * len(self.queries) > MOST_PAIRS:
            raise InputError(f"The kinds {start} and {end} make more than {MOST_PAIRS:,} pairs. Give fewer entities.")

    @property
    def candidates(self) -> Ids:
        return self.members[self.target.start]

    @property
    def queries(self) -> Ids:
        return self.members[self.target.end]

    @cached_property
    def _index(self) -> tuple[Ids, Ids]:
        """Each entity's kind, as its place in `members`, and its own place among that kind's."""
        kinds, places = np.empty((2, len(self.entities)), np.int32)
        for kind, members in enumerate(self.members.values()):
            kinds[members], places[members] = kind, np.arange(len(members))
        return kinds, places

    def kind(self, entity: int) -> Term:
        return list(self.members)[self._index[0][entity]]

    def of_kind(self, kind: Term) -> Ids:
        return self.members.get(kind, np.empty(0, np.int32))

    def _steps_along(self, edges: Rows) -> set[Step]:
        kinds, kind_of = list(self.members), self._index[0]
        found = distinct(np.column_stack([kind_of[edges[:, 0]], edges[:, 1], kind_of[edges[:, 2]]])).tolist()
        forward = {Step(kinds[start], self.relations[relation], kinds[end]) for start, relation, end in found}
        return forward | {Step(*step[::-1]) for step in forward}

    @cached_property
    def steps(self) -> list[Step]:
        return sorted(self._steps_along(self.edges))

    def matrix(self, step: Step) -> sparse.csr_array:
        """The step's edges from each entity of one kind to each of the other, damped by the degrees of both ends."""
        if step not in self._matrices:
            relation = self.relations.index(step.relation) if step.relation in self.relations else -1
            pairs = self.edges[self.edges[:, 1] == relation][:, [0, 2]]
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
            starts, ends = self.of_kind(step.start), self.of_kind(step.end)
            rows, columns = self._index[1][pairs[np.isin(pairs[:, 0], starts) & np.isin(pairs[:, 1], ends)]].T
            weights = (np.bincount(rows)[rows] * np.bincount(columns)[columns]) ** -DAMPING
            shape = len(starts), len(ends)
            self._matrices[step] = sparse.csr_array((weights.astype(np.float32), (rows, columns)), shape)
        return self._matrices[step]

    def degrees(self, step: Step) -> Ids:
        return np.diff(self.matrix(step).indptr)

    @cached_property
    def known(self) -> Mask:
        """(candidates, queries): whether each pair is a link."""
        return self.matrix(self.target).astype(bool).toarray()

    @cached_property
    def links(self) -> Rows:
        return np.argwhere(self.known).astype(np.int32)

    def _joining(self, links: Rows) -> Mask:
        """The edges, of any relation and either way, between the ends of these links."""
        first, second = self.candidates[links[:, 0]], self.queries[links[:, 1]]
        size, found = np.int64(len(self.entities)), np.zeros(len(self.edges), bool)
        near = np.flatnonzero(np.isin(self.edges[:, 0], np.concatenate([first, second])))
        wanted = np.concatenate([first * size + second, second * size + first])
        found[near] = np.isin(self.edges[near, 0] * size + self.edges[near, 2], wanted)
        return found

    def without(self, removed: Mask | NDArray[np.intp]) -> Self:
        changed = self._steps_along(self.edges[removed])
        kept = {step: matrix for step, matrix in self._matrices.items() if step not in changed}
        return replace(self, edges=np.delete(self.edges, removed, axis=0), _matrices=kept)

    def hiding(self, links: Rows) -> Self:
        return self.without(self._joining(links))

    def lessons(self, count: int, random: np.random.Generator) -> Iterator[tuple[Self, Rows]]:
        """Each share of the links with the graph that hides it: a link must be learnt as it will be tested, unseen."""
        for links in np.array_split(random.permutation(self.links), min(count, len(self.links))):
            yield self.hiding(links), links


def _once_each(edges: Rows) -> Rows:
    """Without loops, and without the reverse of an edge that is stored both ways."""
    edges = edges[edges[:, 0] != edges[:, 2]]
    undirected = np.where((edges[:, 0] < edges[:, 2])[:, None], edges, edges[:, ::-1])
    return edges[np.sort(np.unique(undirected, axis=0, return_index=True)[1])]

"""A subgraph in names and words: as data, and as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from egolink.graph.terms import local_name, text_of
from egolink.graph.wording import Wording
from egolink.predict.candidates.saliency import Subgraph
from egolink.predict.candidates.settings import ExplanationSettings


class Entity(NamedTuple):
    iri: str
    name: str
    kind: str
    saliency: float


class Edge(NamedTuple):
    head: Entity
    relation: str
    verb: str
    tail: Entity

    @property
    def sentence(self) -> str:
        return f"{self.head.name} {self.verb} {self.tail.name}"


@dataclass(frozen=True)
class Told:
    link: Edge
    known: bool
    """Whether the model was trained on the link."""
    score: float
    rank: int
    rivals: int
    fall: float
    """How far the score falls when the subgraph's edges are removed."""
    random_fall: float
    salient_entities: list[Entity]
    salient_edges: list[Edge]
    paths: list[tuple[float, list[Edge]]]

    @classmethod
    def of(
        cls, subgraph: Subgraph, known: bool, falls: Sequence[float], wording: Wording, settings: ExplanationSettings
    ) -> Self:
        graph = subgraph.graph

        def entity(at: int) -> Entity:
            term = graph.entities[at]
            return Entity(text_of(term), wording.name(term), wording.name(graph.kind(at)), float(subgraph.saliency[at]))

        def edge(head: int, relation: int, tail: int) -> Edge:
            term = graph.relations[relation]
            verb = settings.verbs.get(local_name(term), wording.name(term))
            return Edge(entity(head), text_of(term), verb, entity(tail))

        def edges(rows: Sequence[int]) -> list[Edge]:
            return [edge(*row) for row in graph.edges[np.array(rows, np.intp)].tolist()]

        return cls(
            link=edge(subgraph.ends[0], graph.relations.index(graph.target.relation), subgraph.ends[1]),
            known=known,
            score=subgraph.score,
            rank=subgraph.rank,
            rivals=subgraph.rivals,
            fall=falls[0],
            random_fall=falls[1],
            salient_entities=list(map(entity, subgraph.salient_entities.tolist())),
            salient_edges=edges(subgraph.salient_edges.tolist()),
            paths=[(path.contribution, edges(path.edges)) for path in subgraph.paths],
        )

    @property
    def path_edges(self) -> list[Edge]:
        return [edge for _, edges in self.paths for edge in edges]

    @property
    def edges(self) -> list[Edge]:
        return list(dict.fromkeys(self.path_edges + self.salient_edges))

    @property
    def entities(self) -> list[Entity]:
        return list(dict.fromkeys(end for edge in (self.link, *self.edges) for end in (edge.head, edge.tail)))

    @property
    def headline(self) -> str:
        return f"{'Documented' if self.known else 'Hypothesis'}: {self.link.sentence}"

    @property
    def standing(self) -> str:
        caveat = " The model learnt from this link, whose edge is hidden here, so the rank is no test." * self.known
        return f"Score {self.score:.2f}, rank {self.rank:,} of {self.rivals:,}.{caveat}"

    @property
    def fidelity(self) -> str:
        if not self.edges:
            return "No path and no salient edge supports this pair."
        return (
            f"Without these {len(self.edges)} edges the score changes by {-self.fall:+.2f}; "
            f"without as many random ones nearby, by {-self.random_fall:+.2f}."
        )

    def as_text(self) -> str:
        sections = {
            "Paths, with what each adds to the score": [
                f"{contribution:+.2f}  {'; '.join(edge.sentence for edge in edges)}"
                for contribution, edges in self.paths
            ],
            "Most salient": [
                f"{entity.saliency:5.2f}  {entity.name} ({entity.kind})" for entity in self.salient_entities
            ],
            "Their edges, by the sum of both ends": [
                f"{edge.head.saliency + edge.tail.saliency:5.2f}  {edge.sentence}" for edge in self.salient_edges
            ],
        }
        listed = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
        return "\n".join([self.headline, self.standing, *listed, self.fidelity])

    def as_data(self) -> dict[str, object]:
        return _as_data(self.link) | {
            "known": self.known,
            "score": self.score,
            "rank": self.rank,
            "candidates": self.rivals,
            "fidelity": self.fall,
            "fidelity_random": self.random_fall,
            "nodes": [entity._asdict() for entity in self.entities],
            "edges": list(map(_as_data, self.edges)),
            "salient_nodes": [entity._asdict() for entity in self.salient_entities],
            "salient_edges": list(map(_as_data, self.salient_edges)),
            "paths": [{"contribution": gain, "edges": list(map(_as_data, edges))} for gain, edges in self.paths],
        }


def _as_data(edge: Edge) -> dict[str, object]:
    return {"subject": edge.head.iri, "relation": edge.relation, "object": edge.tail.iri, "sentence": edge.sentence}

"""What a study says about its graphs before any model is trained."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import entropy

from egolink.graph.dictionary import Ids
from egolink.graph.rows import difference
from egolink.graph.triples import Graph
from egolink.predict.knowledge import Knowledge, neighbours

Tallies = NDArray[np.intp]


class GraphStatistics(NamedTuple):
    triples: int
    entities: int
    relations: int
    relation_entropy: float
    """−Σ p ln p, where p is a relation's share of the triples."""
    entity_entropy: float
    """The same with p = an entity's occurrences / triples. These add up to two, as a triple has two ends."""
    relation_density: float
    entity_density: float

    @classmethod
    def of(cls, graph: Graph) -> Self:
        triples, entities, relations = len(graph.triples), len(graph.entities), len(graph.relations)
        occurrences = np.unique(graph.triples[:, ::2], return_counts=True)[1] / triples
        return cls(
            triples,
            entities,
            relations,
            float(entropy(np.bincount(graph.triples[:, 1]))),
            float(-(occurrences * np.log(occurrences)).sum()),
            triples / relations,
            2 * triples / entities,
        )


def member_counts(knowledge: Knowledge, subjects: Ids, members: str | None) -> Tallies:
    return np.bincount(neighbours(knowledge.views(subjects), members)[:, 0], minlength=len(subjects))


def fact_counts(knowledge: Knowledge, subjects: Ids, members: str | None) -> Tallies:
    """Each entity's documented and deduced facts, other than those that list its members."""
    owners = [view.owners for view in knowledge.views(subjects) if view.relation != members]
    return np.bincount(np.concatenate([np.empty(0, np.int32), *owners]), minlength=len(subjects))


def gains(basic: Knowledge, enriched: Knowledge, subjects: Ids) -> NDArray[np.bool_]:
    """Whether each entity occurs in a fact or a triple that the rules added."""
    added = [difference(enriched.triples, basic.triples), *enriched.deduced.values()]
    return np.isin(subjects, np.concatenate([rows.ravel() for rows in added]))

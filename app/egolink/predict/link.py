"""The paper's predictor (Rivas et al.): embed the graph with the known target triples, and score the missing ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from egolink.embed.embedding import Embedding
from egolink.embed.settings import Training
from egolink.embed.training import Fit, train
from egolink.graph.dictionary import Dictionary, Ids, Rows
from egolink.graph.terms import iri
from egolink.graph.triples import Graph
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge
from egolink.predict.link_scorer import LinkScorer
from egolink.predict.predictions import Floats
from egolink.predict.predictor import Fitted, Lesson
from egolink.predict.settings import Target


def labelled_graph(knowledge: Knowledge, examples: Examples, target: Target, shown: Ids) -> Graph:
    """The training triples, plus the target triples of the examples at the positions `shown`."""
    terms = knowledge.terms
    classes = terms.encode(examples.class_terms)
    known = _oriented(
        examples.subjects[shown], terms.add(iri(target.property)), classes[examples.labels[shown]], target
    )
    everyone = np.concatenate([examples.everyone, classes])
    return Graph.from_ids(np.concatenate([knowledge.triples, known]), terms, also_entities=everyone)


def class_scores(embedding: Embedding, subjects: Ids, terms: Dictionary, examples: Examples, target: Target) -> Floats:
    """(subjects, classes): the plausibility of each target triple."""
    positions = Dictionary(embedding.entities)
    entities, classes = positions.encode(terms.decode(subjects)), positions.encode(examples.class_terms)
    relation = embedding.relations.index(iri(target.property))
    triples = _oriented(entities.repeat(len(classes)), relation, np.tile(classes, len(entities)), target)
    return np.asarray(embedding.score(triples), np.float64).reshape(len(entities), len(classes))


def _oriented(entities: Ids, relation: int, classes: Ids, target: Target) -> Rows:
    heads, tails = (entities, classes) if target.side == "tail" else (classes, entities)
    return np.column_stack([heads, np.full_like(heads, relation), tails])


@dataclass(frozen=True, eq=False)
class LinkPredictor:
    graphs: Mapping[str, Knowledge]
    examples: Examples
    folds: Ids
    """All zero if nothing is held out."""
    target: Target
    training: Training
    seed: int
    checkpoints: Path | None = None
    cluster: str | None = None

    @property
    def fits_permutations(self) -> bool:
        return False

    @property
    def ablations(self) -> dict[str, str]:
        return {}

    def fit(self, lessons: Sequence[Lesson]) -> list[Fitted]:
        fits = []
        for lesson in lessons:
            shown = np.flatnonzero(~np.isin(self.folds, lesson.held_out)).astype(np.int32)
            graph = labelled_graph(self.graphs[lesson.variant], self.examples, self.target, shown)
            fits.append(Fit(graph, self.training, self.seed))
        embeddings = train(fits, checkpoints=self.checkpoints, cluster=self.cluster)
        return [self._fitted(lesson, embedding) for lesson, embedding in zip(lessons, embeddings, strict=True)]

    def _fitted(self, lesson: Lesson, embedding: Embedding) -> Fitted:
        knowledge, everyone = self.graphs[lesson.variant], self.examples.everyone
        scores = class_scores(embedding, everyone, knowledge.terms, self.examples, self.target)
        scores -= scores.mean(axis=1, keepdims=True)
        if self.folds.any():
            # Each fold's embedding has its own offset and scale, which would blur the pooled ranking.
            scores -= scores.mean(axis=0)
            scores /= scores.std() or 1
        linked = np.isin(everyone, knowledge.triples)
        scorer = LinkScorer(
            dict(zip(knowledge.terms.decode(everyone[linked]), scores[linked], strict=True)), scores.shape[1]
        )
        return Fitted(scores[None, np.flatnonzero(np.isin(self.folds, lesson.held_out))], scorer)

"""The ego predictor: a class from the facts in which an entity occurs, and from its neighbours' embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from egolink.graph.dictionary import Dictionary, Ids
from egolink.graph.terms import Term
from egolink.predict.features import Features, choose_features, tally
from egolink.predict.knowledge import Knowledge, View, is_neighbourly
from egolink.predict.predictions import Floats
from egolink.predict.predictor import ENRICHED, Fitted, Lesson, Scores
from egolink.predict.regression import Design, Prior
from egolink.predict.storage import load_part, save_part

WITHOUT_EMBEDDINGS = "without_embeddings"


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row of numbers for each of some terms."""

    terms: list[Term]
    rows: NDArray[np.float32]

    @cached_property
    def _index(self) -> dict[Term, int]:
        return {term: at for at, term in enumerate(self.terms)}

    def positions(self, ids: Ids, terms: Dictionary) -> Ids:
        """Each id's row, or -1."""
        distinct, found = np.unique(ids, return_inverse=True)
        return np.array([self._index.get(term, -1) for term in terms.decode(distinct)], np.int32)[found]

    def occurrences(self, view: View) -> sparse.csr_array:
        """(facts, terms)."""
        positions = self.positions(view.values.ravel(), view.terms).reshape(view.values.shape)
        facts, columns = np.nonzero(positions >= 0)
        return tally(facts, positions[facts, columns], (len(view.rows), len(self.terms)))

    def sums(self, views: list[View], entities: int, members: str | None) -> NDArray[np.float32]:
        """For each entity, the sum over its neighbours."""
        total = sparse.csr_array((entities, len(self.terms)), dtype=np.float32)
        for view in views:
            if is_neighbourly(view, members):
                facts = len(view.rows)
                total += tally(view.owners, np.arange(facts), (entities, facts)) @ self.occurrences(view)
        return total.sorted_indices() @ self.rows


NO_VECTORS = Vectors([], np.zeros((0, 0), np.float32))


@dataclass(frozen=True, eq=False)
class EgoScorer:
    name: ClassVar[str] = "ego"

    features: Features
    vectors: Vectors
    members: str | None
    weights: Floats
    """(features and then embedding dimensions, classes)."""
    offsets: Floats

    def score(self, knowledge: Knowledge, subjects: Ids, views: list[View]) -> Scores:
        """A feature's part of the score is split evenly among the facts that it counts."""
        counts = self.features.counts(views, len(subjects))
        per_fact = self.features.values(counts)
        per_fact.data /= counts.data
        weights, embedding_weights = np.split(self.weights, [counts.shape[1]])
        dense = per_fact.toarray()
        by_pattern = np.stack([self.features.pools @ (dense * column).T for column in weights.T], axis=-1)
        by_neighbour = self.vectors.rows @ embedding_weights

        values = np.tile(self.offsets, (len(subjects), 1))
        scored = np.zeros(len(subjects), np.bool_)
        shares = []
        for view in views:
            share = np.zeros((len(view.rows), len(self.offsets)))
            for facts, patterns in self.features.matches(view):
                share[facts] += by_pattern[patterns, view.owners[facts]]
            if is_neighbourly(view, self.members):
                share += self.vectors.occurrences(view) @ by_neighbour
            # Adding in the order of the facts' hashes keeps even the last digit free of the store's row order.
            order = np.argsort(view.keys(tuple(range(view.values.shape[1]))))
            np.add.at(values, view.owners[order], share[order])
            scored[view.owners] = True
            shares.append(share)
        return Scores(values, scored, shares)

    def save(self, folder: Path) -> None:
        features = self.features
        save_part(
            folder,
            self.name,
            {"templates": features.templates, "members": self.members, "embedded": self.vectors.terms},
            {
                "patterns": features.patterns,
                "pools": np.array(features.pools.nonzero()),
                "ramps": features.ramps,
                "vectors": self.vectors.rows,
                "weights": self.weights,
                "offsets": self.offsets,
            },
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, cls.name)
        templates = [(name, tuple(columns)) for name, columns in part["templates"]]
        pools = tally(part["pools"][0], part["pools"][1], (len(part["patterns"]), len(part["ramps"])))
        features = Features(templates, part["patterns"], pools, part["ramps"])
        vectors = Vectors(part["embedded"], part["vectors"])
        return cls(features, vectors, part["members"], part["weights"], part["offsets"])


def fit_classes(design: Design, prior: Prior, lesson: Lesson, classes: int) -> tuple[Floats, Floats, Floats]:
    """Regress each class's indicator. Gives the held-out scores, and the first label set's weights and offsets."""
    sets, entities = lesson.labels.shape
    # Two classes need one regression: the other is its negative.
    fitted, spread = ([1], np.array([[-1.0, 1.0]])) if classes == 2 else (list(range(classes)), np.eye(classes))
    targets = (lesson.labels.T[:, :, None] == fitted).reshape(entities, -1).astype(np.float64)
    weights, offsets = design.fit(prior, lesson.held_out, targets)
    scores = design.matrix[np.isin(design.folds, lesson.held_out)] @ weights + offsets
    scores = scores.reshape(-1, sets, len(fitted)).transpose(1, 0, 2) @ spread
    return scores, weights[:, : len(fitted)] @ spread, offsets[: len(fitted)] @ spread


@dataclass(frozen=True, eq=False)
class EgoPredictor:
    graphs: Mapping[str, Knowledge]
    vectors: Mapping[str, Vectors]
    """By graph; a graph may have none."""
    subjects: Ids
    classes: int
    folds: Ids
    members: str | None

    @property
    def fits_permutations(self) -> bool:
        return True

    @property
    def ablations(self) -> dict[str, str]:
        return {WITHOUT_EMBEDDINGS: "Without embeddings"} if ENRICHED in self.vectors else {}

    def fit(self, lessons: Sequence[Lesson]) -> list[Fitted]:
        fitted: dict[int, Fitted] = {}
        for graph, knowledge in self.graphs.items():
            vectors = self.vectors.get(graph, NO_VECTORS)
            features, plain, design = self._design(knowledge, vectors)
            odds = np.pad(plain.odds, (0, vectors.rows.shape[1]))
            embedded = np.append(plain.backgrounds[0], np.arange(len(plain.odds), len(odds)))
            priors = {graph: Prior(odds, plain.backgrounds + [embedded] * (graph in self.vectors))}
            if graph == ENRICHED:
                priors[WITHOUT_EMBEDDINGS] = Prior(odds, plain.backgrounds)
            for at, lesson in enumerate(lessons):
                if lesson.variant in priors:
                    scores, weights, offsets = fit_classes(design, priors[lesson.variant], lesson, self.classes)
                    fitted[at] = Fitted(scores, EgoScorer(features, vectors, self.members, weights, offsets))
        return [fitted[at] for at in range(len(lessons))]

    def _design(self, knowledge: Knowledge, vectors: Vectors) -> tuple[Features, Prior, Design]:
        views, entities = knowledge.views(self.subjects), len(self.subjects)
        features, prior = choose_features(views, entities, self.members)
        sums = sparse.csr_array(vectors.sums(views, entities, self.members))
        matrix = sparse.hstack([features.values(features.counts(views, entities)), sums], format="csr")
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return features, prior, Design(matrix, self.folds)

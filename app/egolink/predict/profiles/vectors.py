"""Vectors for entities in a network that is embedded once and then held still (after Bharadhwaj et al., 2021)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from egolink.embed.embedding import Embedding
from egolink.embed.fit import Fit
from egolink.embed.settings import Training
from egolink.graph.terms import Term
from egolink.graph.triples import Graph
from egolink.predict.predictions import Floats
from egolink.predict.profiles.tails import Links

Vectors = NDArray[np.float32]

_FEWEST_STEPS_IN_AN_EPOCH = 32


def network_fit(graph: Graph, training: Training, seed: int) -> Fit:
    """A small network gets smaller batches, or its few epochs would be too few steps."""
    size = min(training.batch_size, max(1, len(graph.triples) // _FEWEST_STEPS_IN_AN_EPOCH))
    return Fit(graph, training.model_copy(update={"batch_size": size}), seed)


def vectors_of(embedding: Embedding, entities: Sequence[Term]) -> Vectors:
    position = {entity: at for at, entity in enumerate(embedding.entities)}
    return embedding.vectors()[[position[entity] for entity in entities]]


def feature_vectors(embedding: Embedding, features: Sequence[Term]) -> Vectors:
    """Directions from the features' centre, so that a hub counts as much as a leaf, and a column that counts links."""
    vectors = vectors_of(embedding, features)
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return np.column_stack([vectors, np.ones(len(vectors), np.float32)])


def entity_vectors(links: Links, features: Vectors) -> Floats:
    """The sum of an entity's up features, and then that of its down features.

    With the tails held still, the head that best fits one relation's links is a linear map of their sum: exactly for a
    bilinear model under an L2 penalty, and up to the count for a squared distance. So there is nothing to iterate.
    """
    sums = links.reshape(-1, len(features)).astype(np.float32) @ features
    return sums.reshape(len(links), 2 * features.shape[1]).astype(np.float64)

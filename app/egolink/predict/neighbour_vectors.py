"""Embeddings of the entities' neighbours for the ego predictor, trained once a graph and without labels."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from egolink.embed.settings import Training
from egolink.embed.training import Fit, train
from egolink.graph.dictionary import Ids
from egolink.graph.triples import Graph
from egolink.predict.ego import Vectors
from egolink.predict.knowledge import Knowledge, neighbours

MAX_DIMENSIONS = 16
_MAX_EPOCHS = 30
_TRIPLES_IN_ALL_EPOCHS = 1_000_000
_BATCHES_IN_AN_EPOCH = 16


def neighbour_vectors(
    graphs: Mapping[str, Knowledge],
    subjects: Ids,
    members: str | None,
    training: Training,
    seed: int,
    *,
    checkpoints: Path | None,
    cluster: str | None,
) -> dict[str, Vectors]:
    """For each graph in which some neighbours occur, the leading principal components of their embeddings."""
    numbered = {name: Graph.from_ids(each.triples, each.terms) for name, each in graphs.items() if len(each.triples)}
    if not numbered:
        return {}
    training = _brief(training, max(len(graph.triples) for graph in numbered.values()))
    fits = [Fit(graph, training, seed) for graph in numbered.values()]
    vectors = {}
    for name, embedding in zip(numbered, train(fits, checkpoints=checkpoints, cluster=cluster), strict=True):
        knowledge = graphs[name]
        wanted = set(knowledge.terms.decode(np.unique(neighbours(knowledge.views(subjects), members)[:, 1])))
        kept = [at for at, term in enumerate(embedding.entities) if term in wanted]
        if len(kept) > 1:
            rows = embedding.vectors()[kept].astype(np.float64)
            axes, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
            components = (axes * lengths)[:, :MAX_DIMENSIONS]
            # A mean length of 1 gives a neighbour's embedding the same prior weight as its identity.
            components *= np.sqrt(len(kept)) / (np.linalg.norm(components) or 1)
            vectors[name] = Vectors([embedding.entities[at] for at in kept], components.astype(np.float32))
    return vectors


def _brief(training: Training, triples: int) -> Training:
    """These vectors only have to tell which neighbours are alike. Values that the project sets are kept."""
    defaults = {
        "epochs": min(_MAX_EPOCHS, max(1, _TRIPLES_IN_ALL_EPOCHS // triples)),
        "batch_size": min(8192, max(training.batch_size, triples // _BATCHES_IN_AN_EPOCH)),
    }
    return training.model_copy(update={key: defaults[key] for key in defaults.keys() - training.model_fields_set})

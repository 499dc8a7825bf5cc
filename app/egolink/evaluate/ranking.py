"""How well a model ranks held-out links: filtered MRR and Hits@k, over both ends of each link."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from egolink import progress
from egolink.embed.large.questions import Answers, both_ways
from egolink.embed.large.ranks import Scorer, filtered_ranks
from egolink.embed.large.settings import RankTraining
from egolink.embed.large.training import Trained, train
from egolink.embed.sampling import Integers
from egolink.evaluate.ranking_splits import Split, numbered
from egolink.graph.dictionary import Dictionary, Rows
from egolink.graph.terms import Term
from egolink.graph.triples import Graph

HITS_AT = (1, 3, 10)
_QUESTIONS_AT_ONCE = 256

Ranks = NDArray[np.float64]
"""A column for each link, with the rank of its tail above that of its head."""


class RelationResult(NamedTuple):
    relation: Term
    links: int
    mrr_tail: float
    mrr_head: float


@dataclass(frozen=True, eq=False)
class Assessment:
    trained: Trained
    metrics: dict[str, float | str]
    relations: list[RelationResult]
    """Those with most test links first."""


def assess(
    split: Split, terms: Dictionary, training: RankTraining, seed: int, *, checkpoints: Path | None = None
) -> Assessment:
    """Train, and only then look at the test links. One that has an unseen entity or relation counts as missed."""
    graph, valid, test = numbered(split, terms)
    trained = train(graph, valid, training, seed, checkpoints=checkpoints)
    with progress.task("Ranking the test links"):
        seen, by_frequency = (
            rank_links(scorer, graph, valid, test) for scorer in (trained.ranker.scores, partial(_frequencies, graph))
        )
    unseen = np.full((2, len(split.test) - len(test)), np.inf)
    ranks = np.concatenate([seen, unseen], axis=1)
    mrr = _mrr(ranks)
    margin = 1.96 * float((1 / ranks).mean(axis=0).std()) / len(split.test) ** 0.5
    metrics: dict[str, float | str] = {
        "mrr": mrr,
        "mrr_low": max(mrr - margin, 0),
        "mrr_high": min(mrr + margin, 1),
        **{f"hits_at_{k}": float((ranks <= k).mean()) for k in HITS_AT},
        "mrr_tail": _mrr(ranks[0]),
        "mrr_head": _mrr(ranks[1]),
        "mrr_seen": _mrr(seen),
        "mrr_frequency_baseline": _mrr(np.concatenate([by_frequency, unseen], axis=1)),
        "valid_mrr": trained.valid_mrr,
        "model": training.model,
        "epochs": len(trained.history),
        "best_epoch": trained.best_epoch,
        "entities": len(graph.entities),
        "relations": len(graph.relations),
        "train_links": len(split.train),
        "valid_links": len(split.valid),
        "test_links": len(split.test),
        "valid_links_unseen": len(split.valid) - len(valid),
        "test_links_unseen": unseen.shape[1],
        "test_links_with_linked_ends": split.test_links_with_linked_ends,
        "removed_from_train": split.repeated_in_training,
        "removed_from_valid": split.repeated_in_validation,
    }
    relations = [
        RelationResult(graph.relations[relation], int(count), *map(_mrr, seen[:, test[:, 1] == relation]))
        for relation, count in zip(*np.unique(test[:, 1], return_counts=True), strict=True)
    ]
    return Assessment(trained, metrics, sorted(relations, key=lambda result: -result.links))


def rank_links(scorer: Scorer, graph: Graph, valid: Rows, test: Rows) -> Ranks:
    """Rank `test`, where no link of the three sets counts as a rival."""
    relations = len(graph.relations)
    known = Answers(both_ways(np.concatenate([graph.triples, valid, test]), relations))
    return filtered_ranks(scorer, both_ways(test, relations), known).reshape(2, -1)


def _mrr(ranks: NDArray[np.float64]) -> float:
    return float((1 / ranks).mean())


def _frequencies(graph: Graph, questions: Integers) -> Iterator[tuple[Integers, Tensor]]:
    """Scores that ignore the question's entity: how often each answer has that relation in training."""
    links = both_ways(graph.triples, len(graph.relations))
    for relation in np.unique(questions[:, 1]):
        counts = torch.from_numpy(np.bincount(links[links[:, 1] == relation, 2], minlength=len(graph.entities)))
        asked = np.flatnonzero(questions[:, 1] == relation)
        for chunk in np.split(asked, range(_QUESTIONS_AT_ONCE, len(asked), _QUESTIONS_AT_ONCE)):
            yield chunk, counts.float().repeat(len(chunk), 1)

"""The batches of an epoch.

Links that ask the same question share one row of scores. That leaves the loss of 1-to-all training as it is, and on
dense graphs saves most of its work.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from egolink.embed.large.questions import Answers, both_ways, spread
from egolink.embed.large.settings import RankTraining
from egolink.embed.sampling import Integers
from egolink.graph.triples import Graph

# A question with more answers is asked several times an epoch, so that no one question swamps a batch.
_MOST_ANSWERS = 16
# oneDNN compiles a kernel for each shape of product, so batches should have few shapes.
_CANDIDATE_MULTIPLE = 64


@dataclass(frozen=True)
class Batch:
    """`heads` and `tails` are positions in `candidates`."""

    heads: Integers
    relations: Integers
    """Of each question."""
    questions: Integers
    tails: Integers
    """Of each link."""
    candidates: Integers | None = None
    """The entities that are scored and updated. None is all of them."""
    log_chances: NDArray[np.float32] | None = None
    """How likely each candidate was to be one. A rare one stands for many that are absent."""

    def uses(self, kind: str, rows: int) -> NDArray[np.float32]:
        """How often the links use each row of a table of this kind, "entity" or "relation"."""
        used = [self.heads[self.questions], self.tails] if kind == "entity" else [self.relations[self.questions]]
        return np.bincount(np.concatenate(used), minlength=rows).astype(np.float32)


class Batches:
    def __init__(self, graph: Graph, training: RankTraining) -> None:
        self._entities, self._negatives = len(graph.entities), training.negatives
        answers = Answers(both_ways(graph.triples, len(graph.relations)))
        self._links = answers.links
        self._question_of_link, place = spread(answers.counts)
        askings = -(-answers.counts // _MOST_ANSWERS)
        self._questions = np.repeat(answers.questions, askings, axis=0)
        self._asking_of_link = (askings.cumsum() - askings)[self._question_of_link]
        self._asking_of_link += place % askings[self._question_of_link]
        self.per_epoch = math.ceil(len(self._questions) / training.batch_size)
        mentions = np.bincount(np.concatenate([self._questions[:, 0], self._links[:, 2]]), minlength=self._entities)
        self._chance_unmentioned = (1 - 1 / self.per_epoch) ** mentions

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        count = len(self._questions)
        # Shuffles the answers within each question.
        tails = self._links[np.argsort(self._question_of_link + random.random(len(self._links)) / 2), 2]
        turns = random.permutation(count)
        heads, relations = self._questions[np.argsort(turns)].T
        order = np.argsort(turns[self._asking_of_link], kind="stable")
        turn_of_link, tails = turns[self._asking_of_link[order]], tails[order]
        for first, end in pairwise(np.linspace(0, count, self.per_epoch + 1).round().astype(int).tolist()):
            links = slice(*np.searchsorted(turn_of_link, [first, end]))
            batch = Batch(heads[first:end], relations[first:end], turn_of_link[links] - first, tails[links])
            yield batch if self._negatives >= self._entities else self._with_sample(batch, random)

    def _with_sample(self, batch: Batch, random: np.random.Generator) -> Batch:
        own, positions = np.unique(np.concatenate([batch.heads, batch.tails]), return_inverse=True)
        others = self._entities - len(own)
        drawn = min(others, self._negatives + -(len(own) + self._negatives) % _CANDIDATE_MULTIPLE)
        sample = np.sort(random.choice(others, drawn, replace=False))
        # The n-th of the other entities lies past as many of the batch's own as have at most n others before them.
        candidates = np.concatenate([own, sample + np.searchsorted(own - np.arange(len(own)), sample, "right")])
        chances = 1 - self._chance_unmentioned[candidates] * (others - drawn) / max(others, 1)
        heads, tails = np.split(positions, [len(batch.heads)])
        return Batch(heads, batch.relations, batch.questions, tails, candidates, np.log(chances).astype(np.float32))

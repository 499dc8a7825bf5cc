"""Train one model on one graph until its validation MRR stops improving."""

import hashlib
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from egolink import progress
from egolink.embed import training as trainer
from egolink.embed.checkpoints import Checkpoints
from egolink.embed.device import best_device
from egolink.embed.fit import Fit, State
from egolink.embed.large.batches import Batches
from egolink.embed.large.defaults import completed
from egolink.embed.large.learner import Learner, initial_state, part
from egolink.embed.large.questions import Answers, both_ways
from egolink.embed.large.ranker import Ranker
from egolink.embed.large.ranks import filtered_ranks
from egolink.embed.large.scoring import score_in_chunks
from egolink.embed.large.settings import RankTraining
from egolink.embed.models.catalogue import make_model
from egolink.embed.sampling import Integers
from egolink.embed.settings import RDF2VEC
from egolink.errors import EgolinkError
from egolink.graph.dictionary import Rows
from egolink.graph.rows import distinct
from egolink.graph.triples import Graph

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKPOINTS = 30
_MOST_VALIDATION_LINKS = 2000


@dataclass(frozen=True, eq=False)
class Trained:
    ranker: Ranker
    """As it was after the best epoch."""
    training: RankTraining
    history: list[float]
    """The validation MRR after each epoch, or 0 after one that was not validated."""

    @property
    def valid_mrr(self) -> float:
        return max(self.history)

    @property
    def best_epoch(self) -> int:
        return int(np.argmax(self.history)) + 1


def train(graph: Graph, valid: Rows, training: RankTraining, seed: int, *, checkpoints: Path | None = None) -> Trained:
    """`valid` are links between the graph's entities that it lacks. With `checkpoints`, a later call goes on."""
    if training.model == RDF2VEC:
        return _train_on_walks(graph, valid, training, seed, checkpoints)
    run = Run(graph, valid, training, seed, checkpoints)
    if run.history:
        logger.info("Resumed %s after epoch %d from %s.", training.model, len(run.history), checkpoints)
    if run.device.type == "cuda":
        logger.info("Training %s with CUDA.", training.model)
    else:
        logger.info("No CUDA GPU was found, so %s trains on the CPU.", training.model)
    steps = (training.epochs - len(run.history)) * run.batches.per_epoch
    with progress.task(f"Training {training.model}, unless it stops early", steps) as advance:
        while not run.finished:
            for _ in run.epoch():
                advance(1)
            run.validate()
    return run.result()


def _train_on_walks(graph: Graph, valid: Rows, training: RankTraining, seed: int, checkpoints: Path | None) -> Trained:
    """Walks follow reciprocal links too, so that heads can be asked for. word2vec is judged once, when it ends."""
    relations = len(graph.relations)
    two_way = Graph(graph.entities, graph.relations * 2, distinct(both_ways(graph.triples, relations).astype(np.int32)))
    fit = Fit(two_way, training, seed)
    (embedding,) = trainer.train([fit], checkpoints=checkpoints)
    ranker = Ranker.of(graph, training, embedding.weights)
    ranks = filtered_ranks(ranker.scores, *_validation(graph, valid, fit.random(0)))
    return Trained(ranker, training, [0.0] * (training.epochs - 1) + [float((1 / ranks).mean())])


def _validation(graph: Graph, valid: Rows, random: np.random.Generator) -> tuple[Integers, Answers]:
    """The links to rank, and the answers that are not their rivals."""
    relations, sample = len(graph.relations), random.permutation(valid)[:_MOST_VALIDATION_LINKS]
    return both_ways(sample, relations), Answers(both_ways(np.concatenate([graph.triples, valid]), relations))


class Run:
    """A fit in progress. It is never given the test links."""

    def __init__(
        self, graph: Graph, valid: Rows, training: RankTraining, seed: int, checkpoints: Path | None = None
    ) -> None:
        self._training = training = completed(training, graph)
        self._fit = fit = Fit(graph, training, seed)
        self._model = make_model(training.model, training.dimensions)
        self.device, self.batches = best_device(), Batches(graph, training)
        relations, random = len(graph.relations), fit.random(0)
        self._valid, self._known = _validation(graph, valid, random)

        # A checkpoint's name covers the graph and the settings, but not the validation links.
        self._saved = checkpoints and Checkpoints(checkpoints / hashlib.sha256(valid.tobytes()).hexdigest())
        self._saved_at = time.monotonic()
        saved = self._saved.load(fit).weights if self._saved else {}
        self.history: list[float] = saved["history"].tolist() if saved else []
        self._best = part(saved, "best")
        state = saved or initial_state(self._model, len(graph.entities), 2 * relations, random)
        self._learner = Learner(self._model, training, state, self.device)

    @property
    def finished(self) -> bool:
        epochs = len(self.history)
        stalled = epochs > 0 and epochs - 1 - int(np.argmax(self.history)) >= self._training.patience
        return stalled or epochs >= self._training.epochs

    def epoch(self) -> Iterator[None]:
        """Yields after each step."""
        for batch in self.batches.epoch(self._fit.random(len(self.history) + 1)):
            self._learner.step(batch)
            yield

    def validate(self) -> None:
        """End the epoch: measure it, keep it if it is the best, and save if that is due."""
        self._learner.end_epoch(len(self.history) + 1)
        weights = self._learner.average
        if not all(table.sum().isfinite() for table in weights.values()):
            model, rate = self._training.model, self._training.learning_rate
            raise EgolinkError(f"{model} diverged. Set a learning_rate lower than {rate}.")
        ranks = filtered_ranks(partial(score_in_chunks, self._model, weights), self._valid, self._known)
        mrr = float((1 / ranks).mean())
        if mrr > max(self.history, default=0):
            self._best = {name: table.to("cpu", copy=True).numpy() for name, table in weights.items()}
        self.history.append(mrr)
        if self._saved and (self.finished or time.monotonic() - self._saved_at >= SECONDS_BETWEEN_CHECKPOINTS):
            best = {f"best/{name}": array for name, array in self._best.items()}
            everything = self._learner.state() | best | {"history": np.array(self.history)}
            self._saved.save(State(self._fit, len(self.history), everything))
            self._saved_at = time.monotonic()

    def result(self) -> Trained:
        return Trained(Ranker.of(self._fit.graph, self._training, self._best), self._training, [*self.history])

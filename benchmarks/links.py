"""Time to a test MRR, beside other trainers: `python -m benchmarks.links CODEX_S [--large CODEX_M] [--cap 90]`.

Each folder holds train.tsv.gz, valid.tsv.gz and test.tsv.gz. Everything runs on the CPU, with the same threads. The
clock covers set-up and training, and stops for imports and for evaluation, which is the same code for all. After each
epoch, a trainer is credited with the test MRR of its best epoch on validation so far. A peer that is not installed
is left out: `pip install torchkge dicee` in an environment of their own.
"""

import argparse
import importlib
import importlib.util
import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.links_peers import PEERS, Peer
from egolink.embed.large.questions import Answers, both_ways
from egolink.embed.large.ranks import Scorer, filtered_ranks
from egolink.embed.large.settings import RankTraining
from egolink.embed.large.training import Run
from egolink.embed.sampling import Integers
from egolink.evaluate.ranking import rank_links
from egolink.evaluate.ranking_splits import Split, numbered
from egolink.graph.dictionary import Dictionary, Rows
from egolink.graph.triples import Graph

Clock = Callable[[], float]
Data = tuple[Graph, Rows, Rows]


def load(folder: Path) -> Data:
    terms = Dictionary()
    cells = (np.loadtxt(folder / f"{name}.tsv.gz", object, delimiter="\t") for name in ("train", "valid", "test"))
    train, valid, test = (terms.encode_rows(rows.tolist(), 3) for rows in cells)
    return numbered(Split.of(train, valid, test, terms, share=0.1, seed=0), terms)


class Finished(Exception):
    """The target is reached, or the time is up."""


@dataclass
class Race:
    data: Data
    target: float
    cap: float
    clock: Clock
    seconds: float = 0
    epochs: int = 0
    valid_mrr: float = 0
    test_mrr: float = 0

    def run(self, train: Callable[["Race"], None]) -> None:
        self._started = self.clock()
        with suppress(Finished):
            train(self)

    def pause(self) -> None:
        self.seconds += self.clock() - self._started
        self.epochs += 1

    def judge(self, scorer: Scorer) -> None:
        graph, valid, test = self.data
        relations = len(graph.relations)
        known = Answers(both_ways(np.concatenate([graph.triples, valid]), relations))
        mrr = (1 / filtered_ranks(scorer, both_ways(valid, relations), known)).mean()
        if mrr > self.valid_mrr:
            self.valid_mrr, self.test_mrr = mrr, (1 / rank_links(scorer, graph, valid, test)).mean()
        if self.test_mrr >= self.target or self.seconds >= self.cap:
            raise Finished
        self._started = self.clock()


def by_egolink(seed: int, race: Race) -> None:
    """Its own validation stays on the clock, which no peer pays for."""
    run = Run(*race.data[:2], RankTraining(), seed)
    while not run.finished:
        list(run.epoch())
        run.validate()
        race.pause()
        race.judge(run.result().ranker.scores)


def by_peer(peer: Peer, race: Race) -> None:
    def after_epoch(score: Callable[[Tensor], Tensor]) -> None:
        @torch.no_grad()
        def scorer(questions: Integers) -> Iterator[tuple[Integers, Tensor]]:
            for chunk in np.array_split(np.arange(len(questions)), 1 + len(questions) // 512):
                yield chunk, score(torch.from_numpy(questions[chunk, :2]))

        race.pause()
        race.judge(scorer)

    peer.train(race.data[0], after_epoch)


def compare(data: Data, target: float, cap: float, seed: int, clock: Clock) -> None:
    trainers = {"egolink": partial(by_egolink, seed)}
    for name, peer in PEERS.items():
        if importlib.util.find_spec(peer.imports.partition(".")[0]):
            importlib.import_module(peer.imports)
            trainers[name] = partial(by_peer, peer)
    print(f"| Trainer | Seconds to test MRR {target} | Epochs | Seconds an epoch | Validation MRR | Test MRR |")
    print("|---|---|---|---|---|---|")
    for name, train in trainers.items():
        torch.manual_seed(seed)
        (race := Race(data, target, cap, clock)).run(train)
        result = f"{race.seconds:.1f}" if race.test_mrr >= target else f"not in {race.seconds:.0f}"
        figures = f"{race.seconds / race.epochs:.2f} | {race.valid_mrr:.3f} | {race.test_mrr:.3f}"
        print(f"| {name} | {result} | {race.epochs} | {figures} |", flush=True)


def measure_large(folder: Path, epochs: int, seed: int, clock: Clock) -> None:
    graph, valid, test = load(folder)
    run, training, validating = Run(graph, valid, RankTraining(epochs=epochs), seed), 0.0, 0.0
    while not run.finished:
        started = clock()
        list(run.epoch())
        trained = clock()
        run.validate()
        training, validating = training + trained - started, validating + clock() - trained
    mrr, done = (1 / rank_links(run.result().ranker.scores, graph, valid, test)).mean(), len(run.history)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print("| Graph | Entities | Links | Epochs | Seconds an epoch | Seconds to validate | Peak MB | Test MRR |")
    print("|---|---|---|---|---|---|---|---|")
    sizes = f"{len(graph.entities):,} | {len(graph.triples):,} | {done}"
    print(
        f"| {folder.name} | {sizes} | {training / done:.1f} | {validating / done:.1f} | {megabytes:.0f} | {mrr:.3f} |\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path, help="the graph to race on")
    parser.add_argument("--target", type=float, default=0.45)
    parser.add_argument("--cap", type=float, default=90, help="the seconds that each trainer has")
    parser.add_argument("--large", type=Path, help="a graph on which to measure egolink's epochs and memory")
    parser.add_argument("--large-epochs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu-time", action="store_true", help="instead of elapsed time, for a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if arguments.large:
        # A process of its own, so that its peak memory is not a peer's.
        settings = arguments.large, arguments.large_epochs, arguments.seed, clock
        process = multiprocessing.get_context("spawn").Process(target=measure_large, args=settings)
        process.start()
        process.join()
    compare(load(arguments.small), arguments.target, arguments.cap, arguments.seed, clock)


if __name__ == "__main__":
    main()

"""egolink's trainer beside PyKEEN's: `python -m benchmarks.training --data G1.ttl [--epochs 20] [--fits 10]`.

Both train on the project's graph with its deductions, with PyKEEN's default dimensions, batches of 256 and filtered
negatives, and on the GPU if there is one. egolink's time includes its set-up. PyKEEN's does not: it is the median of a
few epochs after the first. With `--cores`, each uses them in its own way: PyKEEN as threads, and egolink as processes.
That flatters egolink, since several copies of PyKEEN could be run by hand, so one core is the like-for-like figure.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import torch
from pykeen.training.callbacks import TrainingCallback

from egolink.embed.device import best_device
from egolink.embed.pykeen_bridge import run_loop
from egolink.embed.settings import PAPER_MODELS, SAMPLERS, Training
from egolink.embed.training import Fit, train
from egolink.graph.triples import Graph
from egolink.pipeline.job import Job
from egolink.project.model import Project
from egolink.project.options import Options

Clock = Callable[[], float]


class EpochEnds(TrainingCallback):
    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.clock = clock
        self.times: list[float] = []

    def post_epoch(self, epoch: int, epoch_loss: float, **kwargs: object) -> None:
        self.times.append(self.clock())


def pykeen_epoch(graph: Graph, model: str, epochs: int, clock: Clock, *, collect_garbage: bool) -> float:
    seconds: list[float] = []
    for sampler in SAMPLERS:
        ends = EpochEnds(clock)
        with nullcontext() if collect_garbage else patch("gc.collect"):
            run_loop(Fit(graph, Training(model=model, sampler=sampler, epochs=epochs + 1), 0), best_device(), [ends])
        seconds.extend(np.diff(ends.times))
    return statistics.median(seconds)


def egolink_epoch(graph: Graph, model: str, epochs: int, clock: Clock, *, count: int, cores: int) -> float:
    fits = [Fit(graph, Training(model=model, sampler=SAMPLERS[seed % 2], epochs=epochs), seed) for seed in range(count)]
    start = clock()
    train(fits, processes=cores)
    return (clock() - start) / (count * epochs)


def row(name: str, ours: float, stock: float, without_gc: float) -> str:
    cells = [f"{1000 * seconds:.1f}" for seconds in (ours, stock, without_gc)]
    return f"| {name} | {' | '.join(cells)} | {stock / ours:.1f}× | {without_gc / ours:.1f}× |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", default="p4lucat")
    parser.add_argument("--data", required=True)
    parser.add_argument("--epochs", type=int, default=20, help="of each of egolink's fits")
    parser.add_argument("--fits", type=int, default=10, help="for each model; the study has 30")
    parser.add_argument("--pykeen-epochs", type=int, default=5, help="for each model and sampler")
    timing = parser.add_mutually_exclusive_group()
    timing.add_argument("--cores", type=int, default=1)
    timing.add_argument("--cpu-time", action="store_true", help="instead of elapsed time, for a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    torch.set_num_threads(arguments.cores)

    job = Job.open(Project.load(arguments.project), Options(data=(arguments.data,)))
    graph = Graph.from_ids(job.enriched_triples, job.deduction.terms)
    print(f"{len(graph.triples):,} triples, {len(graph.entities):,} entities, {len(graph.relations)} relations.")
    print(f"Milliseconds per fit and epoch, on device {best_device()}, cores: {arguments.cores}.\n")
    print("| Model | egolink | PyKEEN | PyKEEN without gc.collect | Speed-up | Speed-up without gc.collect |")
    print("|---|--:|--:|--:|--:|--:|")
    times = {}
    for model in PAPER_MODELS:
        times[model] = [
            egolink_epoch(graph, model, arguments.epochs, clock, count=arguments.fits, cores=arguments.cores),
            *(pykeen_epoch(graph, model, arguments.pykeen_epochs, clock, collect_garbage=on) for on in (True, False)),
        ]
        print(row(model, *times[model]), flush=True)
    totals = np.sum(list(times.values()), axis=0)
    print(row(f"All {len(times)}", *totals))
    alone = egolink_epoch(graph, "TransH", arguments.epochs, clock, count=1, cores=1)
    print(row("One TransH fit", alone, *times["TransH"][1:]))
    minutes = totals[0] * arguments.fits * arguments.epochs / 60
    print(f"\negolink's {len(times) * arguments.fits} fits of {arguments.epochs} epochs took {minutes:.1f} minutes.")


if __name__ == "__main__":
    main()

"""Train many embeddings at once. A fit's result depends on its graph, settings and seed alone."""

import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import cpu_count

from egolink import progress
from egolink.embed.checkpoints import Checkpoints
from egolink.embed.device import best_device
from egolink.embed.embedding import Embedding
from egolink.embed.fit import Fit as Fit
from egolink.embed.fit import State
from egolink.embed.legs import WORK_PER_LEG, leg_length, plan_stacks, work_per_step
from egolink.embed.workers import Workers, process_pool, ray_cluster, this_process
from egolink.errors import EgolinkError, InputError

logger = logging.getLogger(__name__)


def train(
    fits: Sequence[Fit], *, checkpoints: Path | None = None, cluster: str | None = None, processes: int | None = None
) -> list[Embedding]:
    """An embedding for each fit, in their order. See `train_each`."""
    embeddings = dict(train_each(fits, checkpoints=checkpoints, cluster=cluster, processes=processes))
    return [embeddings[number] for number in range(len(fits))]


def train_each(
    fits: Sequence[Fit], *, checkpoints: Path | None = None, cluster: str | None = None, processes: int | None = None
) -> Generator[tuple[int, Embedding], None, None]:
    """Yield each fit's position in `fits` and its embedding, as it finishes. Only fits in progress are held.

    With a `checkpoints` folder, a later call goes on where this one stopped. `cluster` is the HOST:PORT of a Ray head
    node. Without one, training uses the GPU, or else up to `processes` local processes: by default, one a core.
    """
    for fit in fits:
        _check(fit)
    saved = Checkpoints(checkpoints) if checkpoints else None
    unfinished = {}
    for number, fit in enumerate(fits):
        state = saved.load(fit) if saved else State(fit)
        if state.steps_left:
            unfinished[number] = state
        else:
            yield number, state.embedding()
    if begun := len(fits) - sum(not state.step for state in unfinished.values()):
        logger.info("Resumed %d of %d fits from %s.", begun, len(fits), checkpoints)
    if not unfinished:
        return

    work = _work_left(unfinished.values())
    with (
        ray_cluster(cluster) if cluster else _local_workers(len(unfinished), work, processes) as workers,
        progress.task("Training", work) as advance,
    ):
        if workers.gpu:
            logger.info("Training with CUDA.")
        else:
            logger.info("No CUDA GPU was found, so training uses the CPU.")
        for states, work_done in _run(unfinished, workers):
            for state in states.values():
                _check_finite(state)
                if saved:
                    saved.save(state)
            advance(work_done)
            yield from ((number, state.embedding()) for number, state in states.items() if not state.steps_left)


def _work_left(states: Iterable[State]) -> int:
    return sum(state.steps_left * work_per_step(state.fit) for state in states)


def _local_workers(fits: int, work: int, processes: int | None) -> AbstractContextManager[Workers]:
    # Starting a process takes about as long as a leg, as it must import torch.
    count = min(fits, processes or min(cpu_count(), work // WORK_PER_LEG))
    return process_pool(count) if count > 1 and best_device().type == "cpu" else this_process()


def _run(states: dict[int, State], workers: Workers) -> Iterator[tuple[dict[int, State], int]]:
    """After each leg, yield the new states by fit number, and the work done. Finished fits leave `states`."""
    waiting = deque(
        plan_stacks({number: state.fit for number, state in states.items()}, workers.count, gpu=workers.gpu)
    )
    running: dict[Future[list[State]], list[int]] = {}
    # Stacks take turns, with some queued, so that no worker waits for this process or for the last long stack.
    most_running = 2 * workers.count - 1
    while waiting or running:
        while waiting and len(running) < most_running:
            stack = waiting.popleft()
            members = [states[number] for number in stack]
            running[workers.submit(members, leg_length(members))] = stack
        for leg in wait(running, return_when=FIRST_COMPLETED).done:
            before = {number: states.pop(number) for number in running.pop(leg)}
            # A worker sends back a copy of each graph, where the caller's may be shared between fits.
            after = {n: replace(state, fit=before[n].fit) for n, state in zip(before, leg.result(), strict=True)}
            if going_on := {number: state for number, state in after.items() if state.steps_left}:
                states.update(going_on)
                waiting.appendleft(list(going_on))
            yield after, _work_left(before.values()) - _work_left(after.values())


def _check(fit: Fit) -> None:
    triples, entities = len(fit.graph.triples), len(fit.graph.entities)
    if not triples or entities < 2:
        raise InputError(
            f"The training graph has {triples} triples and {entities} entities, and an embedding needs at least "
            "one triple and two entities. Check the data, and the query that selects the graph."
        )


def _check_finite(state: State) -> None:
    if not all(np.isfinite(array).all() for array in state.weights.values()):
        training = state.fit.training
        raise EgolinkError(f"{training.model} diverged. Set a learning_rate lower than {training.learning_rate}.")

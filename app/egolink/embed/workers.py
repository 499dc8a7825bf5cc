"""The places where legs run: this process, a pool of processes, or a Ray cluster."""

import logging
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from egolink.embed.device import best_device
from egolink.embed.fit import State
from egolink.embed.legs import run_leg
from egolink.errors import EgolinkError, InputError
from egolink.processes import worker_processes

_CONNECT_SECONDS = 10
_TRIES_AFTER_A_LOST_NODE = 5


@dataclass(frozen=True)
class Workers:
    count: int
    gpu: bool
    submit: Callable[[Sequence[State], int], Future[list[State]]]
    """Start `run_leg` with these arguments."""


@contextmanager
def this_process() -> Iterator[Workers]:
    def run_now(states: Sequence[State], steps: int) -> Future[list[State]]:
        future: Future[list[State]] = Future()
        future.set_result(run_leg(states, steps))
        return future

    yield Workers(1, best_device().type == "cuda", run_now)


@contextmanager
def process_pool(count: int) -> Iterator[Workers]:
    with worker_processes(count) as pool:
        yield Workers(count, False, lambda states, steps: pool.submit(run_leg, states, steps))


@contextmanager
def ray_cluster(address: str) -> Iterator[Workers]:
    _check_listening(address)
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise EgolinkError(
            f"Cannot join the Ray cluster at {address}: {error} Run egolink on one of its nodes."
        ) from error
    try:
        resources = ray.cluster_resources()
        gpus, cores = int(resources.get("GPU", 0)), int(resources.get("CPU", 0))
        if not cores:
            raise EgolinkError(f"The Ray cluster at {address} has no CPUs. Add a node with `ray start --address`.")
        remote_leg = ray.remote(num_gpus=min(gpus, 1), max_retries=_TRIES_AFTER_A_LOST_NODE)(run_leg)
        yield Workers(gpus or cores, gpus > 0, lambda states, steps: remote_leg.remote(states, steps).future())
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), EgolinkError):
            raise cause from error
        raise EgolinkError(
            f"Training on the Ray cluster at {address} failed: {error}\n"
            "Check that every node has this version of egolink, and run the command again to resume."
        ) from error
    finally:
        ray.shutdown()


def _check_listening(address: str) -> None:
    """Ray itself would go on trying a wrong address for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.netloc != address or not parts.hostname or not parts.port:
            raise ValueError("not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError as error:
        raise InputError(f"Cluster {address!r}: give the address of Ray's head node as HOST:PORT.") from error
    except OSError as error:
        raise EgolinkError(
            f"No Ray cluster answers at {address} ({error.strerror or error}). Start one with `ray start --head`."
        ) from error

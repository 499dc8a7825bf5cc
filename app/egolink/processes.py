"""Local worker processes, each on one core, that end with the command that started them."""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from joblib.externals.loky import ProcessPoolExecutor

from egolink.errors import EgolinkError

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def worker_processes(count: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky does not run the caller's main script again in each worker.
    pool = ProcessPoolExecutor(count, initializer=_exit_with, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield pool
    except BrokenExecutor as error:
        raise EgolinkError(
            "A training process was killed, perhaps for lack of memory. Run the command again to resume."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _exit_with(parent: int) -> None:
    """A worker whose parent is killed would otherwise wait for its next task for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

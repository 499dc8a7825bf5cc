"""Where torch computes, and with which settings."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def tuned_for_small_tensors() -> Iterator[None]:
    """One thread, so that results do not depend on the number of cores; processes use the others better anyway."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    # Adam's moments for unused rows decay into denormal numbers, on which many processors crawl.
    torch.set_flush_denormal(True)
    # Once it has freed a block this large, glibc stops handing each step's tensors back to the kernel.
    np.empty(31 << 20, np.uint8)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)

"""Progress bars and notices on standard error. Silent until `show` is called, as a library should be."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

Advance = Callable[[float], None]

_console = Console(stderr=True, quiet=True, markup=False, highlight=False, emoji=False)
_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TimeElapsedColumn(),
    TimeRemainingColumn(),
    console=_console,
    transient=True,
)
_SECONDS_BETWEEN_LOG_LINES = 30


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        _console.print(
            ("warning: " if warning else "") + record.getMessage(), style="yellow" if warning else None, soft_wrap=True
        )


def show() -> None:
    """Turn on the bars, and print what the `egolink` logger is told."""
    _console.quiet = False
    logger = logging.getLogger("egolink")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """Show a bar with the time left while the block runs; yields the function that advances it."""
    task_id = _bars.add_task(description, total=total)
    state = _bars.tasks[-1]
    logged_at = 0.0

    def advance(amount: float) -> None:
        nonlocal logged_at
        _bars.advance(task_id, amount)
        elapsed = state.elapsed or 0.0
        # A container's log cannot draw a bar.
        if not _console.is_terminal and state.completed and total and elapsed > logged_at + _SECONDS_BETWEEN_LOG_LINES:
            logged_at = elapsed
            left = elapsed * (total / state.completed - 1)
            _console.print(f"{description}: {state.percentage:.0f}%, about {left:.0f} s left")

    if _console.is_terminal and not _console.quiet:
        _bars.start()
    try:
        yield advance
    finally:
        _bars.remove_task(task_id)
        if not _bars.tasks:
            _bars.live.stop()

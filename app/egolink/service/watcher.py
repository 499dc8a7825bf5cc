"""Keeping the snapshot as new as the output folder."""

import gc
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from egolink.errors import EgolinkError
from egolink.pipeline.record import recorded_source
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.service.runs import last_record, stamp_of
from egolink.service.snapshot import Snapshot

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 1
_LOOKS_BETWEEN_RETRIES = 60
_NO_SOURCE: dict[str, Any] = {"data": (), "endpoint": None, "graph": ()}


class Watcher:
    """A request reads `snapshot` once, and so sees one run from start to end."""

    def __init__(self, project: Project, options: Options) -> None:
        self._folder, self._options = project.folder, options
        self._stamp = stamp_of(options.out)
        given = {name: getattr(options, name) for name in _NO_SOURCE}
        self._follows_source = given == _source_of_run(options.out)
        self._looks_until_retry = 0
        self.snapshot = _load(project, options)

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(_SECONDS_BETWEEN_LOOKS):
                self.look()

        threading.Thread(target=watch, name="watcher", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def look(self) -> None:
        """Load the project, the source and the run again if there is a new run. Until then the old ones answer."""
        self._looks_until_retry -= 1
        try:
            stamp = stamp_of(self._options.out)
            if stamp == self._stamp and self._looks_until_retry:
                return
            self._stamp, self._looks_until_retry = stamp, 0
            snapshot = _load(Project.load(self._folder), self._current_options())
            # After a change during the load, the source and the model could be of two runs. The next look loads again.
            if stamp_of(self._options.out) == stamp:
                self.snapshot = snapshot
                logger.info("Loaded the new run in %s.", self._options.out)
        except Exception as error:  # The watcher must outlive whatever a folder or an endpoint does.
            self._fail(error)

    def _current_options(self) -> Options:
        if not (self._follows_source and last_record(self._options.out)):
            return self._options
        return self._options.model_copy(update=_source_of_run(self._options.out) | {"update_endpoint": None})

    def _fail(self, error: Exception) -> None:
        if self._looks_until_retry <= 0:
            self._looks_until_retry = _LOOKS_BETWEEN_RETRIES
            cause = error if isinstance(error, EgolinkError | OSError) else repr(error)
            logger.warning("The new run could not be loaded, so the earlier one still answers. %s", cause)
        self.snapshot = replace(self.snapshot, basis=self.snapshot.basis.model_copy(update={"outdated": True}))


def _load(project: Project, options: Options) -> Snapshot:
    snapshot = Snapshot.load(project, options)
    # Otherwise each full collection walks the catalogue's millions of terms, in the middle of someone's check.
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    return snapshot


def _source_of_run(out: Path) -> dict[str, Any]:
    record = last_record(out)
    recorded = recorded_source(record) if record else {}
    return _NO_SOURCE | {name: tuple(value) if isinstance(value, list) else value for name, value in recorded.items()}

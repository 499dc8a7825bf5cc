"""One writer per project, on whichever machine it runs.

SPARQL has no compare-and-swap, so a writer first adds its claim and then looks for others: of two rivals, at least
one sees the other. A claim counts heartbeats. One that stands still for its lease belongs to a dead run, which can
be told without comparing the clocks of two machines.
"""

import logging
import math
import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from egolink.errors import EgolinkError
from egolink.graph.terms import Term, iri, literal, text_of
from egolink.store.base import Store
from egolink.store.graphs import require_writable
from egolink.store.layout import VOCABULARY, lock_graph

log = logging.getLogger(__name__)

LEASE_SECONDS = 20.0
_BEATS_PER_LEASE = 20
_ATTEMPTS = 4
_HOLDER, _LEASE, _BEAT = (iri(VOCABULARY + name) for name in ("holder", "leaseSeconds", "heartbeat"))


class _Claim(NamedTuple):
    holder: str
    lease: float
    beat: str | None


class Lock:
    def __init__(self, store: Store, project: str, lease: float = LEASE_SECONDS) -> None:
        self.store, self.project, self._lease = store, project, lease
        self._graph = lock_graph(project)
        self._claim = iri(f"{self._graph}:{uuid.uuid4().hex}")

    @property
    def held_pattern(self) -> str:
        """A graph pattern that matches only while this writer holds the lock."""
        return f"GRAPH <{self._graph}> {{ {self._claim} {_HOLDER} ?holder }}"

    def rival(self) -> Term | None:
        """Another writer's claim. The answer is always one row, so claims that come and go cannot tear the read."""
        others = f"?claim ?p ?o FILTER (?claim != {self._claim})"
        ((first,),) = self.store.select(f"SELECT (MIN(STR(?claim)) AS ?first) WHERE {{ {others} }}", [self._graph]).rows
        return iri(text_of(first)) if first else None

    def _read(self, claim: Term) -> _Claim | None:
        rows = self.store.select(f"SELECT ?p ?o WHERE {{ {claim} ?p ?o }}", [self._graph]).rows
        values = {name: text_of(value) for name, value in rows if value}
        if not values:
            return None
        return _Claim(values.get(_HOLDER, "unknown"), float(values.get(_LEASE, self._lease)), values.get(_BEAT))

    def _is_claimed(self) -> bool:
        return bool(self.store.select(f"SELECT ?o WHERE {{ {self._claim} {_HOLDER} ?o }}", [self._graph]).rows)

    def check(self) -> None:
        if not self._is_claimed():
            raise EgolinkError(
                f'This run stalled for so long that another took over project "{self.project}". Run it again.'
            )

    def acquire(self) -> None:
        holder = f"process {os.getpid()} on {socket.gethostname()}"
        values = {_HOLDER: holder, _LEASE: str(self._lease), _BEAT: "0"}
        for _ in range(_ATTEMPTS):
            if rival := self.rival():
                self._outwait(rival)
            self.store.insert(self._graph, [(self._claim, name, literal(value)) for name, value in values.items()])
            if not self._is_claimed():
                raise EgolinkError(
                    f"What was written to <{self._graph}> cannot be read back. "
                    "Check that both URLs lead to the same store, and that the reading account may read this graph."
                )
            if not self.rival():
                return
            self.release()
            time.sleep(random.uniform(0, self._lease / _BEATS_PER_LEASE))
        raise self._refusal("several runs at once")

    def beat_until(self, released: threading.Event) -> None:
        count = 0
        while not released.wait(self._lease / _BEATS_PER_LEASE):
            count += 1
            # It replaces a beat and never adds one, so a claim that was taken away stays away.
            old = f"{self._claim} {_BEAT} ?old"
            with suppress(EgolinkError):
                self.store.update(
                    f'WITH <{self._graph}> DELETE {{ {old} }} INSERT {{ {self._claim} {_BEAT} "{count}" }} '
                    f'WHERE {{ {old} FILTER (STR(?old) != "{count}") }}'
                )

    def release(self) -> None:
        self._remove(self._claim)

    def _remove(self, claim: Term) -> None:
        self.store.update(f"WITH <{self._graph}> DELETE {{ {claim} ?p ?o }} WHERE {{ {claim} ?p ?o }}")

    def _outwait(self, rival: Term) -> None:
        """Remove the claim if its run is dead, and give way if it is alive."""
        if not (claim := self._read(rival)):
            return
        log.info("Waiting up to %.0f s to see whether another run (%s) is still alive.", claim.lease, claim.holder)
        pause = min(claim.lease, self._lease) / _BEATS_PER_LEASE
        # Looks are counted, not seconds: a stalled server holds up the heartbeat and the looks alike.
        for _ in range(math.ceil(claim.lease / pause)):
            time.sleep(pause)
            if not (now := self._read(rival)):
                return
            if now != claim:
                raise self._refusal(claim.holder)
        log.info("That run is dead; taking over.")
        self._remove(rival)

    def _refusal(self, holder: str) -> EgolinkError:
        return EgolinkError(
            f'Another run is writing project "{self.project}" ({holder}). Run this one again when it has finished.'
        )


_held: ContextVar[tuple[Lock, ...]] = ContextVar("held locks", default=())


def _already_held(store: Store, project: str) -> Lock | None:
    return next((lock for lock in _held.get() if lock.store is store and lock.project == project), None)


def claimed_by_another(store: Store, project: str) -> bool:
    return _already_held(store, project) is None and bool(Lock(store, project).rival())


@contextmanager
def writer_lock(store: Store, project: str, *, lease: float = LEASE_SECONDS) -> Iterator[Lock]:
    """Be the project's only writer, or raise. It may be nested, and leaves nothing in the store."""
    if lock := _already_held(store, project):
        yield lock
        return
    require_writable(store)
    lock = Lock(store, project, lease)
    released = threading.Event()
    heart = threading.Thread(target=lock.beat_until, args=(released,), daemon=True)
    token = _held.set((*_held.get(), lock))
    try:
        lock.acquire()
        heart.start()
        yield lock
    finally:
        _held.reset(token)
        released.set()
        if heart.is_alive():
            heart.join()
        # If the store is out of reach, the lease frees the lock, and the first failure is the one to report.
        with suppress(EgolinkError):
            lock.release()

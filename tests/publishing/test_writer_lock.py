import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from egolink.errors import EgolinkError
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import clear
from egolink.store.layout import lock_graph
from egolink.store.lock import Lock, writer_lock
from egolink.store.publishing import Publisher
from tests.support.publications import PROJECT, PROVENANCE, SHORT_LEASE, Watched, edition, snapshot


def publisher(store):
    return Publisher(store, PROJECT, "deductions")


def test_a_second_run_is_refused_even_with_equal_content(server):
    first, second = (EndpointStore(server.connection()) for _ in range(2))
    publisher(first).publish(edition("x"), PROVENANCE)
    before = snapshot(first)
    with writer_lock(first, PROJECT, lease=4):
        for name in "xy":
            with pytest.raises(EgolinkError, match=r"Another run is writing .*process \d+ on"):
                publisher(second).publish(edition(name), PROVENANCE)
    assert snapshot(first) == before


def test_runs_that_start_together_never_hold_the_lock_together(server):
    start, inside, seen = threading.Barrier(4), [], []

    def contend(number):
        store = EndpointStore(server.connection())
        start.wait()
        try:
            with writer_lock(store, PROJECT, lease=4):
                inside.append(number)
                threading.Event().wait(0.3)
                seen.append(list(inside))
                inside.remove(number)
        except EgolinkError as error:
            assert "Another run" in str(error)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(contend, range(4)))
    assert {len(holders) for holders in seen} == {1}


def test_the_lock_of_a_dead_run_is_taken_over(store):
    Lock(store, PROJECT, SHORT_LEASE).acquire()
    assert publisher(store).publish(edition("x"), PROVENANCE).changed
    assert not snapshot(store)[lock_graph(PROJECT)]


@pytest.mark.parametrize("moment", [":deductions:b>", "publication:current"])
def test_a_run_that_lost_the_lock_cannot_move_the_pointer(store, moment):
    first = publisher(store).publish(edition("x"), PROVENANCE).publication
    watched = Watched(store, lambda operation: moment in operation and clear(store, lock_graph(PROJECT)))
    with pytest.raises(EgolinkError, match="another took over"):
        publisher(watched).publish(edition("y"), PROVENANCE)
    assert publisher(store).current() == first


def test_the_lock_is_released_after_a_failure(store):
    with pytest.raises(KeyboardInterrupt), writer_lock(store, PROJECT), writer_lock(store, PROJECT):
        raise KeyboardInterrupt
    assert not any(snapshot(store).values())

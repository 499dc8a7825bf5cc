"""EGOLINK_TEST_KILLS sets how often the client and the server, in turn, are killed on each store."""

import os
import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import read_graph
from egolink.store.lock import writer_lock
from egolink.store.publishing import Publisher
from tests.support.publications import (
    PROJECT,
    PROVENANCE,
    ROOT,
    SOURCE,
    edition,
    publishing_command,
    read_as_documented,
    snapshot,
)

KILLS = int(os.environ.get("EGOLINK_TEST_KILLS", "2"))
TREATMENTS = 1200


def publish(server, name):
    store = EndpointStore(server.connection())
    with writer_lock(store, PROJECT, lease=4):
        return Publisher(store, PROJECT, "deductions").publish(edition(name, TREATMENTS), PROVENANCE)


def edition_on_show(server):
    """The name of the edition that a reader gets, which must be whole."""
    sizes = Counter(row["object"].removeprefix("urn:test:") for row in read_as_documented(server.connection()))
    assert list(sizes.values()) == [TREATMENTS]
    return next(iter(sizes))


def start_publishing(server, name):
    command = publishing_command(server.connection(), name, TREATMENTS)
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def test_a_kill_leaves_one_whole_publication_and_the_whole_source(server):
    source = edition("source", 2000)
    EndpointStore(server.connection()).insert(SOURCE, source)
    publish(server, "first")
    with start_publishing(server, "counted") as client:
        writes = len(client.stdout.readlines())
    shown, chance = edition_on_show(server), random.Random(0)
    assert shown == "counted"

    for kill in range(KILLS):
        name = f"edition{kill}"
        with start_publishing(server, name) as client:
            # The kills are spread evenly over the writes, and fall while the request is under way.
            for _ in range(1 + (2 * kill + 1) * writes // (2 * KILLS)):
                assert client.stdout.readline()
            time.sleep(chance.uniform(0, 0.01))
            if kill % 2:
                server.kill()
            client.kill()
        if kill % 2:
            server.start()
        previous, shown = shown, edition_on_show(server)
        assert shown in (previous, name)
        assert set(read_graph(EndpointStore(server.connection()), SOURCE)) == set(source)

        publish(server, name)
        shown = edition_on_show(server)
        assert shown == name
        assert sum(map(bool, snapshot(EndpointStore(server.connection())).values())) == 2


def test_a_reader_sees_only_whole_publications_while_they_change(server):
    publish(server, "a")
    seen = {edition_on_show(server)}
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [publish(server, name) for name in "bab"])
        while not writing.done():
            seen.add(edition_on_show(server))
        assert all(outcome.changed for outcome in writing.result())
    assert seen | {edition_on_show(server)} == {"a", "b"}

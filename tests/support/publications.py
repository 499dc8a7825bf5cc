"""Publications to test with, and the reader that docs/publishing.md documents.

Run as a module, it publishes one edition and prints a line before each write, so that a test can kill it there.
"""

import json
import re
import sys
from pathlib import Path

from SPARQLWrapper import DIGEST, SPARQLWrapper

from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import read_graph
from egolink.store.layout import project_graphs
from egolink.store.lock import writer_lock
from egolink.store.provenance import Provenance
from egolink.store.publishing import Publisher
from egolink.store.settings import Connection

ROOT = Path(__file__).parents[2]
PROJECT = "treatments"
SOURCE = "urn:test:source"
SHORT_LEASE = 0.6
PROVENANCE = Provenance("run-1", {"paper.dl": "ab" * 32}, {"part_of": 1000})


def edition(name, treatments=5):
    """Deductions in the vocabulary of Listing 6. No two editions share a row."""
    ddi = f"<urn:test:ddi:{name}>"
    roles = ("precipitant", "effect", "impact", "object")
    return [(ddi, f"<urn:egolink:deduced:{role}>", f"<urn:test:{name}>") for role in roles] + [
        (f"<urn:test:t{number}>", "<urn:egolink:deduced:interaction>", ddi) for number in range(treatments)
    ]


def snapshot(store):
    return {graph: set(read_graph(store, graph)) for graph in project_graphs(PROJECT)}


def documented_block(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/publishing.md").read_text(), re.DOTALL)[1]


def sparql_wrapper(connection):
    client = SPARQLWrapper(connection.url)
    if connection.user:
        client.setHTTPAuth(DIGEST)
        client.setCredentials(connection.user, connection.password.get_secret_value())
    return client


def read_as_documented(connection):
    example = {}
    exec(documented_block("python"), example)
    rows = example["read_published"](sparql_wrapper(connection), documented_block("sparql"))
    return [{name: cell["value"] for name, cell in row.items()} for row in rows]


class Watched:
    """A store that calls `before_write` ahead of each write."""

    def __init__(self, store, before_write):
        self.store, self.before_write = store, before_write
        self.writable, self.select, self.construct = store.writable, store.select, store.construct

    def update(self, operation):
        self.before_write(operation)
        self.store.update(operation)

    def insert(self, graph, triples):
        for start in range(0, len(triples), 500):
            self.before_write(f"INSERT into <{graph}>")
            self.store.insert(graph, triples[start : start + 500])


def publishing_command(connection, name, treatments):
    settings = json.dumps(connection.model_dump(), default=lambda secret: secret.get_secret_value())
    return [sys.executable, "-m", __name__, settings, name, str(treatments)]


if __name__ == "__main__":
    endpoint = EndpointStore(Connection(**json.loads(sys.argv[1])))
    watched = Watched(endpoint, lambda operation: ":lock> DELETE" in operation or print(operation, flush=True))
    with writer_lock(watched, PROJECT, lease=SHORT_LEASE):
        Publisher(watched, PROJECT, "deductions").publish(edition(sys.argv[2], int(sys.argv[3])), PROVENANCE)

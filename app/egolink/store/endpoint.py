"""A SPARQL endpoint as a store."""

from collections.abc import Iterable, Iterator, Sequence

from egolink.errors import EgolinkError, InputError
from egolink.graph.terms import Triple, is_blank, text_of
from egolink.store import templates
from egolink.store.base import DEFAULT_GRAPH, Solutions
from egolink.store.names import graph_term
from egolink.store.results import XML_RESULTS, Row, parse_xml
from egolink.store.settings import Connection
from egolink.store.sparql import parse_select
from egolink.store.transport import Channel

# Virtuoso refuses about 5,000 triples or 10 MB in a request, and form encoding can triple the bytes.
BATCH_TRIPLES = 1_000
BATCH_BYTES = 500_000


class EndpointStore:
    def __init__(self, connection: Connection) -> None:
        self.queries = Channel(connection.url, connection.query_account, connection)
        update_url = connection.update_url
        self._updates = Channel(update_url, connection.update_account, connection) if update_url else None

    @property
    def writable(self) -> bool:
        return self._updates is not None

    def select(self, query: str, graphs: Sequence[str]) -> Solutions:
        selection = parse_select(query)
        dataset = [("default-graph-uri", name) for name in graphs if name != DEFAULT_GRAPH]
        body = selection.text.removeprefix(selection.prologue)
        count = f"{selection.prologue}SELECT (COUNT(*) AS ?egolink_count) WHERE {{ {body} }}"
        answer = parse_xml(self.queries.post([("query", count), *dataset], XML_RESULTS), ["egolink_count"])
        expected = int(text_of(answer[0][0] or ""))
        rows: list[Row] = []
        while len(rows) < expected:
            text = f"{selection.text} LIMIT 100000 OFFSET {len(rows)}"
            page = parse_xml(self.queries.post([("query", text), *dataset], XML_RESULTS), selection.variables)
            if not page:
                break
            rows += page
        if len(set(rows)) != expected:
            raise EgolinkError(f"{self.queries.address} counted {expected:,} rows and sent {len(set(rows)):,}.")
        return Solutions(selection.variables, rows)

    def construct(self, query: str, graphs: Sequence[str]) -> list[Triple]:
        return templates.construct(self, query, graphs)

    def update(self, operation: str) -> None:
        if self._updates is None:
            raise InputError(f"Nothing can be written to {self.queries.address} without --update-endpoint.")
        self._updates.post([("update", operation)])

    def insert(self, graph: str, triples: Iterable[Triple]) -> None:
        name = graph_term(graph)
        for batch in _batches(triples):
            self.update(f"INSERT DATA {{ GRAPH {name} {{\n{batch}}} }}")


def _batches(triples: Iterable[Triple]) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for subject, predicate, value in triples:
        if is_blank(subject) or is_blank(value):
            raise InputError(
                f"A triple with the predicate {predicate} has a blank node, which would be a new node in every "
                "request to an endpoint. Give the node an IRI."
            )
        line = f"{subject} {predicate} {value} .\n"
        length = len(line.encode())
        if lines and (len(lines) == BATCH_TRIPLES or size + length > BATCH_BYTES):
            yield "".join(lines)
            lines, size = [], 0
        lines.append(line)
        size += length
    if lines:
        yield "".join(lines)

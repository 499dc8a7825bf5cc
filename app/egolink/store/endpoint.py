"""A SPARQL endpoint as a store."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from egolink.errors import InputError
from egolink.graph.terms import Triple, is_blank, text_of
from egolink.store import templates
from egolink.store.base import DEFAULT_GRAPH, Solutions
from egolink.store.names import graph_term
from egolink.store.paging import read_completely
from egolink.store.results import JSON_RESULTS, RawRow, parse_results
from egolink.store.settings import Connection
from egolink.store.sparql import parse_select
from egolink.store.transport import Channel, RequestRefusedError, RequestTooLargeError

# Virtuoso refuses about 5,000 triples or 10 MB in a request, and form encoding can triple the bytes.
BATCH_TRIPLES = 1_000
BATCH_BYTES = 500_000


class EndpointStore:
    def __init__(self, connection: Connection) -> None:
        self.queries = Channel(connection.url, connection.query_account, connection)
        update_url = connection.update_url
        self._updates = Channel(update_url, connection.update_account, connection) if update_url else None
        self._batch_triples = BATCH_TRIPLES

    @property
    def writable(self) -> bool:
        return self._updates is not None

    def select(self, query: str, graphs: Sequence[str]) -> Solutions:
        selection = parse_select(query)
        rows = read_completely(selection, partial(self.ask, graphs=graphs), self.queries.is_virtuoso)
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
            while batch:
                lines = batch[: self._batch_triples]
                try:
                    self.update(f"INSERT DATA {{ GRAPH {name} {{\n{''.join(lines)}}} }}")
                except RequestTooLargeError:
                    # Virtuoso 7.2.16 applies its row cap to the triples of an insert, and proxies limit its bytes.
                    if len(lines) == 1:
                        raise
                    self._batch_triples = len(lines) // 2
                else:
                    del batch[: len(lines)]

    def ask(self, query: str, variables: Sequence[str], graphs: Sequence[str] = (DEFAULT_GRAPH,)) -> list[RawRow]:
        """One request, whose rows the server may have cut short. Use `select` to read data."""
        body = self.queries.post([("query", query), *_dataset(graphs)], JSON_RESULTS)
        try:
            return parse_results(body, variables)
        except ValueError:
            raise RequestRefusedError(
                f"{self.queries.address} did not answer with whole SPARQL results. "
                "Check that the URL is the endpoint, not a web page, and look in the server's log for a time-out."
            ) from None


def _dataset(graphs: Sequence[str]) -> list[tuple[str, str]]:
    if set(graphs) == {DEFAULT_GRAPH}:
        return []
    if DEFAULT_GRAPH in graphs or not graphs:
        raise InputError(
            "an endpoint reads either its default graph or named graphs, never both at once. "
            "Name each source graph with --graph."
        )
    return [("default-graph-uri", text_of(graph_term(name))) for name in dict.fromkeys(graphs)]


def _batches(triples: Iterable[Triple]) -> Iterator[list[str]]:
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
            yield lines
            lines, size = [], 0
        lines.append(line)
        size += length
    if lines:
        yield lines

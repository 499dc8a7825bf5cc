"""What works at a store and what does not, for its administrator. Nothing is written."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from egolink.errors import EgolinkError
from egolink.graph.dictionary import Dictionary
from egolink.store.base import Store
from egolink.store.endpoint import EndpointStore
from egolink.store.extract import read_facts, read_solutions, read_triples, require_triples
from egolink.store.graphs import count_triples
from egolink.store.names import graph_title
from egolink.store.queries import QueryFile
from egolink.store.transport import USE_LOGIN
from egolink.store.vocabulary import absent_terms

_PROBE_ROWS = 200_000

Verdict = tuple[bool, str]


class Finding(NamedTuple):
    topic: str
    ok: bool
    text: str


def diagnose(
    store: Store, graphs: Sequence[str], queries: Sequence[QueryFile], *, required: Collection[str] = ()
) -> list[Finding]:
    """`required` names the relations for which no facts is a fault. After a failed login nothing else is tried."""
    findings = []
    if isinstance(store, EndpointStore):
        findings.append(_finding("login", partial(_login, store)))
        if not findings[0].ok and not store.queries.login_ignored:
            return findings
        findings.append(_finding("row cap", partial(_row_cap, store)))
    findings += [_finding("source graph", partial(_source, store, graph)) for graph in graphs]
    reading = [query for query in queries if query.role != "insert"]
    return findings + [_finding(query.name, partial(_query, store, query, graphs, required)) for query in reading]


def _finding(topic: str, check: Callable[[], Verdict]) -> Finding:
    try:
        return Finding(topic, *check())
    except EgolinkError as error:
        return Finding(topic, False, str(error))


def _login(store: EndpointStore) -> Verdict:
    store.ask("SELECT (1 AS ?one) WHERE { }", ["one"])
    channel = store.queries
    if channel.login_ignored:
        return False, f'{channel.address} never asks for a login, so "{channel.user}" is anonymous there. {USE_LOGIN}'
    return True, f"{channel.address} answers" + (f' to "{channel.user}".' if channel.user else ".")


def _row_cap(store: EndpointStore) -> Verdict:
    """Asks for many rows of nothing, so that no data crosses the network."""
    blocks = " ".join(f"VALUES ?{name} {{ {' '.join(map(str, range(60)))} }}" for name in "abc")
    received = len(store.ask(f"SELECT ?a WHERE {{ {blocks} }} LIMIT {_PROBE_ROWS}", []))
    if received == _PROBE_ROWS:
        return True, f"None below {_PROBE_ROWS:,} rows."
    return True, f"Answers are cut at {received:,} rows. egolink reads the rest too, and checks it against a count."


def _source(store: Store, graph: str) -> Verdict:
    require_triples(store, [graph])
    return True, f"{count_triples(store, graph):,} triples in {graph_title(graph)}."


def _query(store: Store, query: QueryFile, graphs: Sequence[str], required: Collection[str]) -> Verdict:
    if query.relations:
        counts = {name: len(rows) for name, rows in read_facts(store, query, graphs, Dictionary()).items()}
    elif query.construction:
        counts = {"triples": len(read_triples(store, query, graphs, Dictionary()))}
    else:
        counts = {"rows": len(read_solutions(store, query, graphs).rows)}
    text = ", ".join(f"{count:,} {name}" for name, count in counts.items()) + (" facts." if query.relations else ".")
    ok = all(counts[relation] for relation in query.relations if relation in required)
    # A query that looks for faults finds none in a vocabulary that it does not know, and that must not pass for health.
    if not all(counts.values()) and (absent := absent_terms(store, query, graphs)):
        text += f" The source has no {', '.join(absent)}."
    return ok, text if ok else f"{text} Check that the query's prefixes and properties are those of your data."

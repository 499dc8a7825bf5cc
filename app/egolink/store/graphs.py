"""Whole-graph operations that loading and publishing share."""

from collections.abc import Callable, Sequence

from egolink import progress
from egolink.errors import EgolinkError
from egolink.graph.terms import Triple, is_literal, text_of
from egolink.store.base import Store

_TRIPLES_PER_STEP = 20_000


def require_writable(store: Store) -> None:
    if not store.writable:
        raise EgolinkError("The endpoint has no update URL, so nothing can be written. Give --update-endpoint.")


def read_graph(store: Store, graph: str) -> list[Triple]:
    return store.construct("CONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o }", [graph])


def count_triples(store: Store, graph: str) -> int:
    ((count,),) = store.select("SELECT (COUNT(*) AS ?n) WHERE { ?s ?p ?o }", [graph]).rows
    return int(text_of(count or "0"))


def clear(store: Store, graph: str) -> None:
    # Virtuoso drops only graphs that were made with CREATE. SILENT could hide a refusal, hence the count.
    if count_triples(store, graph):
        store.update(f"CLEAR SILENT GRAPH <{graph}>")
        if left := count_triples(store, graph):
            raise EgolinkError(f"<{graph}> still has {left:,} triples after it was cleared. Check who may write to it.")


def has_datatype(triple: Triple) -> bool:
    return triple[2].endswith(">") and is_literal(triple[2])


def fill(store: Store, graph: str, triples: Sequence[Triple], *, before_step: Callable[[], None] = lambda: None) -> int:
    """Add distinct triples to a graph, check that they arrived, and return the graph's size."""
    with progress.task(f"Writing {len(triples):,} triples", len(triples)) as advance:
        for start in range(0, len(triples), _TRIPLES_PER_STEP):
            step = triples[start : start + _TRIPLES_PER_STEP]
            before_step()
            store.insert(graph, step)
            advance(len(step))
    stored = count_triples(store, graph)
    # A store may merge equal values of one property, such as 1 and 1.0.
    typed = [triple[:2] for triple in triples if has_datatype(triple)]
    if stored < len(triples) - len(typed) + len(set(typed)):
        raise EgolinkError(
            f"{len(triples):,} triples were sent to <{graph}>, but {stored:,} can be read from it. "
            "Check that both URLs lead to the same store, and that the reading account may read this graph."
        )
    return stored

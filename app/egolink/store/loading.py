"""Loading source triples into a named graph of a store."""

from collections.abc import Iterable
from itertools import chain

from egolink.errors import EgolinkError, InputError
from egolink.graph.terms import Triple, iri
from egolink.store.base import DEFAULT_GRAPH, Store
from egolink.store.blank_nodes import name_blank_nodes
from egolink.store.graphs import clear, count_triples, fill, has_datatype, read_graph, require_writable
from egolink.store.layout import OWN_PREFIX

_TRIAL = "<urn:egolink:trial>"


def load_graph(store: Store, graph: str, triples: Iterable[Triple], *, replace: bool) -> int:
    """Add the triples to `graph`, or make them its whole content. Returns how many distinct triples were given.

    Bad input is found before the graph changes. The change itself is not atomic; loading again completes it.
    """
    require_writable(store)
    _check_name(graph)
    content = name_blank_nodes(triples)
    if not content:
        raise InputError(f"The data holds no triples, so <{graph}> was left as it was.")
    if count_triples(store, graph) == len(content) and set(read_graph(store, graph)) == set(content):
        return len(content)
    _try_doubtful_terms(store, graph, content)
    if replace:
        clear(store, graph)
    fill(store, graph, content)
    return len(content)


def _check_name(graph: str) -> None:
    if graph == DEFAULT_GRAPH or graph.startswith(OWN_PREFIX):
        raise InputError(f"Data cannot be loaded into {graph}. Name a graph for it, such as --graph urn:hospital:kg.")
    try:
        iri(graph)
    except ValueError as error:
        raise InputError(f"The graph name {graph!r} is not an absolute IRI: {error}.") from error


def _try_doubtful_terms(store: Store, graph: str, content: list[Triple]) -> None:
    """Stores refuse some valid RDF, as Virtuoso does durations and huge texts. Find out while nothing is lost."""
    doubtful = {triple[2] for triple in content if has_datatype(triple)}
    doubtful.add(max(chain.from_iterable(content), key=len))
    try:
        store.insert(graph, [(_TRIAL, _TRIAL, term) for term in sorted(doubtful)])
    except EgolinkError as error:
        raise EgolinkError(f"The store did not take the data, so <{graph}> was left as it was. {error}") from error
    finally:
        store.update(f"WITH <{graph}> DELETE {{ {_TRIAL} ?p ?o }} WHERE {{ {_TRIAL} ?p ?o }}")

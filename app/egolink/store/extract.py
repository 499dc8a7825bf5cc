"""Running query files against a store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from egolink.errors import EgolinkError, InputError
from egolink.graph.dictionary import UNBOUND, Dictionary, Facts, Rows
from egolink.store.base import Solutions, Store
from egolink.store.names import graph_title
from egolink.store.queries import QueryFile, relation_predicate
from egolink.store.templates import fill, only_rdf


def read_facts(store: Store, query: QueryFile, graphs: Sequence[str], terms: Dictionary) -> Facts:
    """Every relation in `query.relations`, empty ones included."""
    if query.construction:
        with _naming(query):
            triples = fill(store, query.construction, graphs, terms)
        return {
            name: triples[triples[:, 1] == terms.add(relation_predicate(name))][:, [0, 2]] for name in query.relations
        }
    (relation,) = query.relations
    variables, solutions = read_solutions(store, query, graphs)
    rows = terms.encode_rows(solutions, len(variables))
    for variable, unbound in zip(variables, (rows == UNBOUND).sum(axis=0), strict=True):
        if unbound:
            raise InputError(
                f"{query.path}: ?{variable} is unbound in {unbound:,} of {len(rows):,} rows, and a fact has no gaps. "
                f"Add FILTER (BOUND(?{variable})), or give it a default with COALESCE."
            )
    return {relation: rows}


def read_triples(store: Store, query: QueryFile, graphs: Sequence[str], terms: Dictionary) -> Rows:
    if not query.construction:
        raise InputError(f"{query.path}: only a CONSTRUCT gives triples.")
    with _naming(query):
        return only_rdf(fill(store, query.construction, graphs, terms), terms)


def read_solutions(store: Store, query: QueryFile, graphs: Sequence[str]) -> Solutions:
    with _naming(query):
        return store.select(query.text, graphs)


def require_triples(store: Store, graphs: Sequence[str]) -> None:
    """A store answers alike for a graph that is empty, misspelt or closed to this account: with no rows."""
    for graph in graphs:
        if not store.select("SELECT ?p WHERE { ?s ?p ?o } LIMIT 1", [graph]).rows:
            raise InputError(
                f"No triples can be read from {graph_title(graph)}. Check the graph's name, that it has been loaded, "
                "and that the account may read it."
            )


@contextmanager
def _naming(query: QueryFile) -> Iterator[None]:
    try:
        yield
    except EgolinkError as error:
        kind = InputError if isinstance(error, InputError) else EgolinkError
        raise kind(f"{query.path}: {error}") from error

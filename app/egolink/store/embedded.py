"""Oxigraph in this process's memory: the store that needs no server."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import pyoxigraph as ox

from egolink.errors import InputError
from egolink.graph.terms import Term, Triple
from egolink.store import templates
from egolink.store.base import DEFAULT_GRAPH, Solutions
from egolink.store.names import graph_term
from egolink.store.rdf_files import read_rdf
from egolink.store.sparql import parse_select

_BATCH_TRIPLES = 50_000


class _Spellings(dict[object, Term | None]):
    """Spells each node once, so that its rows share one string."""

    def __missing__(self, node: object) -> Term | None:
        term = self[node] = None if node is None else str(node)
        return term


class EmbeddedStore:
    writable = True

    def __init__(self) -> None:
        self._store = ox.Store()

    def load_file(self, path: Path, graph: str) -> None:
        self.insert(graph, read_rdf(path))

    def select(self, query: str, graphs: Sequence[str]) -> Solutions:
        selection = parse_select(query)
        names = [
            ox.DefaultGraph() if name == DEFAULT_GRAPH else ox.NamedNode(graph_term(name)[1:-1]) for name in graphs
        ]
        solutions = self._store.query(selection.text, default_graph=list(dict.fromkeys(names)))
        assert isinstance(solutions, ox.QuerySolutions)
        spell = _Spellings().__getitem__
        try:
            return Solutions(selection.variables, [tuple(map(spell, solution)) for solution in solutions])
        except RuntimeError as error:
            raise InputError(f"the query failed: {error}.") from None

    def construct(self, query: str, graphs: Sequence[str]) -> list[Triple]:
        return templates.construct(self, query, graphs)

    def update(self, operation: str) -> None:
        self._store.update(operation)

    def insert(self, graph: str, triples: Iterable[Triple]) -> None:
        name = "" if graph == DEFAULT_GRAPH else graph_term(graph)
        lines = (f"{subject} {predicate} {value} {name} .\n" for subject, predicate, value in triples)
        while batch := "".join(islice(lines, _BATCH_TRIPLES)):
            # Store.load would give the blank nodes of each batch new labels.
            self._store.extend(ox.parse(batch, ox.RdfFormat.N_QUADS))

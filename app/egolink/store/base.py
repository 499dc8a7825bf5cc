"""The one interface to a graph store."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from egolink.graph.terms import Term, Triple

DEFAULT_GRAPH = "default"
"""Stands for the store's own default graph in a list of graph names."""


class Solutions(NamedTuple):
    variables: tuple[str, ...]
    rows: list[tuple[Term | None, ...]]
    """Distinct rows in no particular order; None is unbound."""


class Store(Protocol):
    """Graphs are named by plain IRIs, without angle brackets."""

    @property
    def writable(self) -> bool: ...

    def select(self, query: str, graphs: Sequence[str]) -> Solutions:
        """Every solution of a SELECT over the merge of `graphs`, or an error; never a part of them."""

    def construct(self, query: str, graphs: Sequence[str]) -> list[Triple]:
        """Every distinct triple of a CONSTRUCT over the merge of `graphs`, or an error."""

    def update(self, operation: str) -> None:
        """Run one SPARQL Update operation. It may be sent again after a passing fault, so it must be idempotent."""

    def insert(self, graph: str, triples: Iterable[Triple]) -> None:
        """Add triples to a named graph, in batches that the store accepts. Not atomic."""

"""Graph names as users give them."""

from egolink.errors import InputError
from egolink.graph.terms import Term, iri
from egolink.store.base import DEFAULT_GRAPH


def graph_term(name: str) -> Term:
    try:
        return iri(name)
    except ValueError as error:
        raise InputError(
            f'"{name}" is not a graph name: {error}. Give a full IRI with no angle brackets, such as urn:hospital:kg.'
        ) from None


def graph_title(name: str) -> str:
    return "the default graph" if name == DEFAULT_GRAPH else graph_term(name)

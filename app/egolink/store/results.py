"""SPARQL results as rows of terms, spelt as the embedded store spells them."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain

import pyoxigraph as ox

from egolink.errors import InputError
from egolink.graph.terms import Term, datatype_of, iri, literal

# XML cannot carry control characters, CSV has no term types, and Virtuoso 7.2.5's TSV writes IRIs as strings.
JSON_RESULTS = "application/sparql-results+json"
VIRTUOSO_BLANK = "nodeID://"

Cell = tuple[str, str, str | None, str | None]
"""A value as the server sent it: its type, text, datatype and language."""
RawRow = tuple[Cell | None, ...]


def parse_results(body: bytes, variables: Sequence[str]) -> list[RawRow]:
    """Raises ValueError if the body is not a whole result."""

    def cell(node: dict[str, str] | None) -> Cell | None:
        return None if node is None else (node["type"], node["value"], node.get("datatype"), node.get("xml:lang"))

    try:
        bindings = json.loads(body, strict=False)["results"]["bindings"]
        return [tuple(cell(binding.get(name)) for name in variables) for binding in bindings]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("not SPARQL results") from error


def iri_term(text: str) -> Term:
    try:
        return iri(text)
    except ValueError as error:
        raise InputError(
            f"the store holds {text[:200]!r} as an IRI, which is not valid: {error}. Mend the data, or FILTER it out."
        ) from None


def blank_term(label: str) -> Term:
    return "_:" + re.sub("[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", label.removeprefix(VIRTUOSO_BLANK))


def to_terms(rows: set[RawRow]) -> set[tuple[Term | None, ...]]:
    """Rows that differ only in spelling, such as "x" and "x"^^xsd:string, become one."""
    spelt = {cell: _spell(cell) for cell in set(chain.from_iterable(rows)) if cell}
    canonical = _canonical_literals(term for term in spelt.values() if datatype_of(term))
    terms: dict[Cell | None, Term] = {cell: canonical.get(term, term) for cell, term in spelt.items()}
    return {tuple(map(terms.get, row)) for row in rows}


def _spell(cell: Cell) -> Term:
    kind, text, datatype, language = cell
    if kind == "uri":
        return iri_term(text)
    if kind == "bnode":
        return blank_term(text)
    try:
        return literal(text, datatype=None if language else datatype, language=language)
    except ValueError as error:
        raise InputError(f"the store holds a literal that is not valid RDF: {error}. Mend the data.") from None


def _canonical_literals(literals: Iterable[Term]) -> dict[Term, Term]:
    """Oxigraph keeps typed values in one spelling: `true` for `1`, `0.0000001` for `1e-07`, xsd:integer for xsd:int."""
    listed = list(literals)
    store = ox.Store()
    store.load("".join(f"<n:{at}> <n:> {term} .\n" for at, term in enumerate(listed)), ox.RdfFormat.N_TRIPLES)
    return {listed[int(str(quad.subject)[3:-1])]: str(quad.object) for quad in store}

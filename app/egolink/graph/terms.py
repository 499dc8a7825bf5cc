"""An RDF term is the string that spells it in N-Triples: `<iri>`, `"text"@en`, `"1"^^<type>` or `_:blank`."""

import json
import re
from urllib.parse import unquote

import pyoxigraph as ox

Term = str
Triple = tuple[Term, Term, Term]

XSD = "http://www.w3.org/2001/XMLSchema#"
RDF_TYPE: Term = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
RDFS_LABEL: Term = "<http://www.w3.org/2000/01/rdf-schema#label>"

_LAST_SEGMENT = re.compile(r"([^/#:]+)[/#:]*$")


def iri(text: str) -> Term:
    """Raises ValueError if `text` is not an absolute IRI."""
    return str(ox.NamedNode(text))


def literal(text: str, *, datatype: str | None = None, language: str | None = None) -> Term:
    return str(ox.Literal(text, datatype=ox.NamedNode(datatype) if datatype else None, language=language))


def is_iri(term: Term) -> bool:
    return term.startswith("<")


def is_literal(term: Term) -> bool:
    return term.startswith('"')


def is_blank(term: Term) -> bool:
    return term.startswith("_:")


def text_of(term: Term) -> str:
    """An IRI without its brackets, or a literal's lexical form."""
    if is_iri(term):
        return term[1:-1]
    if is_literal(term):
        # The escapes of canonical N-Triples are a subset of JSON's.
        return json.loads(term[: term.rindex('"') + 1], strict=False)
    return term


def datatype_of(term: Term) -> str | None:
    """The datatype IRI that a literal spells out; None for plain text and for other terms."""
    return term[term.rindex('"^^<') + 4 : -1] if is_literal(term) and term.endswith(">") else None


def local_name(term: Term) -> str:
    """The last segment of an IRI, such as `low_effect`, or a literal's text."""
    text = text_of(term)
    segment = _LAST_SEGMENT.search(text) if is_iri(term) else None
    return unquote(segment[1]) if segment else text

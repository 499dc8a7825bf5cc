"""SPARQL results as rows of terms, spelt as the embedded store spells them."""

from collections.abc import Sequence
from xml.etree import ElementTree

from egolink.errors import EgolinkError
from egolink.graph.terms import Term, literal

XML_RESULTS = "application/sparql-results+xml"
Row = tuple[Term | None, ...]

_NS = "{http://www.w3.org/2005/sparql-results#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def parse_xml(body: bytes, variables: Sequence[str]) -> list[Row]:
    results = ElementTree.fromstring(body).find(f"{_NS}results")
    if results is None:
        raise EgolinkError("not SPARQL results")
    rows = []
    for result in results:
        bound = {binding.get("name"): _spell(binding[0]) for binding in result}
        rows.append(tuple(map(bound.get, variables)))
    return rows


def _spell(node: ElementTree.Element) -> Term:
    text = node.text or ""
    if node.tag == f"{_NS}uri":
        return f"<{text}>"
    if node.tag == f"{_NS}bnode":
        return "_:" + text.removeprefix("nodeID://")
    return literal(text, datatype=node.get("datatype"), language=node.get(_LANGUAGE))

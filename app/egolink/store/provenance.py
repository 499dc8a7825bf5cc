"""The PROV-O record that says where a publication came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from urllib.parse import quote

from egolink.errors import EgolinkError
from egolink.graph.terms import RDF_TYPE, RDFS_LABEL, XSD, Term, Triple, iri, literal, text_of
from egolink.store.layout import VOCABULARY

FORMAT_VERSION = 1

_PROV = "http://www.w3.org/ns/prov#"
_CONTENT = "urn:egolink:content:"


@dataclass(frozen=True)
class Provenance:
    run: str
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each rule file, query file and set of source facts, by name."""
    source_facts: Mapping[str, int] = field(default_factory=dict)
    used: str | None = None
    """For predictions, the id of the deductions that they were made from."""


@dataclass(frozen=True)
class Publication:
    id: str
    graph: str
    triples: int
    source_facts: Mapping[str, int]
    run: str
    used: str | None


def _prov(name: str) -> Term:
    return iri(_PROV + name)


def _own(name: str) -> Term:
    return iri(VOCABULARY + name)


def _integer(number: int) -> Term:
    return literal(str(number), datatype=XSD + "integer")


def write_record(publication: Publication, inputs: Mapping[str, str]) -> list[Triple]:
    """The IRI of every subject starts with that of the slot, which is how a record is found and removed."""
    slot, run, agent = (iri(publication.graph + suffix) for suffix in ("", ":run", ":software"))
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    record = [
        (slot, RDF_TYPE, _prov("Entity")),
        (slot, _own("formatVersion"), _integer(FORMAT_VERSION)),
        (slot, _own("id"), literal(publication.id)),
        (slot, _own("triples"), _integer(publication.triples)),
        (slot, _prov("specializationOf"), iri(_CONTENT + publication.id)),
        (slot, _prov("generatedAtTime"), literal(now, datatype=XSD + "dateTime")),
        (slot, _prov("wasGeneratedBy"), run),
        (run, RDF_TYPE, _prov("Activity")),
        (run, RDFS_LABEL, literal(publication.run)),
        (run, _prov("wasAssociatedWith"), agent),
        (agent, RDF_TYPE, _prov("SoftwareAgent")),
        (agent, RDFS_LABEL, literal(f"egolink {version('egolink')}")),
    ]
    if publication.used:
        record.append((slot, _prov("wasDerivedFrom"), iri(_CONTENT + publication.used)))
    used = [("input", name, "sha256", literal(digest)) for name, digest in inputs.items()]
    used += [("relation", name, "facts", _integer(count)) for name, count in publication.source_facts.items()]
    for kind, name, measure, value in used:
        entity = iri(f"{publication.graph}:{kind}:{quote(name, safe='')}")
        record += [
            (run, _prov("used"), entity),
            (entity, RDF_TYPE, _prov("Entity")),
            (entity, RDFS_LABEL, literal(name)),
            (entity, _own(measure), value),
        ]
    return record


def read_record(index: Iterable[Triple], slot: str) -> Publication | None:
    """What the index says of a slot; None if its record is missing or damaged."""
    values = {
        (text_of(subject), predicate): text_of(value)
        for subject, predicate, value in index
        if text_of(subject).startswith(slot)
    }
    found = values.get((slot, _own("formatVersion")))
    if found is None:
        return None
    if found != str(FORMAT_VERSION):
        raise EgolinkError(
            f"The publication in <{slot}> has format version {found}, and this egolink reads version "
            f"{FORMAT_VERSION}. If a newer egolink wrote it, upgrade."
        )
    try:
        return Publication(
            id=values[slot, _own("id")],
            graph=slot,
            triples=int(values[slot, _own("triples")]),
            source_facts={
                values[subject, RDFS_LABEL]: int(count)
                for (subject, predicate), count in sorted(values.items())
                if predicate == _own("facts")
            },
            run=values[f"{slot}:run", RDFS_LABEL],
            used=values.get((slot, _prov("wasDerivedFrom")), "").removeprefix(_CONTENT) or None,
        )
    except (KeyError, ValueError):
        return None

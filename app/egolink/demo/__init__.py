"""Seeded synthetic data sets, so that a project runs with no input of its own."""

from egolink.graph.terms import XSD, Term, Triple, literal

DATASET = "<urn:egolink:dataset>"
MARKED_SYNTHETIC: Triple = (DATASET, "<urn:egolink:synthetic>", literal("true", datatype=XSD + "boolean"))


def ex(name: str) -> Term:
    """`ex:name`, in the vocabulary that the shipped queries read."""
    return f"<http://example/#{name}>"

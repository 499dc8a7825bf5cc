"""Seeded synthetic data sets, so that a project runs with no input of its own."""

from egolink.graph.terms import XSD, Triple, literal

DATASET = "<urn:egolink:dataset>"
MARKED_SYNTHETIC: Triple = (DATASET, "<urn:egolink:synthetic>", literal("true", datatype=XSD + "boolean"))

"""The demo's graph, split and numbered, for the tests of link ranking."""

from egolink.demo import links
from egolink.evaluate.ranking_splits import Split
from egolink.graph.dictionary import Dictionary
from egolink.graph.rows import distinct
from egolink.graph.terms import is_iri

DEMO_LINKS = [triple for triple in links.generate() if is_iri(triple[2])]


def split_of(train=DEMO_LINKS, valid=(), test=(), *, seed=0):
    terms = Dictionary()
    parts = (distinct(terms.encode_rows(triples, 3)) for triples in (train, valid, test))
    return Split.of(*parts, terms, share=0.1, seed=seed), terms

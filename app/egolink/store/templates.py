"""Filling a CONSTRUCT template here and not in the store: solutions can be counted, constructed triples cannot."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import UNBOUND, Dictionary, Ids, Rows
from egolink.graph.rows import union
from egolink.graph.terms import Term, Triple, is_iri, is_literal
from egolink.store.base import Store
from egolink.store.sparql import Construction, parse_construct


def fill(store: Store, construction: Construction, graphs: Sequence[str], terms: Dictionary) -> Rows:
    """The template's distinct triples, less those with an unbound variable. A literal may be a subject."""
    variables, rows = store.select(construction.selection.text, graphs)
    solutions = terms.encode_rows(rows, len(variables))

    def column(slot: str) -> Ids:
        if slot.startswith("?"):
            return solutions[:, variables.index(slot[1:])]
        return np.full(len(solutions), terms.add(slot), np.int32)

    filled = [np.column_stack([column(slot) for slot in triple]) for triple in construction.template]
    return union(np.empty((0, 3), np.int32), *(triples[(triples != UNBOUND).all(axis=1)] for triples in filled))


def only_rdf(triples: Rows, terms: Dictionary) -> Rows:
    """Leave out what RDF forbids, as SPARQL does: a literal as subject, and anything but an IRI as predicate."""

    def where(test: Callable[[Term], bool], ids: Ids) -> NDArray[np.bool_]:
        return np.isin(ids, [term_id for term_id in np.unique(ids).tolist() if test(terms[term_id])])

    return triples[~where(is_literal, triples[:, 0]) & where(is_iri, triples[:, 1])]


def construct(store: Store, query: str, graphs: Sequence[str]) -> list[Triple]:
    """`Store.construct` in terms of `Store.select`."""
    terms = Dictionary()
    subjects, predicates, values = only_rdf(fill(store, parse_construct(query), graphs, terms), terms).T
    return list(zip(terms.decode(subjects), terms.decode(predicates), terms.decode(values), strict=True))

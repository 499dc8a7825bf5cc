"""Finds the edges of a background graph that restate pairs, whatever their relation is called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from egolink.graph.dictionary import Ids, Rows
from egolink.graph.terms import Term, is_blank, local_name
from egolink.graph.triples import Graph
from egolink.predict.pairs.background import neighbourhoods, positions_among
from egolink.predict.pairs.lesson import Mask, adjacency

_LEAST_EVIDENCE = 10
_NEARLY_ALL = 0.9
_MANY_OF_THE_PAIRS = 0.1
_LEAST_HOLDERS = 5


@dataclass(frozen=True)
class Screened:
    graph: Graph
    removed: dict[Term, int]
    """The number of edges left out, by relation."""


def screen(graph: Graph, entities: Sequence[Term], pairs: Rows) -> Screened:
    """Leave out every edge between two of `entities`, and each relation that spells out `pairs` through other nodes."""
    owners = _owners(graph.entities, entities)
    heads, tails = owners[graph.triples[:, 0]], owners[graph.triples[:, 2]]
    unsafe = (heads >= 0) & (tails >= 0) & (heads != tails)

    listed = adjacency(pairs, len(entities))
    views = neighbourhoods(replace(graph, triples=graph.triples[~unsafe]), owners, len(entities))
    restating = [relation for relation, links in views if _mirrors_partners(links, listed)]
    restating += _relations_through_pair_nodes(views, listed)
    unsafe |= np.isin(graph.triples[:, 1], restating)
    removed = Counter(graph.relations[relation] for relation in graph.triples[unsafe, 1].tolist())
    return Screened(replace(graph, triples=graph.triples[~unsafe]), dict(sorted(removed.items())))


def _owners(nodes: Sequence[Term], entities: Sequence[Term]) -> Ids:
    """The entity that each node is, or is under another prefix, in another case or as text; else -1."""

    def key(term: Term) -> str:
        return term if is_blank(term) else re.split("[:/#]", local_name(term))[-1].casefold()

    # Plain numbers are the ids of too many things to stand for an entity.
    by_key = {key(entity): at for at, entity in enumerate(entities) if not key(entity).isdigit()}
    exact = positions_among(entities, nodes)
    return np.where(exact >= 0, exact, [by_key.get(key(node), -1) for node in nodes]).astype(np.int32)


def _mirrors_partners(links: sparse.csr_array, listed: Mask) -> bool:
    """Whether its nodes are entities under other names: those linked to a node are then partners of one entity."""
    holders = links.sum(axis=0)
    common = np.flatnonzero(holders >= _LEAST_HOLDERS)
    shared = links[:, common].T @ listed.astype(np.float32)
    overlap = shared / (holders[common, None] + listed.sum(axis=0) - shared)
    overlap *= shared >= _NEARLY_ALL * holders[common, None]
    mirrors = len(np.unique(overlap.argmax(axis=1)[overlap.any(axis=1)]))
    # A class whose members all have one partner is a mirror too, but there are far fewer classes than entities.
    return mirrors >= max(_LEAST_EVIDENCE, len(common) / 2, (listed.sum(axis=0) >= _LEAST_HOLDERS).sum() / 3)


def _relations_through_pair_nodes(views: list[tuple[int, sparse.csr_array]], listed: Mask) -> list[int]:
    """The relations whose nodes each stand for one pair, as when an interaction has a node of its own."""
    if not views:
        return []
    holders = sum(links for _, links in views).tocsc()  # type: ignore[union-attr]
    nodes = np.flatnonzero(np.diff(holders.indptr) == 2)
    ends = holders.indices[holders.indptr[nodes, None] + [0, 1]]
    relations = []
    for relation, links in views:
        joined = np.unique(np.sort(ends[links.sum(axis=0)[nodes] > 0]), axis=0)
        hits = listed[joined[:, 0], joined[:, 1]].sum()
        if hits >= max(_LEAST_EVIDENCE, min(_NEARLY_ALL * len(joined), _MANY_OF_THE_PAIRS * listed.sum() / 2)):
            relations.append(relation)
    return relations

"""A synthetic catalogue. Drugs interact through an enzyme or by class, and the catalogue misses some such pairs."""

import random
from itertools import combinations

from egolink.demo import MARKED_SYNTHETIC, ex
from egolink.graph.terms import RDF_TYPE, Term, Triple

_ENZYMES, _GROUPS, _CLASSES_IN_A_GROUP = 6, 6, 3
_CLASHING_GROUPS = ({0}, {1, 2})
_LISTED_SHARE, _STRAY_SHARE, _UNDESCRIBED_SHARE = 0.85, 0.005, 0.1


def generate(seed: int = 0, drugs: int = 150) -> list[Triple]:
    chance = random.Random(seed)
    classes = [chance.randrange(_GROUPS * _CLASSES_IN_A_GROUP) for _ in range(drugs)]
    cleared_by = [chance.randrange(_ENZYMES) for _ in range(drugs)]
    inhibits = [chance.randrange(_ENZYMES) if chance.random() < 0.25 else None for _ in range(drugs)]

    triples = [MARKED_SYNTHETIC]
    triples += [
        _edge("class", each, "atc_parent", "group", each // _CLASSES_IN_A_GROUP) for each in sorted(set(classes))
    ]
    for drug in range(drugs):
        triples.append((_node("drug", drug), RDF_TYPE, ex("Drug")))
        if chance.random() >= _UNDESCRIBED_SHARE:
            triples.append(_edge("drug", drug, "atc", "class", classes[drug]))
            triples.append(_edge("drug", drug, "enzyme_substrate", "enzyme", cleared_by[drug]))
            if (enzyme := inhibits[drug]) is not None:
                triples.append(_edge("drug", drug, "enzyme_inhibitor", "enzyme", enzyme))
    for one, other in combinations(range(drugs), 2):
        by_enzyme = inhibits[one] == cleared_by[other] or inhibits[other] == cleared_by[one]
        by_class = {classes[drug] // _CLASSES_IN_A_GROUP for drug in (one, other)} in _CLASHING_GROUPS
        if chance.random() < (_LISTED_SHARE if by_enzyme or by_class else _STRAY_SHARE):
            triples.append((_node("drug", one), ex("interacts_with"), _node("drug", other)))
    return triples


def _edge(head_kind: str, head: int, relation: str, tail_kind: str, tail: int) -> Triple:
    return _node(head_kind, head), f"<http://example/relation/{relation}>", _node(tail_kind, tail)


def _node(kind: str, number: int) -> Term:
    return f"<http://example/entity/{kind}_{number + 1}>"

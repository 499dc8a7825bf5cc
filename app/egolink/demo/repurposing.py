"""A synthetic graph with a planted mechanism: a compound treats a disease if it binds one of the disease's drivers.

Diseases are also associated with bystander genes, which no compound binds, and compounds bind genes off target.
"""

import random
from urllib.parse import quote

from egolink.demo import MARKED_SYNTHETIC
from egolink.graph.terms import RDF_TYPE, RDFS_LABEL, Term, Triple, literal

_DISEASES, _DRIVERS_EACH, _PATHWAYS = 24, 3, 20
_DRIVERS = _DISEASES * _DRIVERS_EACH
_BYSTANDERS, _OFF_TARGETS = range(_DRIVERS, _DRIVERS + 100), range(_DRIVERS + 100, _DRIVERS + 200)
_DOCUMENTED_SHARE = 0.8


def generate(seed: int = 0, compounds: int = 200) -> list[Triple]:
    chance = random.Random(seed)
    counts = {"compound": compounds, "disease": _DISEASES, "gene": _OFF_TARGETS.stop, "pathway": _PATHWAYS}
    triples = [MARKED_SYNTHETIC]
    for kind, count in counts.items():
        for number in range(count):
            triples.append((_node(kind, number), RDF_TYPE, f"<http://example/kind/{kind}>"))
            triples.append((_node(kind, number), RDFS_LABEL, literal(f"{kind} {number + 1}")))

    def join(source: Term, metaedge: str, kind: str, numbers: list[int]) -> None:
        triples.extend((source, f"<http://example/metaedge/{metaedge}>", _node(kind, number)) for number in numbers)

    for disease in range(_DISEASES):
        drivers = list(range(disease * _DRIVERS_EACH, (disease + 1) * _DRIVERS_EACH))
        join(_node("disease", disease), "DaG", "gene", drivers + chance.sample(_BYSTANDERS, 6))
    for compound in range(compounds):
        driver = chance.randrange(_DRIVERS)
        join(_node("compound", compound), "CbG", "gene", [driver, *chance.sample(_OFF_TARGETS, 3)])
        if chance.random() < _DOCUMENTED_SHARE:
            join(_node("compound", compound), "CtD", "disease", [driver // _DRIVERS_EACH])
    for gene in range(counts["gene"]):
        join(_node("gene", gene), "GpPW", "pathway", [chance.randrange(_PATHWAYS)])
        join(_node("gene", gene), "GiG", "gene", chance.sample(range(gene), min(gene, 2)))
    return triples


def _node(kind: str, number: int) -> Term:
    return f"<http://example/node/{quote(f'{kind.title()}::{number + 1}')}>"

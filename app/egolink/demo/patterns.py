"""Synthetic molecules in a synthetic network, with targets that two planted patterns drive."""

import random
from collections import Counter
from collections.abc import Iterator

from egolink.demo import MARKED_SYNTHETIC, ex
from egolink.graph.tables.packing import pack
from egolink.graph.terms import RDF_TYPE, Term, Triple, literal

Fact = tuple[str, ...]

_UNMEASURED, _GENES, _DISEASES, _FUNCTIONS, _TARGETS = 20, 30, 6, 15, 8
_RINGS = {"benzene": "c1ccc({})cc1", "pyridine": "c1ncc({})cc1", "furan": "c1oc({})cc1"}
_GROUPS = {"amine": "N", "ether": "OC", "halide": "Cl"}
_ONTOLOGY_LINKS = ("reg", "posreg", "negreg", "partof", "haspart")


def generate(seed: int = 0, molecules: int = 220) -> list[Triple]:
    """The stronger pattern is an interaction with a drug that has a furan ring, which no fingerprint can see."""
    chance = random.Random(seed)
    parts = {
        f"drug_{number + 1}": [
            (chance.choice(list(_GROUPS)), chance.choice(list(_RINGS))) for _ in range(chance.randint(1, 2))
        ]
        for number in range(molecules)
    }
    drugs = list(parts)
    pairs = [chance.sample(drugs, 2) for _ in range(molecules * 2 // 3)]
    facts = [fact for drug, own in parts.items() for fact in _chemistry(drug, own)]
    facts += [*(("drug_drug", *pair) for pair in pairs), *_biology(drugs, chance)]
    triples = [triple for fact in facts for triple in _triples(*fact)]
    for drug, own in parts.items():
        rings = "".join(f"C({_RINGS[ring].format(_GROUPS[group])})" for group, ring in own)
        triples.append((_entity(drug), ex("smiles"), literal(f"{'C' * chance.randint(1, 6)}{rings}C")))

    with_furan = {drug for drug, own in parts.items() if any(ring == "furan" for _, ring in own)}
    near_furan = {one for pair in pairs for one, other in (pair, pair[::-1]) if other in with_furan}
    effects = [(chance.choice((-2, 2)), chance.uniform(-2, 2)) for _ in range(_TARGETS)]
    rows = [
        [
            f"{network * (drug in near_furan) + own * (('amine', 'pyridine') in parts[drug]) + chance.gauss(0, 1):.3f}"
            for network, own in effects
        ]
        for drug in drugs[_UNMEASURED:]
    ]
    packed = pack("http://example/target/", [f"assay_{number + 1}" for number in range(_TARGETS)], rows)
    triples += [(_entity(drug), ex("measurements"), row) for drug, row in zip(drugs[_UNMEASURED:], packed, strict=True)]
    return [MARKED_SYNTHETIC, *triples]


def _chemistry(drug: str, parts: list[tuple[str, str]]) -> Iterator[Fact]:
    yield "networked", drug
    for group, ring in parts:
        yield from (("has_functional_group", drug, group), ("has_ring", drug, ring))
        yield "has_group_ring_attachment", drug, group, ring
    for predicate, kinds in zip(("has_group_count", "has_ring_count"), zip(*parts, strict=True), strict=True):
        yield from ((predicate, drug, kind, str(count)) for kind, count in Counter(kinds).items())


def _biology(drugs: list[str], chance: random.Random) -> Iterator[Fact]:
    def one(kind: str, count: int) -> str:
        return f"{kind}_{chance.randint(1, count)}"

    yield from (("drug_gene", drug, one("gene", _GENES)) for drug in chance.sample(drugs, len(drugs) * 3 // 4))
    yield from (("drug_disease", drug, one("disease", _DISEASES)) for drug in chance.sample(drugs, len(drugs) // 3))
    for kind, count in (("gene", _GENES), ("disease", _DISEASES)):
        yield from ((f"{kind}_function", f"{kind}_{at + 1}", one("function", _FUNCTIONS)) for at in range(count))
    yield from (("isa", f"function_{number}", f"function_{number // 2}") for number in range(2, _FUNCTIONS + 1))
    yield from ((link, one("function", _FUNCTIONS), one("function", _FUNCTIONS)) for link in _ONTOLOGY_LINKS)


def _triples(name: str, *arguments: str) -> Iterator[Triple]:
    """As the table `facts` would give them."""
    predicate, (first, *others) = f"<http://example/predicate/{name}>", map(_entity, arguments)
    yield from ((predicate, RDF_TYPE, ex("Predicate")), (first, ex("subject_of"), predicate))
    if others:
        yield first, predicate, others[0]
    if len(others) > 1:
        both = f"<http://example/property/{name}+{arguments[1]}>"
        yield from ((first, both, others[1]), (both, ex("predicate"), predicate), (both, ex("second"), others[0]))


def _entity(name: str) -> Term:
    return f"<http://example/entity/{name}>"

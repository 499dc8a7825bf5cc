"""A synthetic lung-cancer cohort whose responses depend on documented and on chained drug interactions."""

import math
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from egolink.demo import DATASET, MARKED_SYNTHETIC, ex
from egolink.graph.terms import RDF_TYPE, RDFS_LABEL, XSD, Term, Triple, literal

_ALT_LABEL = "<http://www.w3.org/2004/02/skos/core#altLabel>"

# The log-odds of a low effect. The count is capped, so that a few crowded regimens do not carry all the signal.
_BASELINE = -2.0
_PER_DOCUMENTED, _MOST_DOCUMENTED = 0.4, 3
_ANY_CHAINED = 2.5

_UNKNOWN_RESPONSE_SHARE = 0.04
_NEXT_LINE_SHARE = 0.2


class Interaction(NamedTuple):
    precipitant: str
    effect: str
    impact: str
    object: str

    @property
    def raises_exposure(self) -> bool:
        return (self.effect in ("serum_concentration", "absorption")) == (self.impact == "increase")


@dataclass(frozen=True)
class Treatment:
    patient: int
    line: int
    drugs: list[str]
    risk: float
    """The probability of a low effect, from which `response` was drawn."""
    response: str | None


def generate(seed: int = 0, treatments: int = 1000) -> list[Triple]:
    """The catalogue and a cohort drawn over it. A few treatments have no response, and are there to be predicted."""
    formulary = _formulary()
    triples = [
        MARKED_SYNTHETIC,
        (DATASET, "<http://purl.org/dc/terms/modified>", literal(str(formulary["date"]), datatype=XSD + "date")),
        *_catalogue_triples(formulary),
    ]
    for number, treatment in enumerate(draw_cohort(seed, treatments), 1):
        triples += _treatment_triples(number, treatment)
    return triples


def draw_cohort(seed: int, treatments: int) -> Iterator[Treatment]:
    formulary, rng = _formulary(), random.Random(seed)
    interactions = _interactions(formulary)
    backbones, weights = zip(*formulary["backbones"].items(), strict=True)
    patient = line = 0
    for _ in range(treatments):
        patient, line = (patient, line + 1) if line and rng.random() < _NEXT_LINE_SHARE else (patient + 1, 1)
        drugs = rng.choices(backbones, weights)[0].split(" + ")
        drugs += [
            rng.choice(need["drugs"]) for need in formulary["co_medication"].values() if rng.random() < need["share"]
        ]
        risk = _risk([ddi for ddi in interactions if ddi.precipitant in drugs and ddi.object in drugs])
        response = "low_effect" if rng.random() < risk else "effective"
        yield Treatment(patient, line, drugs, risk, None if rng.random() < _UNKNOWN_RESPONSE_SHARE else response)


def _risk(documented: list[Interaction]) -> float:
    log_odds = (
        _BASELINE + _PER_DOCUMENTED * min(len(documented), _MOST_DOCUMENTED) + _ANY_CHAINED * bool(_chained(documented))
    )
    return 1 / (1 + math.exp(-log_odds))


def _chained(documented: list[Interaction]) -> set[Interaction]:
    """What follows along chains that push exposure one way. The data must not depend on the engine that it tests."""
    reached = set(documented)
    frontier = set(documented)
    while frontier:
        frontier = {
            step._replace(precipitant=chain.precipitant)
            for chain in frontier
            for step in documented
            if chain.object == step.precipitant
            and chain.precipitant != step.object
            and chain.raises_exposure == step.raises_exposure
        } - reached
        reached |= frontier
    return reached.difference(documented)


def _formulary() -> dict[str, Any]:
    return tomllib.loads(files("egolink.demo").joinpath("lung_cancer.toml").read_text(encoding="utf-8"))


def _interactions(formulary: dict[str, Any]) -> list[Interaction]:
    return [
        Interaction(precipitant, effect, impact, affected)
        for effect, impacts in formulary["interactions"].items()
        for impact, precipitants in impacts.items()
        for precipitant, objects in precipitants.items()
        for affected in objects
    ]


def _catalogue_triples(formulary: dict[str, Any]) -> Iterator[Triple]:
    interactions = _interactions(formulary)
    drugs = {drug for ddi in interactions for drug in (ddi.precipitant, ddi.object)}
    drugs.update(drug for backbone in formulary["backbones"] for drug in backbone.split(" + "))
    drugs.update(drug for need in formulary["co_medication"].values() for drug in need["drugs"])
    for drug in sorted(drugs):
        yield _node("drug", drug), RDF_TYPE, ex("Drug")
        yield _node("drug", drug), RDFS_LABEL, literal(drug)
        for synonym in formulary["synonyms"].get(drug, ()):
            yield _node("drug", drug), _ALT_LABEL, literal(synonym)
    for ddi in interactions:
        node = _node("ddi", "-".join(ddi))
        yield node, RDF_TYPE, ex("DDI")
        yield node, ex("precipitant_drug"), _node("drug", ddi.precipitant)
        yield node, ex("object_drug"), _node("drug", ddi.object)
        yield node, ex("effect"), ex(ddi.effect)
        yield node, ex("impact"), ex(ddi.impact)


def _treatment_triples(number: int, treatment: Treatment) -> Iterator[Triple]:
    node = _node("treatment", f"synthetic-{number:04}")
    yield node, RDF_TYPE, ex("Treatment")
    yield node, ex("patient"), _node("patient", f"synthetic-patient-{treatment.patient:04}")
    yield node, ex("line"), literal(str(treatment.line), datatype=XSD + "integer")
    if treatment.response:
        yield node, ex("has_response"), ex(treatment.response)
    for drug in treatment.drugs:
        yield _node("drug", drug), ex("part_of"), node


def _node(kind: str, name: str) -> Term:
    return f"<http://example/{kind}/{name}>"

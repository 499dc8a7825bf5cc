"""Synthetic cohorts whose response follows a known formula, for measuring predictors and verdicts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from egolink.datalog.engine import evaluate
from egolink.datalog.parser import load_program
from egolink.graph.dictionary import Dictionary, Ids, Rows
from egolink.graph.rows import union
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge
from egolink.predict.predictions import Floats
from egolink.predict.settings import PredictorSettings, Target

RULES = Path(__file__).parents[1] / "queries" / "treatments" / "paper.dl"
TARGET = Target(property="http://example/#has_response", entity="treatment")
PREDICTOR = PredictorSettings(documented=("part_of", "ddi"), deduced=("deduced",), members="part_of", member="drug")

# The first four raise the exposure to a drug, and the others lower it.
MECHANISMS = {
    ("metabolism", "decrease"): 0.42,
    ("serum_concentration", "increase"): 0.22,
    ("excretion", "decrease"): 0.04,
    ("absorption", "increase"): 0.01,
    ("metabolism", "increase"): 0.14,
    ("serum_concentration", "decrease"): 0.14,
    ("excretion", "increase"): 0.01,
    ("absorption", "decrease"): 0.02,
}
INTERACTING_PAIRS = 0.2
LOG_ODDS_SPREAD = 1.5

Random = np.random.Generator
Mask = NDArray[np.bool_]


def term(name: str) -> str:
    return f"<http://example/#{name}>"


@dataclass(frozen=True, eq=False)
class Regimens:
    """Treatments with their documented and deduced interactions, but no responses."""

    basic: Knowledge
    enriched: Knowledge
    treatments: Ids
    drugs: Ids
    raising: Mask
    """For each deduced fact."""

    @property
    def deduced(self) -> Rows:
        return self.enriched.deduced["deduced"]

    def total(self, treatments: Ids, weights: Floats | Mask) -> Floats:
        """For each treatment, the sum of the weights of its facts."""
        return np.bincount(treatments, weights, minlength=len(self.basic.terms))[self.treatments]

    def count(self, chosen: Mask) -> Floats:
        """For each treatment, the number of its deduced facts that are chosen."""
        return self.total(self.deduced[:, 0], chosen)

    def drug_sum(self, effects: Floats) -> Floats:
        drugs, treatments = self.basic.documented["part_of"].T
        return self.total(treatments, effects[np.searchsorted(self.drugs, drugs)])


@dataclass(frozen=True, eq=False)
class Cohort:
    basic: Knowledge
    enriched: Knowledge
    examples: Examples
    probabilities: Floats
    """Of `low_effect`, from which the labels were drawn."""


def draw_regimens(random: Random, treatments: int, drugs: int) -> Regimens:
    """Treatments of five to nine drugs. Some drugs are given, act on others, or are acted on far more than most."""
    terms = Dictionary()
    drug_ids = terms.encode(term(f"drug{number}") for number in range(drugs))
    treatment_ids = terms.encode(term(f"treatment{number:07}") for number in range(treatments))
    mechanisms = terms.encode_rows([(term(effect), term(impact)) for effect, impact in MECHANISMS], 2)

    popularity, acts, acted_on = random.lognormal(0, 0.6, (3, drugs))
    chances = np.outer(acts / acts.mean(), acted_on / acted_on.mean()) * INTERACTING_PAIRS * (1 - np.eye(drugs))
    pairs = drug_ids[np.argwhere(random.random((drugs, drugs)) < chances)]
    # Most of a drug's interactions share one mechanism.
    usual, other = (random.choice(len(mechanisms), n, p=list(MECHANISMS.values())) for n in (drugs, len(pairs)))
    kinds = mechanisms[np.where(random.random(len(pairs)) < 0.6, usual[pairs[:, 0] - drug_ids[0]], other)]
    nodes = terms.encode(term(f"ddi{number}") for number in range(len(pairs)))

    preferred = np.argsort(random.exponential(size=(treatments, drugs)) / popularity, axis=1)[:, :9]
    owners, places = np.nonzero(np.arange(9) < random.integers(5, 10, (treatments, 1)))
    part_of = np.column_stack([drug_ids[preferred[owners, places]], treatment_ids[owners]])

    parts = {"precipitant": pairs[:, 0], "object": pairs[:, 1], "effect": kinds[:, 0], "impact": kinds[:, 1]}
    facts = {name: np.column_stack([nodes, column]) for name, column in parts.items()}
    facts |= {"part_of": part_of, "rule1": mechanisms[:4], "rule2": mechanisms[4:]}
    program = load_program(RULES)
    empty = {name: np.empty((0, arity), np.int32) for name, arity in program.inputs.items()}
    found = evaluate(program, empty | facts, terms, ["ddi", "deduced"])

    documented, deduced = {"part_of": part_of, "ddi": found["ddi"]}, terms.sort_rows(found["deduced"])
    triples = union(_edges(terms, "part_of", *part_of.T), _interaction_triples(terms, found["ddi"]))
    return Regimens(
        Knowledge(terms, triples, documented, {}),
        Knowledge(terms, union(triples, _interaction_triples(terms, deduced)), documented, {"deduced": deduced}),
        treatment_ids,
        drug_ids,
        (deduced[:, None, 2:4] == mechanisms[:4]).all(axis=2).any(axis=1),
    )


def _edges(terms: Dictionary, predicate: str, heads: Ids, tails: Ids) -> Rows:
    return np.column_stack([heads, np.full_like(heads, terms.add(term(predicate))), tails])


def _interaction_triples(terms: Dictionary, facts: Rows) -> Rows:
    nodes = terms.encode(term("ddi_" + "_".join(map(str, row))) for row in facts[:, 1:].tolist())
    described = zip(["precipitant_drug", "effect", "impact", "object_drug"], facts[:, 1:].T, strict=True)
    links = _edges(terms, "hasInteraction", facts[:, 0], nodes)
    return union(links, *(_edges(terms, predicate, nodes, values) for predicate, values in described))


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() or 1)


def _coin_flip(regimens: Regimens, random: Random) -> Floats:
    return np.zeros(len(regimens.treatments))


def _all_drugs(regimens: Regimens, random: Random) -> Floats:
    """Their mean is not zero, so the number of drugs matters too."""
    return regimens.drug_sum(random.normal(random.uniform(-1, 1), 1, len(regimens.drugs)))


def _few_drugs(regimens: Regimens, random: Random) -> Floats:
    effects = np.zeros(len(regimens.drugs))
    effects[random.choice(len(effects), 8, replace=False)] = random.normal(size=8)
    return regimens.drug_sum(effects)


def _interacting_drugs(regimens: Regimens, random: Random) -> Floats:
    """The hardest null: a drug's effect grows with its part in deduced facts, which thus stand in for it well."""
    involved = np.bincount(regimens.deduced[:, [1, 4]].ravel(), minlength=len(regimens.basic.terms))[regimens.drugs]
    given = np.bincount(regimens.basic.documented["part_of"][:, 0], minlength=len(regimens.basic.terms))
    return regimens.drug_sum(involved / given[regimens.drugs].clip(1))


def _by_mechanism(regimens: Regimens, random: Random) -> Floats:
    raising, lowering = regimens.count(regimens.raising), regimens.count(~regimens.raising)
    return raising.clip(max=6) * random.uniform(0.3, 1) + lowering.clip(max=3) * random.choice([-1, 1])


def _saturating(regimens: Regimens, random: Random) -> Floats:
    return np.tanh(regimens.count(regimens.raising) / random.uniform(1, 4))


def _threshold(regimens: Regimens, random: Random) -> Floats:
    return 1.0 * (regimens.count(regimens.raising) >= random.integers(1, 4))


def _sensitive_drugs(regimens: Regimens, random: Random) -> Floats:
    """Deduced facts matter only when they hit one of six drugs, which are among the most often hit."""
    hit, counts = np.unique(regimens.deduced[:, 4], return_counts=True)
    sensitive = random.choice(hit[np.argsort(-counts, kind="stable")[:20]], 6, replace=False)
    return regimens.count(np.isin(regimens.deduced[:, 4], sensitive)).clip(max=2)


def _with_drug_effects(regimens: Regimens, random: Random) -> Floats:
    drugs = _all_drugs if random.random() < 0.5 else _few_drugs
    return _standard(np.log1p(regimens.count(regimens.raising))) + 0.5 * _standard(drugs(regimens, random))


Effect = Callable[[Regimens, Random], Floats]
NO_EFFECT: dict[str, Effect] = {"coin flip": _coin_flip}
DRUG_EFFECTS: dict[str, Effect] = {
    "all drugs": _all_drugs,
    "a few drugs": _few_drugs,
    "interacting drugs": _interacting_drugs,
}
DEDUCED_EFFECTS: dict[str, Effect] = {
    "counts by mechanism": _by_mechanism,
    "saturation": _saturating,
    "threshold": _threshold,
    "sensitive drugs": _sensitive_drugs,
    "with drug effects": _with_drug_effects,
}


def generate(effect: Effect, seed: int, *, treatments: int = 1500, drugs: int = 120) -> Cohort:
    random = np.random.default_rng(seed)
    regimens = draw_regimens(random, treatments, drugs)
    probabilities = expit(LOG_ODDS_SPREAD * _standard(effect(regimens, random)) + random.uniform(-0.8, 0.8))
    responses = np.where(random.random(treatments) < probabilities, term("low_effect"), term("effective")).tolist()
    terms = regimens.basic.terms
    rows = list(zip(terms.decode(regimens.treatments), responses, strict=True))
    examples = Examples.from_labels(("subject", "value"), rows, terms, TARGET)
    return Cohort(regimens.basic, regimens.enriched, examples, probabilities)

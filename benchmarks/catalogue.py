"""A seeded catalogue and cohort of the size that Rivas et al. worked with, and what their rules must deduce from it.

The truth is worked out here by a plain search, with none of egolink's code.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

EX = "http://example/#"
DDIS, DRUGS, DRUGS_IN_USE, TREATMENTS = 1_550_000, 8_453, 500, 100_000

RAISES_TOXICITY = [
    ("serum_concentration", "increase"),
    ("metabolism", "decrease"),
    ("absorption", "increase"),
    ("excretion", "decrease"),
]
LOWERS_EFFECTIVENESS = [
    (effect, {"increase": "decrease", "decrease": "increase"}[way]) for effect, way in RAISES_TOXICITY
]
KINDS = [*RAISES_TOXICITY, *LOWERS_EFFECTIVENESS, ("qt_prolongation", "increase")]
_RULE_OF_KIND = [1] * 4 + [2] * 4 + [None]

# Together these give about 10 documented and 9 deduced facts per treatment.
_DRUGS_PER_TREATMENT = (3, 11)
_SHARE_OF_PAIRS_IN_USE = 0.208
_KIND_SHARES = [0.115] * 4 + [0.09] * 4 + [0.18]

Fact = tuple[str, str, str, str, str]
"""The IRIs of a treatment, precipitant, effect, impact and object: a row of deduced.csv."""


def drug_iri(number: int) -> str:
    return f"http://example/Drug/D{number}"


def drug_name(number: int) -> str:
    return f"drug {number}"


def treatment_iri(number: int) -> str:
    return f"http://example/Treatment/t{number}"


@dataclass(frozen=True)
class Catalogue:
    """Drugs are numbers, and treatments draw evenly on those below `drugs_in_use`."""

    drugs: int
    drugs_in_use: int
    ddis: NDArray[np.int64]
    """A row per DDI: precipitant, object, and position in KINDS."""
    treatments: list[list[int]]
    effective: list[bool]
    """Drawn at random, so there is nothing to learn."""

    @property
    def ddis_in_use(self) -> NDArray[np.int64]:
        used = sorted({drug for drugs in self.treatments for drug in drugs})
        return self.ddis[np.isin(self.ddis[:, :2], used).all(axis=1)]

    def write(self, path: Path) -> None:
        """As Turtle, in the vocabulary of the `treatments` project."""
        with path.open("w", encoding="utf-8") as file:
            file.write(f"@prefix ex: <{EX}> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n")
            file.write("<urn:egolink:dataset> <urn:egolink:synthetic> true .\n")
            for drug in range(self.drugs):
                file.write(f'<{drug_iri(drug)}> a ex:Drug ; rdfs:label "{drug_name(drug)}" .\n')
            for number, (precipitant, affected, kind) in enumerate(map(np.ndarray.tolist, self.ddis)):
                effect, impact = KINDS[kind]
                file.write(
                    f"<http://example/DDI/x{number}> a ex:DDI ; ex:precipitant_drug <{drug_iri(precipitant)}> ; "
                    f"ex:object_drug <{drug_iri(affected)}> ; ex:effect ex:{effect} ; ex:impact ex:{impact} .\n"
                )
            for number, drugs in enumerate(self.treatments):
                treatment = f"<{treatment_iri(number)}>"
                response = "effective" if self.effective[number] else "low_effect"
                file.write(f"{treatment} a ex:Treatment ; ex:has_response ex:{response} .\n")
                file.writelines(f"<{drug_iri(drug)}> ex:part_of {treatment} .\n" for drug in drugs)

    def documented_among(self, drugs: list[int]) -> set[tuple[int, int, int]]:
        """The (precipitant, object, kind) of each DDI within a regimen of any of the catalogue's drugs."""
        pairs = np.array([first * self.drugs + second for first in drugs for second in drugs])
        at = np.searchsorted(self._pairs, pairs).clip(max=len(self._pairs) - 1)
        return set(map(tuple, self.ddis[at[self._pairs[at] == pairs]].tolist()))

    def deduced_among(self, drugs: list[int]) -> set[tuple[int, int, int]]:
        """Follow chains within one rule class. A chain never returns to its start, and ends in its last DDI's kind."""
        documented = self.documented_among(drugs)
        onward: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for precipitant, affected, kind in documented:
            if rule := _RULE_OF_KIND[kind]:
                onward[rule, precipitant].append((affected, kind))
        reached = set()
        for (rule, start), first_steps in onward.items():
            waiting = list(first_steps)
            while waiting:
                drug, kind = waiting.pop()
                if drug != start and (start, drug, kind) not in reached:
                    reached.add((start, drug, kind))
                    waiting += onward.get((rule, drug), [])
        return reached - documented

    def deduced(self) -> Iterator[Fact]:
        for number, drugs in enumerate(self.treatments):
            for precipitant, affected, kind in self.deduced_among(drugs):
                effect, impact = KINDS[kind]
                yield treatment_iri(number), drug_iri(precipitant), EX + effect, EX + impact, drug_iri(affected)

    @cached_property
    def _pairs(self) -> NDArray[np.int64]:
        return self.ddis[:, 0] * self.drugs + self.ddis[:, 1]


def generate(scale: float = 1.0, seed: int = 0) -> Catalogue:
    """DDIs and treatments grow with `scale`, and drugs with its root, so that each treatment stays as dense."""
    random = np.random.default_rng(seed)
    drugs, in_use = (round(count * math.sqrt(scale)) for count in (DRUGS, DRUGS_IN_USE))

    def draw_pairs(count: int, among: int, skipping: int) -> NDArray[np.int64]:
        """Distinct ordered pairs of drugs below `among` that are not both below `skipping`."""
        first, second = np.divmod(random.choice(among * among, min(2 * count, among * among), replace=False), among)
        return np.column_stack([first, second])[(first != second) & (np.maximum(first, second) >= skipping)][:count]

    inner = draw_pairs(round(_SHARE_OF_PAIRS_IN_USE * in_use * (in_use - 1)), in_use, 0)
    pairs = np.concatenate([inner, draw_pairs(round(DDIS * scale) - len(inner), drugs, in_use)])
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    kinds = random.choice(len(KINDS), len(pairs), p=_KIND_SHARES)
    sizes = random.integers(*_DRUGS_PER_TREATMENT, round(TREATMENTS * scale), endpoint=True)
    treatments = [random.choice(in_use, size, replace=False).tolist() for size in sizes]
    return Catalogue(
        drugs, in_use, np.column_stack([pairs, kinds]), treatments, (random.random(len(sizes)) < 0.5).tolist()
    )

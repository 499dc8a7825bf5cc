"""Regimen checks through real HTTP, with a catalogue of the paper's size behind `egolink serve`.

python -m benchmarks.service [--scale 0.1] [--seconds 10]
"""

import argparse
import itertools
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np

from benchmarks.catalogue import EX, KINDS, Catalogue, drug_iri, drug_name, generate
from tests.support.commands import egolink
from tests.support.service import Service, serving

DRUGS_IN_A_REGIMEN = 10
CLIENTS = 20
TREATMENTS_FOR_TRAINING = 1000


class Exchange(NamedTuple):
    drugs: list[int]
    seconds: float
    response: httpx.Response | None
    """None if the connection failed."""


def train(catalogue: Catalogue, folder: Path) -> None:
    """A model that does not beat chance is never asked, so plant a signal: then the timing includes the prediction."""
    treatments = catalogue.treatments[:TREATMENTS_FOR_TRAINING]
    effective = [len(catalogue.deduced_among(drugs)) < 4 for drugs in treatments]
    cohort = replace(catalogue, treatments=treatments, effective=effective)
    replace(cohort, ddis=cohort.ddis_in_use).write(folder / "cohort.ttl")
    egolink("run", "--data", folder / "cohort.ttl", "--out", folder / "out", "--epochs", 2)


def ask(service: Service, among: int, seed: int, *, checks: int | None = None, until: float = np.inf) -> list[Exchange]:
    """One client's checks, each of a new regimen and sent as soon as the last is answered."""
    draw, exchanges = random.Random(seed), []
    with service.client() as client:
        while len(exchanges) != checks and time.monotonic() < until:
            drugs, start = draw.sample(range(among), DRUGS_IN_A_REGIMEN), time.perf_counter()
            try:
                response = client.post("/api/check", json={"members": list(map(drug_name, drugs))})
            except httpx.TransportError:
                response = None
            exchanges.append(Exchange(drugs, time.perf_counter() - start, response))
    return exchanges


def is_right(catalogue: Catalogue, drugs: list[int], answer: dict[str, Any]) -> bool:
    """Compares the regimen and each of its variants with a plain search that shares no code with egolink."""
    for kind, truth in (("documented", catalogue.documented_among), ("deduced", catalogue.deduced_among)):
        views = [(drugs, answer[kind])]
        for drug, variant in zip(drugs, answer["left_out"], strict=True):
            kept = [edge for at, edge in enumerate(answer[kind]) if at not in variant[kind]["lost"]]
            views.append(([other for other in drugs if other != drug], kept + variant[kind]["gained"]))
        for regimen, edges in views:
            expected = [
                (drug_iri(first), EX + KINDS[at][0], EX + KINDS[at][1], drug_iri(second))
                for first, second, at in truth(regimen)
            ]
            if sorted(tuple(edge["columns"].values()) for edge in edges) != sorted(expected):
                return False
    asked = [member["id"] for member in answer["members"]] == list(map(drug_iri, drugs))
    return asked and answer["prediction"]["status"] == "predicted"


def table_row(title: str, catalogue: Catalogue, exchanges: list[Exchange]) -> str:
    answers = [(drugs, response.json()) for drugs, _, response in exchanges if response and response.is_success]
    edges = [np.mean([len(answer[kind]) for _, answer in answers]) for kind in ("documented", "deduced")]
    milliseconds = np.percentile([1000 * exchange.seconds for exchange in exchanges], [50, 95, 100])
    wrong = sum(not is_right(catalogue, *pair) for pair in answers)
    figures = [f"{figure:,.0f}" for figure in (len(exchanges), *edges, *milliseconds)]
    return f"| {' | '.join([title, *figures, str(len(exchanges) - len(answers)), str(wrong)])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the full catalogue and cohort")
    parser.add_argument("--checks", type=int, default=300, help="how many the single client sends, for each row")
    parser.add_argument("--seconds", type=float, default=60, help="how long the twenty clients go on")
    arguments = parser.parse_args()
    catalogue = generate(arguments.scale)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        train(catalogue, folder)
        catalogue.write(folder / "all.ttl")
        start = time.perf_counter()
        with serving(folder / "log", "--data", folder / "all.ttl", "--out", folder / "out") as service:
            loading, in_use = time.perf_counter() - start, catalogue.drugs_in_use
            rows = {
                "One client, any drugs": ask(service, catalogue.drugs, 0, checks=arguments.checks),
                "One client, drugs in use": ask(service, in_use, 0, checks=arguments.checks),
            }
            until = time.monotonic() + arguments.seconds
            with ThreadPoolExecutor(CLIENTS) as pool:
                each = pool.map(lambda seed: ask(service, in_use, seed, until=until), range(1, CLIENTS + 1))
                rows[f"{CLIENTS} clients for {arguments.seconds:.0f} s, drugs in use"] = [*itertools.chain(*each)]
    print(f"{len(catalogue.ddis):,} DDIs and {len(catalogue.treatments):,} treatments, loaded in {loading:.0f} s.")
    print(f"A check has {DRUGS_IN_A_REGIMEN} drugs, with proofs, the prediction, and each drug left out.\n")
    print("| Load | Checks | Documented | Deduced | Median ms | p95 ms | Slowest ms | Errors | Wrong answers |")
    print("|---|" + "--:|" * 8)
    for title, exchanges in rows.items():
        print(table_row(title, catalogue, exchanges))


if __name__ == "__main__":
    main()

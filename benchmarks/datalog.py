"""The rule engine beside Nemo, clingo and pyDatalog: `python -m benchmarks.datalog [--scale 0.1]`.

Each engine runs in a fresh process, from integer facts in memory to results in its own kind of Python object. Nemo
takes no facts from Python, so it reads CSV files that were just written. All engines must give the same facts.
"""

import argparse
import hashlib
import re
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.datalog_workloads import WORKLOADS, Tables, Workload

_SIZES = {"treatments": 100_000, "transitive closure": 1_500, "same generation": 5_000, "chain": 1_000}
_PYDATALOG_TREATMENTS = 1_000


@dataclass
class Measurement:
    seconds: float = 0
    cpu_seconds: float = 0
    reasoning_seconds: float = 0
    """Before the results are brought into Python."""
    megabytes: float = 0
    facts_in: int = 0
    facts_out: int = 0
    digest: str = field(default="", repr=False)

    @contextmanager
    def timed(self) -> Iterator[Callable[[], None]]:
        """Yields the function to call when reasoning ends."""
        start, cpu_start = time.perf_counter(), time.process_time()

        def reasoned() -> None:
            self.reasoning_seconds = time.perf_counter() - start

        yield reasoned
        self.seconds, self.cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        self.megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run_egolink(engine: str, workload: Workload, facts: Tables, folder: Path, measurement: Measurement) -> ArrayLike:
    from egolink.datalog.parser import load_program
    from egolink.graph.dictionary import Dictionary

    evaluate = import_module(f"egolink.datalog.{engine}").evaluate
    terms = Dictionary(f"<urn:n:{number}>" for number in range(1 + max(rows.max() for rows in facts.values())))
    (folder / "rules.dl").write_text(workload.rules)
    with measurement.timed() as reasoned:
        program = load_program(workload.rule_file or folder / "rules.dl")
        results = evaluate(program, facts, terms, [workload.output])[workload.output]
        reasoned()
    return results


def run_nemo(workload: Workload, facts: Tables, folder: Path, measurement: Measurement) -> ArrayLike:
    from nmo_python import NemoEngine, load_string

    rules = re.sub(r"\b([A-Z])\b", r"?\1", workload.rules).replace("not ", "~")
    for relation, rows in facts.items():
        np.savetxt(folder / f"{relation}.csv", rows, fmt="%d", delimiter=",")
        rules += f'@import {relation} :- csv{{resource="{folder / relation}.csv", format=(int, int)}} .\n'
    with measurement.timed() as reasoned:
        engine = NemoEngine(load_string(f"{rules}@output {workload.output} ."))
        engine.reason()
        reasoned()
        return list(engine.result(workload.output))


def run_clingo(workload: Workload, facts: Tables, folder: Path, measurement: Measurement) -> ArrayLike:
    from clingo import Control

    text = "".join(f"{relation}({x},{y})." for relation, rows in facts.items() for x, y in rows.tolist())
    with measurement.timed() as reasoned:
        control = Control(["--warn=none"])
        control.add(text + workload.rules)
        # Grounding alone decides a stratified program.
        control.ground()
        reasoned()
        symbols = [atom.symbol for atom in control.symbolic_atoms.by_signature(workload.output, workload.arity)]
    return [str(symbol).partition("(")[2][:-1].split(",") for symbol in symbols]


ENGINES = {
    "egolink": partial(run_egolink, "engine"),
    "Nemo": run_nemo,
    "clingo": run_clingo,
    "pyDatalog": partial(run_egolink, "pydatalog"),
}


def measure(engine: str, name: str, size: int) -> Measurement:
    facts = WORKLOADS[name].generate(size)
    measurement = Measurement(facts_in=sum(map(len, facts.values())))
    with tempfile.TemporaryDirectory() as folder:
        rows = np.array(ENGINES[engine](WORKLOADS[name], facts, Path(folder), measurement), np.int32)
    measurement.facts_out = len(rows)
    measurement.digest = hashlib.sha256(rows[np.lexsort(rows.T)].tobytes()).hexdigest()
    return measurement


def compare(name: str, size: int, engines: list[str]) -> dict[str, Measurement]:
    results: dict[str, Measurement] = {}
    for engine in engines:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
            result = results[engine] = process.submit(measure, engine, name, size).result()
        ours = results["egolink"]
        if result.digest != ours.digest:
            raise SystemExit(f"{engine} and egolink disagree on {name}.")
        print(
            f"| {name}, {size:,} | {engine} | {result.facts_in:,} | {result.facts_out:,} | {result.seconds:.2f} "
            f"| {result.cpu_seconds:.2f} | {result.reasoning_seconds:.2f} | {result.megabytes:,.0f} "
            f"| {result.seconds / ours.seconds:.1f} |",
            flush=True,
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of each workload")
    scale = parser.parse_args().scale
    print(
        "| Workload | Engine | Facts in | Facts out | Seconds | CPU s | Reasoning s | Peak MB | Time over egolink's |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    results = {name: compare(name, round(size * scale), ["egolink", "Nemo", "clingo"]) for name, size in _SIZES.items()}
    size = round(_PYDATALOG_TREATMENTS * scale)
    slow = compare("treatments, catalogue joined", size, ["egolink", "pyDatalog"])["pyDatalog"]
    ours_rate, slow_rate = (run.facts_out / run.seconds for run in (results["treatments"]["egolink"], slow))
    print(
        f"\nDeduced facts a second, each on its largest run: egolink {ours_rate:,.0f}, pyDatalog {slow_rate:,.0f} "
        f"({ours_rate / slow_rate:,.0f} times)."
    )


if __name__ == "__main__":
    main()

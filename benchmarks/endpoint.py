"""Extract, deduce and publish at the paper's scale: the real `egolink deduce` against the stack's own Virtuoso.

python -m benchmarks.endpoint [--scale 0.1] [--row-cap 10000]
"""

import argparse
import csv
import json
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.catalogue import Catalogue, generate
from egolink.store.endpoint import EndpointStore
from egolink.store.publishing import Publisher
from tests.support.stack import Stack

PROJECT = "treatments"
SOURCE = f"urn:egolink:source:{PROJECT}"
TRIPLES_PER_DEDUCED_DDI = 5


@dataclass(frozen=True)
class Measured:
    seconds: float
    stages: dict[str, float]
    cpu_seconds: float
    server_cpu_seconds: float
    peak_bytes: int
    facts: dict[str, int]


def cpu_seconds_of(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def bulk_load(stack: Stack, catalogue: Catalogue) -> None:
    path = stack.volume("database") / "source.ttl"
    catalogue.write(path)
    stack.sql(f"ld_dir('.', '{path.name}', '{SOURCE}');\nrdf_loader_run();\ncheckpoint;\n")
    path.unlink()


def drop_a_treatment(stack: Stack, catalogue: Catalogue) -> None:
    treatment = next(catalogue.deduced())[0]
    EndpointStore(stack.connection("loader")).update(
        f"DELETE WHERE {{ GRAPH <{SOURCE}> {{ ?drug ?p <{treatment}> }} }}"
    )


def measure(stack: Stack, server_pid: int) -> Measured:
    start, server_start = time.perf_counter(), cpu_seconds_of(server_pid)
    _, status, usage = os.wait4(stack.start("deduce").pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(stack.log("deduce"))
    record = json.loads((stack.volume("out") / PROJECT / "run.json").read_text())
    return Measured(
        seconds,
        record["seconds"],
        usage.ru_utime + usage.ru_stime,
        cpu_seconds_of(server_pid) - server_start,
        usage.ru_maxrss * 1024,
        record["facts"],
    )


def compare_with_truth(stack: Stack, catalogue: Catalogue, run: Measured) -> str:
    truth = sorted(catalogue.deduced())
    with (stack.volume("out") / PROJECT / "deduced.csv").open(newline="") as file:
        found = sorted(map(tuple, list(csv.reader(file))[1:]))
    triples = len(truth) + TRIPLES_PER_DEDUCED_DDI * len({fact[1:] for fact in truth})
    publication = Publisher(EndpointStore(stack.connection("reader")), PROJECT, "deductions").current()
    checks = {
        "deduced.csv is not the generator's truth": found == truth,
        "the publication has the wrong size": publication is not None and publication.triples == triples,
        "the DDIs read are not exactly those in use": run.facts["precipitant"] == len(catalogue.ddis_in_use),
    }
    if failures := [failure for failure, passed in checks.items() if not passed]:
        raise SystemExit(f"Wrong result: {'; '.join(failures)}.")
    documented = sum(len(catalogue.documented_among(drugs)) for drugs in catalogue.treatments)
    return (
        f"{len(catalogue.ddis):,} DDIs among {catalogue.drugs:,} drugs, of which {run.facts['precipitant']:,} were "
        f"read; {len(catalogue.treatments):,} treatments over {catalogue.drugs_in_use} drugs; "
        f"{documented:,} documented and {len(truth):,} deduced facts, equal to the generator's truth; "
        f"{triples:,} triples published."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the paper's size")
    parser.add_argument("--row-cap", type=int, help="Virtuoso's ResultSetMaxRows; the stack has none")
    options = parser.parse_args()
    catalogue = generate(options.scale)
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        if options.row_cap:
            with (stack.folder / "virtuoso/virtuoso.ini").open("a") as ini:
                ini.write(f"ResultSetMaxRows = {options.row_cap}\n")
        stack.run("setup")
        with stack.serving("virtuoso") as server:
            bulk_load(stack, catalogue)
            runs = {name: measure(stack, server.pid) for name in ("First", "Again, unchanged")}
            print(compare_with_truth(stack, catalogue, runs["First"]))
            drop_a_treatment(stack, catalogue)
            runs["After one treatment changed"] = measure(stack, server.pid)

    print("\n| Run | Whole process | Extract | Deduce | Publish | egolink's CPU | Virtuoso's CPU | Peak memory |")
    print("|---" * 8 + "|")
    for name, run in runs.items():
        stages = [run.stages[stage] for stage in ("extract", "deduce", "publish")]
        times = " | ".join(
            f"{seconds:.1f} s" for seconds in (run.seconds, *stages, run.cpu_seconds, run.server_cpu_seconds)
        )
        print(f"| {name} | {times} | {run.peak_bytes / 1e9:.2f} GB |")


if __name__ == "__main__":
    main()

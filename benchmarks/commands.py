"""Every command and project as a whole process, on generated data of the usual size and of ten times that.

python -m benchmarks.commands [--project treatments]... [--seed 99]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from egolink.demo import ddi, links, lung_cancer, patients, patterns, repurposing
from egolink.graph.terms import Triple, local_name, text_of
from tests.support.commands import EGOLINK, VIRTUOSO_ACCOUNTS
from tests.support.servers import virtuoso

Command = Sequence[str | Path]

# Linux counts a parent's memory in its child's peak, so a small process starts each command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

GENERATORS: dict[str, Callable[[int, int], list[Triple]]] = {
    "treatments": lambda seed, scale: lung_cancer.generate(seed, 1000 * scale),
    "links": lambda seed, scale: links.generate(seed, 80 * scale),
    # The pairs grow with the square of the drugs.
    "ddi": lambda seed, scale: ddi.generate(seed, round(150 * scale**0.5)),
    "repurposing": lambda seed, scale: repurposing.generate(seed, 200 * scale),
    "patients": lambda seed, scale: patients.generate(seed, 130 * scale),
    "patterns": lambda seed, scale: patterns.generate(seed, 220 * scale),
}


def measure(command: Command, folder: Path) -> str:
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        cwd=folder,
        env=os.environ | VIRTUOSO_ACCOUNTS,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, kilobytes = map(float, done.stdout.split()[-2:])
    return f"{seconds:.2f} s, {kilobytes / 1024:,.0f} MB"


def write_triples(path: Path, triples: list[Triple]) -> None:
    path.write_text("".join(" ".join(triple) + " .\n" for triple in triples))


def write_as_spreadsheet(cohort: list[Triple], folder: Path) -> None:
    write_triples(folder / "catalogue.nt", [triple for triple in cohort if "/treatment/" not in "".join(triple)])
    with (folder / "cohort.csv").open("w", newline="") as file:
        rows = [(local_name(o), text_of(s)) for s, p, o in cohort if local_name(p) == "part_of"]
        csv.writer(file).writerows([("treatment", "drug"), *rows])


def time_project(project: str, triples: list[Triple], folder: Path) -> Iterator[tuple[str, str]]:
    write_triples(folder / "data.nt", triples)
    if project != "treatments":
        for command in ("run", "predict"):
            yield f"`{command} -p {project}`", measure([EGOLINK, command, "-p", project, "--data", "data.nt"], folder)
        return
    write_as_spreadsheet(triples, folder)
    with virtuoso() as server:
        yield from ((name, measure(command, folder)) for name, command in main_job(server.url))


def main_job(url: str) -> Iterator[tuple[str, Command]]:
    files = ["--data", "data.nt"]
    endpoint = ["--endpoint", url, "--update-endpoint", url, "--graph", "urn:cohort", "--out", "remote"]
    yield "`--help`", [EGOLINK, "--help"]
    yield "`check`", [EGOLINK, "check"]
    yield "`deduce`, RDF file", [EGOLINK, "deduce", *files]
    yield "`deduce`, spreadsheet", [EGOLINK, "deduce", "--data", "cohort.csv", "--data", "catalogue.nt"]
    yield "`deduce --dry-run`", [EGOLINK, "deduce", "--dry-run", *files]
    yield "`explain`", [EGOLINK, "explain", *files]
    yield "`run`, RDF file", [EGOLINK, "run", *files]
    yield "`api.run` in Python", [sys.executable, "-c", "from egolink import api; api.run(data='data.nt')"]
    yield "`predict`", [EGOLINK, "predict", *files]
    column = ["--model", "TransH", "--sampler", "uniform", "--epochs", "5"]
    yield "`study`, 15 fits of 5 epochs", [EGOLINK, "study", *files, *column]
    yield "`load`, Virtuoso", [EGOLINK, "load", *files, *endpoint]
    yield "`deduce`, Virtuoso", [EGOLINK, "deduce", *endpoint]
    yield "`train`, Virtuoso", [EGOLINK, "train", *endpoint]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", action="append", choices=GENERATORS, help="by default, all")
    parser.add_argument("--seed", type=int, default=99, help="not the demos', on which the commands were developed")
    options = parser.parse_args()
    print("| Command | Usual size | Ten times that |\n|---|--:|--:|")
    for project in options.project or GENERATORS:
        cells = defaultdict(list)
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                for name, figures in time_project(project, GENERATORS[project](options.seed, scale), Path(folder)):
                    cells[name].append(figures)
        for name, measured in cells.items():
            print(f"| {name} | {' | '.join(measured)} |", flush=True)


if __name__ == "__main__":
    main()

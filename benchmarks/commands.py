"""Every command as a whole process, on a cohort of the usual size and of ten times that.

python -m benchmarks.commands [--treatments 1000] [--seed 99]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from egolink.demo import lung_cancer
from egolink.graph.terms import Triple, local_name, text_of
from tests.support.commands import EGOLINK, VIRTUOSO_ACCOUNTS
from tests.support.servers import virtuoso

Command = Sequence[str | Path]


def measure(command: Command, folder: Path) -> str:
    with (folder / "log").open("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=os.environ | VIRTUOSO_ACCOUNTS, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise SystemExit((folder / "log").read_text())
    return f"{seconds:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def write_cohort(triples: list[Triple], folder: Path) -> None:
    """As one RDF file, and as a spreadsheet beside an RDF catalogue."""
    lines = [" ".join(triple) + " .\n" for triple in triples]
    (folder / "cohort.nt").write_text("".join(lines))
    (folder / "catalogue.nt").write_text("".join(line for line in lines if "/treatment/" not in line))
    with (folder / "cohort.csv").open("w", newline="") as file:
        rows = [(local_name(o), text_of(s)) for s, p, o in triples if local_name(p) == "part_of"]
        csv.writer(file).writerows([("treatment", "drug"), *rows])


def commands(url: str) -> Iterator[tuple[str, Command]]:
    files = ["--data", "cohort.nt"]
    endpoint = ["--endpoint", url, "--update-endpoint", url, "--graph", "urn:cohort", "--out", "remote"]
    yield "`--help`", [EGOLINK, "--help"]
    yield "`check`", [EGOLINK, "check"]
    yield "`deduce`, RDF file", [EGOLINK, "deduce", *files]
    yield "`deduce`, spreadsheet", [EGOLINK, "deduce", "--data", "cohort.csv", "--data", "catalogue.nt"]
    yield "`deduce --dry-run`", [EGOLINK, "deduce", "--dry-run", *files]
    yield "`explain`", [EGOLINK, "explain", *files]
    yield "`run`, RDF file", [EGOLINK, "run", *files]
    yield "`api.run` in Python", [sys.executable, "-c", "from egolink import api; api.run(data='cohort.nt')"]
    yield "`predict`", [EGOLINK, "predict", *files]
    yield "`load`, Virtuoso", [EGOLINK, "load", *files, *endpoint]
    yield "`deduce`, Virtuoso", [EGOLINK, "deduce", *endpoint]
    yield "`train`, Virtuoso", [EGOLINK, "train", *endpoint]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--treatments", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=99, help="not the demo's, on which the commands were developed")
    options = parser.parse_args()
    sizes = (options.treatments, 10 * options.treatments)
    cells = defaultdict(list)
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, virtuoso() as server:
            write_cohort(lung_cancer.generate(options.seed, size), Path(folder))
            for name, command in commands(server.url):
                cells[name].append(measure(command, Path(folder)))
    print("| Command | " + " | ".join(f"{size:,} treatments" for size in sizes) + " |\n|---|--:|--:|")
    for name, measured in cells.items():
        print(f"| {name} | {' | '.join(measured)} |")


if __name__ == "__main__":
    main()

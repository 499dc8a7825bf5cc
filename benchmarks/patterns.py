"""The covers of Orhobor et al.'s published patterns, and mining: `python -m benchmarks.patterns FOLDER [--rules N]`.

FOLDER holds kb_facts.tsv.gz, kb_network_rebuilt.tsv.gz and learned_rules.tsv.gz, whose column `cover_here` is the
expected count. Rules with no such count need facts that are not public.
"""

import argparse
import csv
import gzip
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from egolink.datalog.mining.joins import feature_table
from egolink.datalog.mining.language import Language
from egolink.datalog.mining.miner import mine
from egolink.datalog.mining.modes import CONSTANT, OUTPUT, Mode
from egolink.datalog.mining.patterns import Branch, Pattern
from egolink.graph.tables.names import mint
from egolink.pipeline.job import Job
from egolink.project.model import Project
from egolink.project.tasks.regress import Settings

_ATOM = re.compile(r"(\w+)\((.*?)\)")
_DRUG = "B"

Atoms = Sequence[tuple[Mode, list[str]]]


def published_pattern(body: str, modes: Mapping[str, Mode], namespace: str) -> Pattern:
    """From a Prolog body such as `drug_gene(B,C),gene_function(C,D),is_a(D,'GO:0060255')`."""
    atoms = [(modes[relation], arguments.split(",")) for relation, arguments in _ATOM.findall(body)]
    return _hanging_from(_DRUG, atoms, namespace)


def _hanging_from(variable: str, atoms: Atoms, namespace: str) -> Pattern:
    return tuple(
        Branch(
            mode,
            tuple(mint(namespace, arguments[at].strip("'")) for at in mode.positions(CONSTANT)),
            tuple(_hanging_from(arguments[at], atoms, namespace) for at in mode.positions(OUTPUT)),
        )
        for mode, arguments in atoms
        if arguments[mode.input] == variable
    )


@contextmanager
def _timed(step: str, outcome: list[str]) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"| {step} | {time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f} | {outcome.pop()} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rules", type=int, help="evaluate only this many")
    arguments = parser.parse_args()
    with gzip.open(arguments.folder / "learned_rules.tsv.gz", "rt", encoding="utf-8") as file:
        rules = [row for row in csv.DictReader(file, delimiter="\t") if row["cover_here"]][: arguments.rules]
    project = Project.load("patterns")
    mining, namespace = project.settings_as(Settings).mining, project.tables["facts"].columns["arg1"].namespace
    data = [f"facts={arguments.folder / name}.tsv.gz" for name in ("kb_facts", "kb_network_rebuilt")]

    print("| Step | Seconds | CPU seconds | Outcome |\n|---|--:|--:|---|")
    with _timed("Load the store and extract", outcome := []):
        deduction = Job.open(project, project.options(data=data)).deduction
        outcome.append(f"{len(deduction.terms):,} terms")
    with _timed("Derive the modes' relations", outcome):
        language = Language.of(mining, project.program, deduction.extracted, deduction.terms, project.settings_file)
        outcome.append(f"{sum(map(len, language.facts.values())):,} facts")
    with _timed("Count the published covers", outcome):
        modes = {mode.relation: mode for mode in language.modes}
        patterns = [published_pattern(rule["body"], modes, namespace) for rule in rules]
        covers = feature_table(patterns, language.examples, language.facts, deduction.terms).sum(axis=0)
        wrong = [rule["rule"] for rule, cover in zip(rules, covers, strict=True) if cover != int(rule["cover_here"])]
        outcome.append(f"{len(rules) - len(wrong)} of {len(rules)} as expected")
    with _timed("Mine", outcome):
        mined = mine(language.modes, language.examples, language.facts, deduction.terms, mining)
        outcome.append(f"{len(mined.patterns):,} patterns over {mined.examples:,} examples")
    if wrong:
        raise SystemExit(f"These rules have another cover: {', '.join(wrong)}")


if __name__ == "__main__":
    main()

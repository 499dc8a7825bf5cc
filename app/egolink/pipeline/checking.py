"""`egolink check`: is the project right, and does the endpoint let it work?"""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from egolink.datalog.checks import suggestion
from egolink.datalog.engine import evaluate
from egolink.errors import EgolinkError, InputError
from egolink.files import read_text
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import local_name, text_of
from egolink.graph.wording import Wording
from egolink.pipeline.deduction import Deduction, apply_rules
from egolink.pipeline.facts import extract, require_single_values
from egolink.pipeline.publication import deduced_triples
from egolink.pipeline.source import Source, open_files, open_source
from egolink.project.folders import CASES_FOLDER
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.store.diagnose import Finding, diagnose
from egolink.store.publishing import check_writable
from egolink.store.shapes import unsafe_shapes


def check(project: Project, options: Options) -> Iterator[Finding]:
    """Loading the project has already parsed its files and matched its rules with its queries."""
    rule_files = len(project.program.files) if project.program else 0
    yield Finding(
        "project",
        True,
        f"{len(project.all_queries)} queries, {rule_files} rule files and {len(project.tables)} tables are valid",
    )
    for query in project.all_queries:
        yield from (Finding(query.name, False, shape) for shape in unsafe_shapes(query))
    for case in _cases(project.folder / CASES_FOLDER, project.output):
        yield _run_case(project, case, options.engine)
    if options.endpoint or options.data:
        yield from _check_source(project, open_source(project, options))


def _check_source(project: Project, source: Source) -> Iterator[Finding]:
    specs = {relation: Wording(project.settings.relations).spec(relation) for relation in project.supplied}
    required = [relation for relation, spec in specs.items() if not (spec.may_be_empty or spec.warning)]
    yield from diagnose(source.store, source.graphs, project.all_queries, required=required)
    if not source.is_endpoint:
        return
    if not source.store.writable:
        yield Finding("writing", True, "no update URL is set, so deductions stay in the output folder")
        return
    try:
        check_writable(source.store, project.name)
        yield Finding("writing", True, "the account may write each of the project's graphs")
    except EgolinkError as error:
        yield Finding("writing", False, str(error))


class _Case(NamedTuple):
    data: Path
    expected: Path
    relation: str | None


def _cases(folder: Path, output: str | None) -> list[_Case]:
    """NAME.ttl goes with NAME.csv for the output, and with NAME.RELATION.csv. A file on its own is a failing case."""
    graphs, cases = set(folder.glob("*.ttl")), []
    for expected in folder.glob("*.csv"):
        name, dot, relation = expected.stem.rpartition(".")
        if dot and expected.with_suffix(".ttl") not in graphs:
            cases.append(_Case(folder / f"{name}.ttl", expected, relation))
        else:
            cases.append(_Case(expected.with_suffix(".ttl"), expected, output))
    cases += [_Case(data, data.with_suffix(".csv"), output) for data in graphs - {case.data for case in cases}]
    return sorted(cases, key=lambda case: case.expected)


def _run_case(project: Project, case: _Case, engine: str) -> Finding:
    """Expected cells may be whole IRIs or local names."""
    data, expected_file, relation = case
    topic, terms = f"{CASES_FOLDER}/{expected_file.stem}", Dictionary()
    if relation is not None and relation not in project.arities:
        return Finding(topic, False, f"no query or rule builds {relation}. {suggestion(relation, project.arities)}")
    try:
        facts = extract(open_files(project, [str(data)]), project.queries("facts"), terms)
        require_single_values(project, facts, terms)
        derived = apply_rules(project, facts, terms, engine)
        require_single_values(project, derived, terms)
        if project.program and relation and relation not in facts | derived:
            derived |= evaluate(project.program, facts, terms, [relation])
        deduction = Deduction(project, terms, facts, derived, Wording(project.settings.relations), [])
        deduced_triples(deduction)
        missing = _expected_rows(expected_file, deduction.table(relation)[0])
    except InputError as error:
        return Finding(topic, False, str(error))

    unexpected = []
    for fact in terms.decode_rows(terms.sort_rows(deduction.facts[relation] if relation else deduction.deduced)):
        spellings = [(text_of(term), local_name(term)) for term in fact]
        match = next((row for row in missing if all(map(tuple.__contains__, spellings, row))), None)
        if match:
            missing.remove(match)
        else:
            unexpected.append(tuple(short for _, short in spellings))
    faults = [f"\n  expected but not deduced: {', '.join(row)}" for row in missing]
    faults += [f"\n  deduced but not expected: {', '.join(row)}" for row in unexpected]
    return Finding(topic, not faults, f"differs from {expected_file}{''.join(faults)}" if faults else "as expected")


def _expected_rows(path: Path, columns: tuple[str, ...]) -> list[tuple[str, ...]]:
    reader = csv.reader(io.StringIO(read_text(path)))
    lines = [(reader.line_num, tuple(map(str.strip, cells))) for cells in reader if "".join(cells).strip()]
    header = [name.casefold() for name in lines[0][1]] if lines else []
    if sorted(header) != sorted(map(str.casefold, columns)):
        raise InputError(f"{path}: the first line must be the header {','.join(columns)}, with commas.")
    for number, cells in lines:
        if len(cells) != len(columns):
            raise InputError(f"{path}:{number}: {len(cells)} cells, where the header has {len(columns)}.")
    order = [header.index(name.casefold()) for name in columns]
    return list(dict.fromkeys(tuple(cells[at] for at in order) for _, cells in lines[1:]))

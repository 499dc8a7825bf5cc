"""Input past a limit is refused in words. Without the limits, most of these end the process or never return."""

import resource
import subprocess
import sys

import pytest

from egolink.errors import InputError
from egolink.store import paging, rdf_files, sparql
from egolink.store.endpoint import EndpointStore

MEMORY_CAP = 2 * 1024**3
LOAD_EACH = """
import sys
from pathlib import Path
from egolink.errors import InputError
from egolink.store.queries import QueryFile
from egolink.store.rdf_files import read_rdf
for path in map(Path, sys.argv[1:]):
    try:
        print(QueryFile.load(path).role if path.suffix == ".rq" else len(list(read_rdf(path))), flush=True)
    except InputError as error:
        print(error, flush=True)
"""


def select(more):
    return f"#+ role: labels\nPREFIX : <urn:x:>\nSELECT ?s {{ ?s :p ?o {more} }}"


def replacements(depth):
    return "REPLACE(" * depth + "?s" + ', "a", "b")' * depth


def with_entities(*values):
    declared = "".join(f'<!ENTITY e{number} "{value}">' for number, value in enumerate(values))
    namespace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    return f'<!DOCTYPE r [{declared}]><r:RDF xmlns:r="{namespace}"><r:Bag r:about="&e1;"/></r:RDF>'


TOO_LONG = "more than 5,000 words"
CASES = {
    "size.rq": (select(" " * 1_000_000), "at most 1,000,000 bytes"),
    "sum.rq": (select(f"FILTER ({'1+' * 50_000}1)"), TOO_LONG),
    "negations.rq": (select(f"FILTER ({'!' * 100_000}?s)"), TOO_LONG),
    "unions.rq": (select("{ } UNION " * 20_000 + "{ }"), TOO_LONG),
    "path.rq": (select(f". ?s {':p/' * 50_000}:p ?z"), TOO_LONG),
    "brackets.rq": (select("{" * 50_000), "nested more than 40"),
    "replacements.rq": (select(f"FILTER {replacements(30)}"), "nested more than 12"),
    "header.rq": ("#+ role: " + "[" * 1000, "not valid YAML"),
    "longest_sum.rq": (select(f"FILTER ({'1+' * (sparql.MAX_TOKENS // 2 - 10)}1)"), "labels"),
    "most_negations.rq": (select(f"FILTER ({'!' * (sparql.MAX_TOKENS - 20)}?s)"), ""),
    "most_replacements.rq": (select(f"FILTER {replacements(sparql.MAX_NESTED_TEXT_CALLS)}" * 2), "labels"),
    "long_values.rq": (select(f"VALUES ?o {{ {':a ' * 10_000} }}"), "labels"),
    "entities.rdf": (with_entities("x" * 99, *(f"&e{number};" * 10 for number in range(9))), "XML entity"),
    "plain_entities.rdf": (with_entities("urn:x:", "&e0;a", "a&amp;b&amp;c"), "1"),
    "deep.jsonld": ('{"urn:p":' * 100_000, "not valid JSON-LD"),
    "huge.nt": ("", "larger than 4 GiB"),
}


def test_files_at_and_past_each_limit_under_a_memory_cap(tmp_path):
    for name, (text, _) in CASES.items():
        (tmp_path / name).write_text(text)
    with (tmp_path / "huge.nt").open("wb") as sparse:
        sparse.truncate(rdf_files.MAX_FILE_BYTES + 1)
    done = subprocess.run(
        [sys.executable, "-c", LOAD_EACH, *CASES],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for (_, expected), said in zip(CASES.values(), done.stdout.splitlines(), strict=True):
        assert expected in said


def test_too_many_rows_are_refused_on_their_count(server, monkeypatch):
    monkeypatch.setattr(paging, "MAX_ROWS", 8)
    server.load("urn:test:product", "<urn:a> <urn:p> <urn:b>, <urn:c>, <urn:d> .")
    with pytest.raises(InputError, match=r"has 9 rows.*share no variable"):
        EndpointStore(server.connection()).select("SELECT ?o ?v { ?s ?p ?o . ?t ?q ?v }", ["urn:test:product"])

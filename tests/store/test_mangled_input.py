"""Seeded fuzzing. EGOLINK_TEST_FUZZ_ROUNDS makes it longer."""

import os
import random
import re
from contextlib import suppress

import pyoxigraph as ox

from egolink.errors import EgolinkError, InputError
from egolink.project.folders import SHIPPED
from egolink.store import paging
from egolink.store.queries import QueryFile
from egolink.store.results import parse_results
from egolink.store.shapes import unsafe_shapes
from egolink.store.sparql import parse_select

ROUNDS = int(os.environ.get("EGOLINK_TEST_FUZZ_ROUNDS", "150"))
SPLINTERS = [*"{}()[].;,*+?^|/!<>#\"'\\:\né", "<<(", "{|", "\\u0041", " VALUES ", " SELECT ", " BOUND ", "_:b", "#+ "]


def test_a_mangled_query_file_is_loaded_or_refused_at_a_line(tmp_path):
    draw, path, loaded = random.Random(0), tmp_path / "query.rq", 0
    texts = [each.read_text() for each in sorted((SHIPPED / "treatments").glob("*.rq"))]
    for _ in range(ROUNDS):
        parts = re.findall(r"\s+|[?\w:]+|.", draw.choice(texts))
        for at in draw.sample(range(len(parts)), draw.randint(1, 3)):
            parts[at] = draw.choice(["", draw.choice(parts), parts[at] + draw.choice(SPLINTERS)])
        path.write_text("".join(parts))
        try:
            unsafe_shapes(QueryFile.load(path))
            loaded += 1
        except InputError as error:
            assert re.match(rf"{re.escape(str(path))}:\d+: ", str(error))
    assert 0 < loaded < ROUNDS


def test_an_escape_that_rdflib_reads_too_far_is_only_a_warning(query_file):
    (warning,) = unsafe_shapes(query_file('SELECT ?s { ?s :p "\\u0041beca" }', role="labels"))
    assert "rdflib does not" in warning


def test_whatever_a_server_does_to_its_pages_a_read_is_whole_or_fails(monkeypatch):
    draw, store, whole = random.Random(0), ox.Store(), 0
    values = [":a", ":b", "1", "2.5e0", '"a|b"', '""', "[]"]
    triples = "".join(f":n{number} :p {draw.choice(values)} ; :q :n{draw.randrange(20)} ." for number in range(12))
    store.load(f"@prefix : <urn:x:> . {triples}", ox.RdfFormat.TURTLE)
    selection = parse_select("SELECT ?s ?v { ?s <urn:x:q> ?o OPTIONAL { ?o <urn:x:p> ?v } }")
    expected = {tuple(node and str(node) for node in row) for row in store.query(selection.text)}

    def ask(query, variables):
        rows = parse_results(store.query(query).serialize(format=ox.QueryResultsFormat.JSON), variables)
        if variables == ["egolink_count"] or not rows:
            return rows
        faults = [rows[1:], rows[:-1], rows[:1] + rows, draw.sample(rows, len(rows))[:2], []]
        return draw.choice(faults) if draw.random() < 0.3 else rows[: draw.randint(1, 12)]

    for _ in range(ROUNDS):
        for name, choices in {"PAGE_ROWS": (1, 5, 50), "PACK_ABOVE_ROWS": (0, 99), "_ROWS_PER_PACK": (1, 99)}.items():
            monkeypatch.setattr(paging, name, draw.choice(choices))
        with suppress(EgolinkError):
            rows = paging.read_completely(selection, ask, lambda: False)
            assert (set(rows), len(rows)) == (expected, len(expected))
            whole += 1
    assert 0 < whole < ROUNDS

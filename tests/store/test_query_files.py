import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from egolink.store.embedded import EmbeddedStore
from egolink.store.extract import read_facts, read_solutions, read_triples
from egolink.store.queries import MAX_QUERY_BYTES, QueryFile
from egolink.store.shapes import unsafe_shapes
from egolink.store.tokens import tokenize

SHIPPED = sorted((Path(__file__).parents[2] / "queries").glob("*/*.rq"))


@pytest.fixture
def store():
    store = EmbeddedStore()
    store.insert("urn:g", [("<urn:x:a>", "<urn:x:p>", "<urn:x:b>"), ("<urn:x:b>", "<urn:x:p>", '"text"')])
    store.insert("urn:other", [("<urn:x:hidden>", "<urn:x:p>", "<urn:x:b>")])
    return store


def facts_of(store, query):
    terms = Dictionary()
    return {name: set(terms.decode_rows(rows)) for name, rows in read_facts(store, query, ["urn:g"], terms).items()}


def test_a_construct_gives_one_relation_for_each_predicate(query_file, store):
    query = query_file("CONSTRUCT { ?s rel:to ?o ; rel:none ?x . ?o rel:back :c } { ?s :p ?o OPTIONAL { ?s :q ?x } }")
    assert query.relations == {"to": 2, "none": 2, "back": 2}
    assert facts_of(store, query) == {
        "to": {("<urn:x:a>", "<urn:x:b>"), ("<urn:x:b>", '"text"')},
        "none": set(),
        "back": {("<urn:x:b>", "<urn:x:c>"), ('"text"', "<urn:x:c>")},
    }


def test_a_template_of_constants_holds_only_if_its_pattern_matches(query_file, store):
    assert facts_of(store, query_file("CONSTRUCT { :a rel:r :b } WHERE { }")) == {"r": {("<urn:x:a>", "<urn:x:b>")}}
    assert facts_of(store, query_file("CONSTRUCT { :a rel:r :b } WHERE { ?s :absent ?o }")) == {"r": set()}


def test_a_select_keeps_its_column_order(query_file, store):
    query = query_file("SELECT ?s (COUNT(DISTINCT ?o) > 0 AS ?any) { ?s :p :b, ?o } GROUP BY ?s", relation="r")
    assert (query.variables, query.relations) == (("s", "any"), {"r": 2})
    assert facts_of(store, query) == {"r": {("<urn:x:a>", '"true"^^<http://www.w3.org/2001/XMLSchema#boolean>')}}


def test_an_unbound_value_is_an_error_in_facts_and_unknown_in_labels(query_file, store):
    body = "SELECT ?s ?x { ?s :p ?o OPTIONAL { ?o :p ?x } }"
    with pytest.raises(InputError, match=r"query.rq: \?x is unbound in 1 of 2 rows"):
        facts_of(store, query_file(body, relation="r"))
    assert ("<urn:x:b>", None) in read_solutions(store, query_file(body, "labels"), ["urn:g"]).rows


def test_a_training_graph_has_no_literal_as_subject(query_file, store):
    terms = Dictionary()
    triples = read_triples(store, query_file("CONSTRUCT { ?o :q ?s } { ?s :p ?o }", "graph"), ["urn:g"], terms)
    assert terms.decode_rows(triples) == [("<urn:x:b>", "<urn:x:q>", "<urn:x:a>")]


def test_an_insert_lists_the_columns_of_its_empty_block(query_file):
    query = query_file("INSERT { ?a :p ?b } WHERE { VALUES ?c { 1 } VALUES (?b ?a) { } }", "insert", "r")
    assert (query.variables, query.header.relation) == (("b", "a"), "r")


def test_keywords_in_strings_names_and_comments_are_text(query_file):
    body = 'SELECT ?from { ?from :graph <urn:SERVICE#x>, "NOW() } #", """a"\nLIMIT""", "x"@from . } # GRAPH {'
    assert query_file(body, "labels").variables == ("from",)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("SELECT ?s\nfrom <urn:g> { ?s ?p ?o }", ":6: egolink passes the source graphs"),
        ("SELECT ?s { GRAPH ?g { ?s ?p ?o } }", "--graph"),
        ("SELECT ?s { ?s ?p 1.SERVICE <urn:x> { ?s ?p ?o } }", "another host"),
        ("SELECT ?s { ?s ?p ?o FILTER (rand() < 0.1) }", "MD5"),
        ("SELECT ?s { ?s ?p ?o FILTER (?o < NOW()) }", "Write the date"),
        *((f"SELECT ?s {{ BIND ({name}() AS ?s) }}", "Make an IRI") for name in ("UUID", "STRUUID", "BNODE")),
        ("SELECT ?s { ?s ?p ?o } ORDER BY ?s\n\nLIMIT 5", ":7: LIMIT keeps an arbitrary part"),
        ("SELECT (SAMPLE(?s) AS ?x) { ?s ?p ?o }", "Use MIN"),
        ("SELECT ?s { ?s ?p ?o } VALUES ?s { :a }", "Move it inside"),
        ("SELECT * { ?s ?p ?o }", "List them"),
        ("SELECT ?drgu { ?drug ?p ?o }", "?drgu does not occur"),
        ("SELECT ?s {\n?s ex:p ?o }", ":6: the prefix ex: is not declared"),
        ("SELECT ?s {\n?s :p ?o\n?s :q ?o }", ":7: not valid SPARQL near"),
        ("SELECT ?s { ?s :p ?o", "A } is missing"),
        ("SELECT ?s { ?s :p ?o FILTER (:nothing(?o)) }", "functions of SPARQL 1.1"),
        (r'SELECT ?s { ?s :p "\u0022" }', "escape"),
        ("SELECT ?s " + "{" * 5000 + "?s ?p ?o" + "}" * 5000, "nested more than"),
        ("DELETE WHERE { ?s ?p ?o }", ":5: expected CONSTRUCT or SELECT, found DELETE"),
        ("SELECT ?s { ?s ?p ?o } ; CLEAR ALL", "not valid SPARQL"),
        ("", "found no query"),
    ],
    ids=lambda value: value[:50],
)
def test_a_refused_select_names_the_place_and_the_fix(query_file, body, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        query_file(body, relation="r")
    assert re.search(r"query\.rq:\d+: ", str(caught.value))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("CONSTRUCT {\n[] rel:r ?o } { ?s ?p ?o }", ":6: a blank node in the template"),
        ("CONSTRUCT { ?s rel:r _:x } { ?s ?p ?o }", "a blank node in the template"),
        ("CONSTRUCT { ?s :p ?o } { ?s ?p ?o }", "<urn:x:p> names no relation"),
        ("CONSTRUCT { ?s ?p ?o } { ?s ?p ?o }", "?p names no relation"),
        ("CONSTRUCT { ?s rel:r ?typo } { ?s ?p ?o }", "?typo does not occur"),
        ("CONSTRUCT { ?s rel:r ?s } { ?s ?p ?o } GROUP BY ?s", "into a subquery"),
        ("CONSTRUCT { } { ?s ?p ?o }", "template is empty"),
        ("SELECT ?s { ?s ?p ?o }", "#+ relation: NAME"),
    ],
)
def test_a_refused_facts_query_says_why(query_file, body, message):
    with pytest.raises(InputError, match=re.escape(message)):
        query_file(body)


@pytest.mark.parametrize(
    "body",
    [
        "INSERT { ?a :p :b } WHERE { VALUES ?a { } } ; LOAD <urn:x>",
        "INSERT DATA { :a :p :b }",
        "INSERT { ?a :p :b } USING <urn:g> WHERE { VALUES ?a { } }",
        "INSERT { ?a :p :b } WHERE { VALUES ?a { :a } }",
        "DELETE { ?a :p :b } WHERE { VALUES ?a { } }",
    ],
)
def test_an_insert_file_is_one_insert_with_one_empty_block(query_file, body):
    with pytest.raises(InputError, match=r"query\.rq:5: "):
        query_file(body, "insert", "r")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("", ":1: the file needs a header line `#+ role: ROLE`"),
        ("#+ summary: x\n#+ role: fact", ":2: `role` in the header"),
        ("#+ role: names\n#+ relaton: r", ":2: `relaton` in the header: no such key"),
        ("#+ role: names\n#+ summary: a: b", ":2: the header is not valid YAML"),
        ("#+ role: names\n#+ relation: r", "has `relation` in its header"),
    ],
)
def test_a_bad_header_is_an_error(tmp_path, header, message):
    (tmp_path / "q.rq").write_text(f"{header}\nSELECT ?s {{ ?s ?p ?o }}")
    with pytest.raises(InputError, match=re.escape(message)):
        QueryFile.load(tmp_path / "q.rq")


def test_a_huge_file_is_refused(query_file):
    with pytest.raises(InputError, match="at most"):
        query_file("#" * MAX_QUERY_BYTES)


@given(st.sampled_from(SHIPPED), st.data())
def test_a_damaged_query_loads_or_is_an_input_error(tmp_path_factory, shipped, data):
    text = shipped.read_text()
    token = data.draw(st.sampled_from(tokenize(text)))
    other = data.draw(st.sampled_from(["", "{", "}", "(", ")", "[", '"', "<", "?x", ".", ";", "VALUES", "SELECT", "é"]))
    path = tmp_path_factory.getbasetemp() / "damaged.rq"
    path.write_text(text[: token.start] + other + text[token.end :])
    with contextlib.suppress(InputError):
        assert isinstance(unsafe_shapes(QueryFile.load(path)), list)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_shipped_queries_have_no_unsafe_shape(path):
    assert unsafe_shapes(QueryFile.load(path)) == []


@pytest.mark.parametrize(
    ("pattern", "warning"),
    [
        ("?s :p ?o .\n{ SELECT DISTINCT ?o { ?o :q ?t } }", ":6: Virtuoso can lose rows"),
        ("{ SELECT DISTINCT ?s { ?s :q ?t } }", None),
        ("{ SELECT DISTINCT ?s { ?s :q ?t } } UNION { ?s :p ?o }", None),
        ("?s :p+ ?o", ":5: Virtuoso fails on a + or * path"),
        ("?s :p* :a", None),
        ("?s a :T ; :p+ ?o", None),
        ("VALUES ?s {" + " :a" * 4001 + " }", "4,000 VALUES"),
        ("{ SELECT ?s (COUNT(*) AS ?n) { ?s :p ?o } GROUP BY ?s }", "counted twice"),
        ("{ SELECT ?s ?o { ?s :p ?x OPTIONAL { ?x :p ?o } } } FILTER (!BOUND(?o))", "take ?o to be bound"),
        ('?x :p ?o BIND (IRI(CONCAT(STR(?x), "_é")) AS ?s)', "garbles"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_unsafe_shapes(query_file, pattern, warning):
    found = unsafe_shapes(query_file(f"SELECT ?s {{ {pattern} }}", "labels"))
    assert [warning in text for text in found] == ([True] if warning else [])

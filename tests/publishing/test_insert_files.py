import hashlib

import pytest

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import XSD, literal
from egolink.store.insert import check_insert, instantiate
from egolink.store.queries import QueryFile
from tests.support.publications import ROOT

HEADER = "#+ role: insert\n#+ relation: deduced\nPREFIX : <urn:test:>\n"
A, B, P = "<urn:test:a>", "<urn:test:b>", "<urn:test:p>"


@pytest.fixture
def insert_file(tmp_path):
    def write(text):
        (tmp_path / "publish.rq").write_text(HEADER + text)
        return QueryFile.load(tmp_path / "publish.rq")

    return write


def apply(query, rows):
    terms = Dictionary()
    return instantiate(query, terms.encode_rows(rows, len(rows[0]) if rows else 2), terms)


def test_listing_6_shares_one_node_between_treatments_across_chunks():
    query = QueryFile.load(ROOT / "queries/treatments/listing6_publish_deduced.rq")
    triples = apply(query, [(f"<urn:t{number}>", A, "<urn:e>", "<urn:i>", B) for number in range(10_001)])
    ddi = f"<urn:egolink:ddi:{hashlib.sha256(b'urn:test:a urn:e urn:i urn:test:b').hexdigest()}>"
    assert check_insert(query) == 5
    assert len(triples) == len(set(triples)) == 10_001 + 5
    assert ("<urn:t10000>", "<urn:egolink:deduced:interaction>", ddi) in triples
    assert (ddi, "<urn:egolink:deduced:object>", B) in triples


def test_values_stay_values(insert_file):
    values = [literal('a") } ; DROP ALL #\t\n\\u0022 é\u2028'), literal(""), literal("x", language="de")]
    values += [literal("7", datatype=XSD + "integer"), literal("true", datatype=XSD + "boolean")]
    query = insert_file("INSERT { ?s :p ?o } WHERE { VALUES (?s ?o) { } }")
    assert set(apply(query, [(A, value) for value in values])) == {(A, P, value) for value in values}
    assert apply(query, []) == []


def test_filters_lookups_and_the_short_form_of_values(insert_file):
    query = insert_file(
        "insert { ?s :p ?name } where { # VALUES (?s) { }\n"
        'VALUES (?s ?name) { (:a "A") (:b "B") } values ?s { # rows go here\n } FILTER (?name != "B") };'
    )
    assert apply(query, [(A,), (B,)]) == [(A, P, '"A"')]


def test_a_blank_node_of_the_source_gets_an_iri_and_a_warning(insert_file, caplog):
    ((subject, _, value),) = apply(insert_file("INSERT { ?s :p ?o } WHERE { VALUES (?s ?o) { } }"), [("_:b", "_:b")])
    assert subject == value
    assert subject.startswith("<urn:egolink:blank:")
    assert "blank nodes of the source" in caplog.text


def test_a_pattern_that_expects_the_store_gets_a_warning(insert_file, caplog):
    assert apply(insert_file("INSERT { ?s :p ?o } WHERE { VALUES (?s ?o) { } ?s a :Drug }"), [(A, B)]) == []
    assert "not the store" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("INSERT { ?s :p ?typo } WHERE { VALUES (?s ?o) { } }", r"publish.rq:4: \?typo"),
        ("INSERT { ?s :p ?n } WHERE { VALUES (?s ?o) { } BIND (?o + 1 AS ?n) }", r"\?n is unbound where \?s = <urn"),
        ("INSERT { ?o :p ?s } WHERE { VALUES (?s ?o) { } }", '"text" would be a subject'),
        ("INSERT { ?s :p [ :p ?o ] } WHERE { VALUES (?s ?o) { } }", "publish.rq:4: a blank node"),
        ("INSERT { ?s :p ?n } WHERE { { SELECT ?s (COUNT(*) AS ?n) { VALUES (?s ?o) { } } GROUP BY ?s } }", "subquery"),
        ("INSERT { ?s :p ?o } WHERE { VALUES (?s ?o ?more) { } }", "3 variables, but deduced has 2 columns"),
    ],
)
def test_a_mistake_is_named(insert_file, text, message):
    with pytest.raises(InputError, match=message):
        apply(insert_file(text), [(A, '"text"')])

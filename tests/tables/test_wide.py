import numpy as np
import pytest

from egolink.errors import InputError
from egolink.graph.tables.matrix import to_matrix
from egolink.graph.tables.settings import TableSpec
from egolink.graph.terms import XSD, literal
from egolink.store.embedded import EmbeddedStore
from egolink.store.endpoint import EndpointStore
from egolink.store.loading import load_graph
from tests.support.servers import virtuoso

DECLARED = {
    "columns": {"sample": {"kind": "id", "namespace": "urn:s:"}, "label": {"required": False}},
    "measurements": {"of": "sample", "predicate": "<urn:values>", "namespace": "urn:f:"},
    "triples": ["?sample <urn:label> ?label"],
}
WIDE = {"wide": TableSpec.model_validate(DECLARED)}
QUERY = "SELECT ?subject ?value WHERE { ?subject <urn:values> ?value }"
EXPECTED = [[1.5, np.nan], [-2000, 0.25]]


@pytest.fixture
def read(convert):
    def run(*texts):
        triples = convert(*texts, tables=WIDE)
        return to_matrix([(subject, value) for subject, name, value in triples if name == "<urn:values>"], "q.rq")

    return run


@pytest.mark.parametrize(
    "text",
    [
        "sample,label,a,b\nx,ill,1.5,\ny,well,-2e3,.25\n",
        "b;Sample;a\n0,25;y;-2000\nNA;x;1,500\n",
        ",a,b\nx,1.5,NaN\ny,−2000, 0.25 \n",
        ",sample,sex,a,b\n0,x,F,1.5,-\n1,y,M,-2000,0.25\n",
        "My export\n\nsample\ta\tb\nx\t1.5\t\ny\t-2000\t0.25\nTotal\t-1998.5\t0.25\n",
    ],
)
def test_saved_forms_give_one_matrix(read, text):
    rows, columns, values = read(text)
    assert (rows, columns) == (["<urn:s:x>", "<urn:s:y>"], ["<urn:f:a>", "<urn:f:b>"])
    np.testing.assert_array_equal(values, EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample;a\nx;1,500\ny;2\n", "row 2, column 'a': '1,500' could be 1500 or 1.500"),
        ("sample;a;b\nx;1,5;1.200\n", "has a comma, and column 'b' has a point"),
        ("sample,a\nx,1\ny,low\n", "row 3, column 'a': 'low' is not a number"),
        ("sample,a\nx,1|2\ny,3\n", "is not a number"),
        ("sample,a,b\nx,1,5%\n", "'5%' is not a number"),
        ("sample,a\nx,1e999\n", "infinite"),
        ("sample,a,a\nx,1,2\n", "several columns are headed 'a'"),
        ("sample,a\nx,1\nx,2\n", "'x' is in row 2 too"),
        ("sample,label\nx,ill\n", "no column of numbers"),
    ],
)
def test_doubtful_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_headers_become_iris_as_ids_do(read):
    assert read('sample,"a ""|b",http://x/y\nx,1,2\n').columns == ["<http://x/y>", "<urn:f:a%20%22%7Cb>"]


def test_files_merge_unless_they_disagree(read):
    np.testing.assert_array_equal(read("sample,a\nx,1.5\ny,-2000\n", "sample,a,b\nx,,\ny,-2e3,.25\n").values, EXPECTED)
    with pytest.raises(InputError, match="<urn:s:x> has two values for <urn:f:a>"):
        read("sample,a\nx,1\n", "sample,a\nx,2\n")


def test_plain_rows_mix_with_packed_ones():
    rows = [
        ("<urn:s:y>", None, '"measurements/1|urn:f:|b a|0.25 -2000"'),
        ("<urn:s:x>", "<urn:f:a>", literal("1.5", datatype=XSD + "double")),
    ]
    np.testing.assert_array_equal(to_matrix(rows, "q.rq").values, EXPECTED)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("<s>", "<f>", '"1"'), ("<s>", "<f>", '"2"')], "two values"),
        ([("<s>", "<f>", '"high"')], "not a number"),
        ([("<s>", None, '"1"')], "no feature"),
        ([("<s>", None, '"measurements/2|x"')], "another version"),
        ([("<s>", None, '"measurements/1|urn:f:|a b|1"')], "cut short"),
    ],
)
def test_bad_answers_name_the_query(rows, message):
    with pytest.raises(InputError, match=f"q.rq: .*{message}"):
        to_matrix(rows, "q.rq")


def test_a_wide_table_needs_an_entity_to_measure():
    with pytest.raises(ValueError, match="`of` in `measurements`"):
        TableSpec.model_validate(DECLARED | {"measurements": DECLARED["measurements"] | {"of": "label"}})


def test_every_digit_survives_both_stores(convert):
    values = np.random.default_rng(0).normal(size=(9, 2100)) * 10.0 ** np.arange(-4, 5)[:, None]
    lines = [
        ["sample", *(f"f{at:04}" for at in range(2100))],
        *([f"s{at}", *map(str, row)] for at, row in enumerate(values)),
    ]
    triples = convert("\n".join(map(",".join, lines)), tables=WIDE)
    assert len(triples) == 9 * 3
    with virtuoso(row_cap=10) as server:
        for store in (EmbeddedStore(), EndpointStore(server.connection())):
            load_graph(store, "urn:g", triples, replace=True)
            np.testing.assert_array_equal(to_matrix(store.select(QUERY, ["urn:g"]).rows, "q.rq").values, values)


def test_facts_of_several_arities_come_from_several_files(convert):
    argument = {"kind": "id", "namespace": "urn:a:"}
    later = argument | {"required": False}
    spec = {
        "columns": {"predicate": argument, "arg1": argument, "arg2": later, "arg3": later},
        "nodes": {"fact": {"namespace": "urn:fact:", "columns": ["predicate", "arg1", "arg2", "arg3"]}},
        "triples": [f"?fact <urn:{name}> ?{name}" for name in ("predicate", "arg1", "arg2", "arg3")],
    }
    header = "predicate,arg1,arg2,arg3\n"
    files = (header + "p,a,,\nq,a,b,c\nq,a,b,d\n", header + "r,a,b,\np,a,,\n")
    facts = {}
    for fact, _, value in convert(*files, tables={"facts": TableSpec.model_validate(spec)}):
        facts.setdefault(fact, []).append(value[-2])
    assert sorted("".join(sorted(parts)) for parts in facts.values()) == ["abcq", "abdq", "abr", "ap"]

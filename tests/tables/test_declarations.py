import re
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from egolink.errors import InputError
from egolink.graph.tables.settings import Column, Key, Node, TableSpec

MANUAL = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def splits():
    """The manual's example, and a twin of it for another split."""
    example = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
    declared = tomllib.loads(example + example.replace("train", "test"))
    return {name: TableSpec.model_validate(spec) for name, spec in declared.items()}


def test_triple_tables_keep_case_and_stay_apart(convert, splits):
    assert convert(tables=splits, train="Q1\tp\tq1\nNA\t/a, b\thttp://x.example/1\n", test="Q1,urn:p,q1\n") == {
        ("<urn:entity:Q1>", "<urn:train:p>", "<urn:entity:q1>"),
        ("<urn:entity:NA>", "<urn:train:%2Fa%2C%20b>", "<http://x.example/1>"),
        ("<urn:entity:Q1>", "<urn:test:urn%3Ap>", "<urn:entity:q1>"),
    }


def test_a_triple_table_may_have_a_header_after_all(convert, splits):
    assert convert(tables=splits, train="head\trelation\ttail\na\tp\tb\n") == convert(tables=splits, train="a\tp\tb\n")


def test_such_a_header_may_name_further_columns(convert, splits):
    assert convert(tables=splits, train="head,relation,tail,score\na,p,b,1\n") == convert(tables=splits, train="a,p,b")


def test_text_keeps_its_case_unless_rows_are_compared_on_it(convert):
    columns = {"x": {"kind": "id", "namespace": "urn:x:"}, "smiles": {}}
    tables = {"molecules": TableSpec.model_validate({"columns": columns, "triples": ["?x <urn:smiles> ?smiles"]})}
    triples = convert("x,smiles\nbenzene,c1ccccc1\ncyclohexane,C1CCCCC1\n", tables=tables)
    assert [value for *_, value in sorted(triples)] == ['"c1ccccc1"', '"C1CCCCC1"']
    cohort = convert("treatment,drug,stage\nT1,a,IV\nT1,b,iv\nT2,a,IV\n")
    assert {value for _, name, value in cohort if name.endswith("#stage>")} == {'"IV"'}


def test_a_triple_table_needs_its_name_and_three_cells_a_row(convert, splits):
    with pytest.raises(InputError, match="train has no header; test has no header"):
        convert("a\tp\tb\n", tables=splits)
    with pytest.raises(InputError, match="row 2 has 2 cells"):
        convert(tables=splits, train="a\tp\tb\na\tp\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"triples": ["?x a ?typo"]}, "uses typo"),
        ({"triples": ["?x no:prefix ?x"]}, "one of `prefixes`"),
        ({"triples": ["?x a"]}, "three terms"),
        ({"columns": {"x": {"kind": "text"}}}, "only the last may be a literal"),
        ({"columns": {"x": {"kind": "id"}}}, "`namespace` is needed"),
        ({"columns": {"x": {"kind": "id", "namespace": "not an IRI"}}}, "namespace"),
        ({"key": {"name": "k", "namespace": "urn:k:", "id": "typo"}}, "uses typo"),
    ],
)
def test_a_faulty_declaration_is_refused(change, message):
    sound = {"columns": {"x": {"kind": "id", "namespace": "urn:x:"}}, "triples": ["?x a <urn:X>"]}
    with pytest.raises(ValidationError, match=message):
        TableSpec.model_validate(sound | change)


def test_the_manual_explains_every_key():
    keys = {key for section in (TableSpec, Column, Key, Node) for key in section.model_fields}
    assert {key for key in keys if not re.search(rf"`{key}[`.]", MANUAL)} == set()

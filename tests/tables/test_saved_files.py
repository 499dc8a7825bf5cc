import csv
import gzip
from datetime import date
from pathlib import Path

import pytest

from egolink.errors import InputError
from egolink.graph.tables import sheets
from egolink.graph.tables.convert import is_table
from tests.support.tables import write_workbook

AS_SAVED = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Lung unit, 2024\nName,pharmacy export\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "empty columns": lambda text: "".join(f",{line},\n" for line in text.splitlines()),
    "stray spaces": lambda text: text.replace(",", " , "),
    "header case": lambda text: text[:50].upper() + text[50:],
    "header again": lambda text: text + text,
    "totals and notes": lambda text: text + "Total,4,,,14\nSource: pharmacy\n\nChecked against the ward records\n",
}


@pytest.mark.parametrize("change", AS_SAVED)
def test_a_file_as_saved_equals_the_clean_one(convert, samples, change):
    clean = (samples / "cohort.csv").read_text()
    assert convert(AS_SAVED[change](clean)) == convert(clean)


def test_what_is_not_read_is_named(convert, caplog):
    convert("Export\ntreatment,drug,ward\nT1,a,3\nT2,b\nTotal,2,\n")
    for notice in ("above the header: 1.", "below the table: 5.", "does not use: 'ward'", "empty cells: 4."):
        assert notice in caplog.text


def test_gzip(convert, samples, tmp_path):
    packed = tmp_path / "cohort.CSV.gz"
    packed.write_bytes(gzip.compress((samples / "cohort.csv").read_bytes()))
    assert convert(packed) == convert(samples / "cohort.csv")


def typed_rows(path):
    return [
        [date.fromisoformat(cell) if cell.startswith("2024") else int(cell) if cell.isdigit() else cell for cell in row]
        for row in csv.reader(path.read_text().splitlines())
    ]


def test_a_workbook_holds_several_tables(convert, samples, tmp_path, caplog):
    cohort, interactions = samples / "cohort.csv", samples / "interactions.csv"
    content = {"Read me": [["About this file"]], "Sheet2": typed_rows(cohort), "Interactions": typed_rows(interactions)}
    workbook = write_workbook(tmp_path / "all.xlsx", content)
    assert convert(workbook) == convert(cohort, interactions)
    assert "sheet 'Read me' was not read" in caplog.text
    assert convert(cohort=workbook) == convert(cohort)


def test_merged_cells(convert, tmp_path):
    rows = [["precipitant", "object", "effect", "impact"], ["a", "b", "x", "up"], [None, "c", None, "down"]]
    workbook = write_workbook(tmp_path / "merged.xlsx", {"Sheet1": rows}, merged=["A2:A3", "C2:C3"])
    assert convert(workbook) == convert("precipitant,object,effect,impact\na,b,x,increase\na,c,x,decrease\n")


def test_two_sheets_for_one_table_are_refused(convert, tmp_path):
    rows = [["treatment", "drug"], ["T1", "a"]]
    with pytest.raises(InputError, match="'old' and 'new' both look like the table cohort"):
        convert(write_workbook(tmp_path / "two.xlsx", {"old": rows, "new": rows}))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"treatment,drug\n", "a header and no data"),
        ("a.csv", b"x,y\n1,2\n", "interactions needs a column 'precipitant'.*cohort needs a column 'drug'.*NAME="),
        ("a.csv", b"id,drug,response\n1,a,CR\n", "cohort needs a column 'treatment' or 'patient'"),
        ("a.csv", b"treatment,drug,stage,stage\nT1,a,I,II\n", "2 columns are headed 'stage'"),
        ("a.csv", b"treatment,drugs,response\nT1,a,b,\nT2,c,CR\n", "row 2 has 4 cells, and the header has 3"),
        ("a.csv", b'treatment,drug\nT1,"a\nT2,b\n', "row 2: .*quotation marks"),
        ("a.csv", "treatment,drug\nT1,é\n".encode("cp1252"), "not UTF-8"),
        ("a.csv.gz", gzip.compress(b"treatment,drug\nT1,a\n", mtime=0)[:-9], "a.csv.gz: Compressed file ended"),
        ("a.xlsx", b"treatment,drug\n", "cannot be read as a workbook"),
    ],
)
def test_a_bad_file_is_refused(convert, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        convert(tmp_path / name)


def test_a_wrong_table_name_is_refused(convert):
    with pytest.raises(InputError, match=r"no table 'cohorts'. Its tables are drugs, interactions, cohort"):
        convert(cohorts="treatment,drug\nT1,a\n")
    with pytest.raises(InputError, match=r"row 1: the table cohort needs a column 'drug'.* has 'patient', 'agent'"):
        convert(cohort="patient,agent\nP1,a\n")


def test_the_size_limit_counts_unpacked_bytes(convert, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_BYTES", 10_000)
    packed = tmp_path / "big.csv.gz"
    packed.write_bytes(gzip.compress(b"treatment,drug\n" + b"T1,a\n" * 10_000))
    for path in (packed, write_workbook(tmp_path / "big.xlsx", {"cohort": [["T1", "a"]] * 100})):
        assert path.stat().st_size < 10_000
        with pytest.raises(InputError, match="past the limit"):
            convert(path)


def test_tables_are_told_from_rdf_by_their_suffix():
    assert all(is_table(Path(name)) for name in ("a.CSV", "a.tsv.gz", "a.txt", "a.xlsx", "a.xls"))
    assert not any(is_table(Path(name)) for name in ("a.ttl", "a.nt.gz", "csv"))

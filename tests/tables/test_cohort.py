import pytest

from egolink.errors import InputError
from tests.support.tables import pairs


def test_a_row_gives_the_projects_vocabulary(convert):
    triples = convert("treatment,patient,line,stage,drug,response\nT1,P1,2,IV,cisplatin,Low effect\n")
    treatment, drug = "<http://example/treatment/T1>", "<http://example/drug/cisplatin>"
    assert triples == {
        (treatment, "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "<http://example/#Treatment>"),
        (treatment, "<http://example/#patient>", "<http://example/patient/P1>"),
        (treatment, "<http://example/#line>", '"2"^^<http://www.w3.org/2001/XMLSchema#integer>'),
        (treatment, "<http://example/#stage>", '"IV"'),
        (treatment, "<http://example/#has_response>", "<http://example/#low_effect>"),
        (drug, "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "<http://example/#Drug>"),
        (drug, "<http://www.w3.org/2000/01/rdf-schema#label>", '"cisplatin"'),
        (drug, "<http://example/#part_of>", treatment),
    }


@pytest.mark.parametrize(
    "text",
    [
        *(f'treatment,drugs\nT1,"a{separator}b"\nT2,c\n' for separator in (";", ", ", " + ", "|", "/", "\n", " AND ")),
        "treatment,drug 1,drug 2\nT1,a,b\nT2,c,\n",
        "treatment,drug\nT1,a\n,b\nT2,c\n",
    ],
)
def test_every_layout_equals_a_row_per_drug(convert, text):
    assert convert(text) == convert("treatment,drug\nT1,a\nT2,c\nT1,b\n")


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("patient,line,drug\nP1,1,a\nP1,2L,b\nP1,1.0,c\n", {("a", "P1+1"), ("c", "P1+1"), ("b", "P1+2")}),
        ("patient,line,drug\nP1,1,a\n,,c\n,2,b\n", {("a", "P1+1"), ("c", "P1+1"), ("b", "P1+2")}),
        ("treatment,patient,line,drug\nT,P1,1,a\nT,P1,2,b\n", {("a", "P1+1+T"), ("b", "P1+2+T")}),
        ("treatment,patient,drug\n1,P1,a\n1,P2,b\n", {("a", "P1+1"), ("b", "P2+1")}),
    ],
)
def test_lines_and_patients_are_never_merged(convert, text, members):
    assert pairs(convert(text), "part_of") == members


def test_keys_that_spell_alike_stay_apart(convert):
    triples = convert("treatment,patient,drug\nb+c,a,x\nc,a+b,y\nc,d,z\n")
    assert len({o for _, p, o in triples if p.endswith("part_of>")}) == 3


def test_a_patient_without_lines_is_one_treatment_with_a_warning(convert, caplog):
    assert pairs(convert("patient,drug\nP1,a\nP1,b\n"), "part_of") == {("a", "P1"), ("b", "P1")}
    assert "with no 'line'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "patient,drug,response\nP1,a,PD\nP1,b,CR\n",
            r"row 3, column 'response': 'CR' contradicts 'PD' in row 2.*line",
        ),
        ("patient,drugs,response\nP1,a;b,CR\nP1,c,CR\n", r"row 3.*'P1' is also in row 2"),
        ("patient,line,drug\nP1,1,a\nP1,,b\n", r"row 3.*'P1' is also in row 2"),
        ("treatment,drug\nT1,a\nT1,b\n,c\n", r"row 4, column 'treatment': no value"),
        ("treatment,drugs\nT1,a;b\n,c;d\n", r"row 3, column 'treatment': no value"),
        ("treatment,drug,response\nT1,a,CR\n,b,CR\n", r"row 3, column 'treatment': no value"),
        ("treatment,drug\nT1,a\n\n,b\n", r"row 4, column 'treatment': no value"),
        ("treatment,drug\n,a\n", r"no row has a 'treatment' or 'patient'"),
        ("treatment,drug\nT1,a\nT2,\n", r"row 3, column 'drug': the cell is empty"),
        ("treatment,drug\nT1,#N/A\n", r"row 2.*spreadsheet error"),
        ("patient,drug\n1.23457E+15,a\n", r"row 2.*rounded"),
        ("patient,line,drug\nP1,about 2,a\n", r"row 2, column 'line': 'about 2' is not a number"),
        ('patient,line,drug\nP1,"1,234",a\n', r"could be 1234 or 1.234"),
        ("treatment,drug,start,stop\nT1,a,2024-03-01,2024-02-01\n", r"row 2, column 'stop'.* is before start"),
    ],
)
def test_a_doubtful_row_is_refused(convert, text, message):
    with pytest.raises(InputError, match=message):
        convert(text)


def test_files_that_share_a_treatment_are_refused(convert):
    with pytest.raises(InputError, match=r"file1.csv, row 2: .*T1> is also in .*file0.csv"):
        convert("treatment,drug\nT1,a\n", "treatment,drug\nT1,b\n")


def test_responses_pass_through_and_a_missing_one_is_not_copied_down(convert):
    triples = convert("treatment,drug,response\n1,a,Partial-Response\n2,a,\n3,a,n/a\n4,a,-1\n5,a,1\n")
    assert pairs(triples, "has_response") == {("1", "partial_response"), ("4", "-1"), ("5", "1")}


def test_each_row_of_a_dated_table_is_a_period(convert):
    triples = convert("treatment,drug,start,stop\nT1,a,2024-01-05,2024-02-05\nT1,a,2024-06-01,ongoing\nT1,a,,\n")
    assert len(pairs(triples, "drug")) == 3
    assert {day for _, day in pairs(triples, "start")} == {"2024-01-05", "2024-06-01"}
    assert {day for _, day in pairs(triples, "stop")} == {"2024-02-05"}


def test_each_distinct_interaction_is_one_node(convert):
    triples = convert(
        "precipitant,object,effect,impact\na,b,Serum concentration,increases\n"
        "A,b,serum_concentration,increase\na,b,metabolism,decrease\nb,a,,\n"
    )
    assert len(pairs(triples, "precipitant_drug")) == 3
    assert sorted(effect for _, effect in pairs(triples, "effect")) == ["metabolism", "serum_concentration"]

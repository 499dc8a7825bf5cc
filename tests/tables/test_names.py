import pytest

from egolink.errors import InputError
from tests.support.tables import pairs

KNOWN = {
    "<urn:drug:D1>": ["folic acid", "Vitamin B9", "shared"],
    "<urn:drug:D2>": ["sulfamethoxazole/trimethoprim", "shared"],
    "<urn:drug:D3>": ["cisplatin"],
    "<urn:drug:D4>": [],
}


def drugs_of(triples):
    return {drug for drug, _ in pairs(triples, "part_of")}


@pytest.mark.parametrize(
    ("cell", "drugs"),
    [
        ("FOLIC\xa0 ACID", {"D1"}),
        ("vitaminb9", {"D1"}),
        ("Sulfamethoxazole / Trimethoprim; cisplatin", {"D2", "D3"}),
        ("d4", {"D4"}),
        ("http://other.example/a/X1; <urn:drug:D3>", {"X1", "D3"}),
        ("new (75 mg/m2)", {"new (75 mg/m2)"}),
    ],
)
def test_names_match_labels_and_synonyms(convert, cell, drugs):
    assert drugs_of(convert(f"treatment,drugs\nT1,{cell}\n", known=KNOWN)) == drugs


def test_an_ambiguous_name_is_refused(convert):
    with pytest.raises(InputError, match=r"row 2.*'Shared' is a name of <urn:drug:D1> and of <urn:drug:D2>"):
        convert("treatment,drug\nT1,Shared\n", known=KNOWN)


def test_a_near_miss_is_kept_and_reported_but_not_guessed(convert, caplog):
    assert drugs_of(convert("treatment,drug\nT1,cisplatine\n", known=KNOWN)) == {"cisplatine"}
    assert "'cisplatine' (close to 'cisplatin')" in caplog.text


def test_names_carry_across_tables_whatever_the_order_of_the_files(convert):
    triples = convert(
        "treatment,drugs\nT1,ACETAMINOPHEN; WARFARIN\n",
        "precipitant,object,effect,impact\nparacetamol,Warfarin,metabolism,decrease\n",
        "id,name,synonyms\nD9,Paracetamol,acetaminophen | APAP\n",
    )
    assert drugs_of(triples) == {"D9", "Warfarin"}
    assert {drug for _, drug in pairs(triples, "precipitant_drug")} == {"D9"}
    assert pairs(triples, "label") == {("D9", "Paracetamol"), ("Warfarin", "Warfarin")}


def test_a_drugs_table_adds_synonyms_to_known_drugs(convert):
    triples = convert("name,synonyms\nCisplatin,CDDP\n", "treatment,drug\nT1,cddp\n", known=KNOWN)
    assert drugs_of(triples) == {"D3"}


def test_spaces_between_digits_tell_ids_apart(convert):
    assert len(pairs(convert("treatment,drug\n1 12,a\n11 2,a\nt 1,a\nT1,a\n"), "part_of")) == 3


def test_text_stays_text(convert):
    triples = convert('name\n"a> <b ""c"" \\"\n')
    assert pairs(triples, "label") == {('a> <b "c" \\', 'a> <b "c" \\')}

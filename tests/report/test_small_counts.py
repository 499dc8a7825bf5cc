import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from egolink.project import folders
from egolink.report.disclosure import Counts, is_small, pooled_starts
from tests.support.reports import CHAIN, report_of, treatment, words

CONCLUSION = "alpha may decrease the metabolism of gamma"


def test_one_small_part_blurs_the_rest():
    assert [Counts.of([1203, 7, 0])(count) for count in (1203, 7, 0)] == ["1,203", "7", "0"]
    blurred = Counts.of([1203, 3, 0])
    assert [blurred(count) for count in (1206, 1203, 3, 0)] == ["about 1,205", "about 1,205", "fewer than 5", "0"]


def test_a_share_is_hidden_at_both_ends():
    assert [Counts(exact=True).share(part, 40) for part in (0, 2, 10, 37, 40)] == [0, None, 0.25, None, 1]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=12))
def test_pools_cover_everyone_and_hold_no_small_cell(rows):
    table = np.array(rows)
    if starts := pooled_starts(table):
        pooled = np.add.reduceat(table, starts)
        assert starts[0] == 0
        assert not any(map(is_small, pooled.ravel()))
        assert pooled.any(axis=1).all()
    else:
        assert not table.any() or any(map(is_small, table.sum(axis=0)))


def test_one_patient_with_many_treatments_is_still_one_person(tmp_path):
    assert CONCLUSION not in report_of(tmp_path, [treatment(at, CHAIN, patient=at % 4) for at in range(12)])


def test_a_rare_chain_stays_out_of_a_common_conclusion(tmp_path):
    rare = [treatment(at, ["alpha", "rare", "gamma"]) for at in range(4)]
    text = words(report_of(tmp_path, rare + [treatment(10 + at, CHAIN) for at in range(4)]))
    assert CONCLUSION in text
    assert "No short proof is common enough" in text
    assert "metabolism of rare" not in text


def test_sentences_and_warnings_that_mention_entities(tmp_path):
    folders.copy("treatments", project := tmp_path / "project")
    settings = project / "egolink.toml"
    settings.write_text(settings.read_text().replace("of {object}", "of {object} in {treatment}"))
    page = report_of(tmp_path, [treatment(at, [*CHAIN, "secret_remedy"]) for at in range(6)], project)
    assert f"{CONCLUSION} in the treatment" in page
    assert "alpha decreases the metabolism of beta in the treatment" in page
    assert "interaction catalogue: fewer than 5" in page
    assert "secret" not in page.lower()

import pytest

from egolink.errors import InputError
from tests.support.tables import pairs


def table(cells, header="start"):
    return f"treatment;drug;{header}\n" + "".join(f"T{number};a;{cell}\n" for number, cell in enumerate(cells))


def starts(triples):
    return [day for _, day in sorted(pairs(triples, "start"))]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024-01-31T08:30:00"),
        ("01/02/2024", "31/01/2024"),
        ("2/1/2024", "1/31/2024 8:30 AM"),
        ("2/1/24", "1/31/24"),
        ("01.02.2024", "31.01.2024"),
        ("2024/02/01", "20240131"),
        ("1 Feb 2024", "January 31st, 2024"),
        ("01-Feb-24", "31JAN2024"),
        ("45323", "45322"),
    ],
)
def test_spellings(convert, cells):
    assert starts(convert(table(cells))) == ["2024-02-01", "2024-01-31"]


@pytest.mark.parametrize(("order", "day"), [("dd/mm/yyyy", "2024-02-01"), ("MM/DD/YYYY", "2024-01-02")])
def test_the_header_may_state_the_order(convert, order, day):
    assert starts(convert(table(["01/02/2024"], f"Start date ({order})"))) == [day]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("01/02/2024", "2024-01-31"), r"row 2, column 'start': '01/02/2024' could be 2024-01-02 or 2024-02-01"),
        (("15/01/24",), r"could be 2015-01-24 or 2024-01-15"),
        (("31/01/2024", "01/31/2024"), r"row 3.*not in the same order as '31/01/2024'"),
        (("2024-01-02", "13/02/2024"), r"row 3.*swapped their day and month"),
        (("2024-02-30",), r"not a date"),
        (("2024-13-01",), r"not a date"),
        (("Jan 2024",), r"not a date"),
        (("30",), r"not a date"),
    ],
)
def test_a_doubtful_date_is_refused(convert, cells, message):
    with pytest.raises(InputError, match=message):
        convert(table(cells))

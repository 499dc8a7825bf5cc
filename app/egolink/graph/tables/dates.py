"""Dates as people write them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number for number, name in enumerate(_MONTHS.split(), 1) for spelling in (name, name[:3], name[:4])
}
_ORDERS = ("dmy", "mdy", "ymd")
_ORDER_IN_HEADER = re.compile(r"\b([dmy])\1*[-/. ]([dmy])\2*[-/. ]([dmy])\3*\b")
_TIME = re.compile(r"(?:,? |(?<=\d)t)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?$")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_PART = re.compile(r"[0-9]+|[^-/., 0-9]+")
_ISO = re.compile(r"[0-9]{4}-")
_SERIAL = re.compile(r"([2-6][0-9]{4})(?:\.[0-9]+)?")
_COMPACT = re.compile(r"([0-9]{4})([0-9]{2})([0-9]{2})")
_SERIAL_EPOCH = date(1899, 12, 30)
_YEARS = range(1900, 10000)
_CENTURY_PIVOT = 69  # as in POSIX


class DateColumn:
    """Reads the dates of one column, in the order that its header states or that all its values allow."""

    def __init__(self, header: str, texts: list[str]) -> None:
        self._readings = {text: _readings(text) for text in texts}
        self._orders, self._settled_by = set(_ORDERS), ""
        if (stated := _ORDER_IN_HEADER.search(header.lower())) and "".join(stated.groups()) in _ORDERS:
            self._orders, self._settled_by = {"".join(stated.groups())}, header
        for text, readings in self._readings.items():
            if set() < self._orders.intersection(readings) < self._orders:
                self._orders.intersection_update(readings)
                self._settled_by = text
        self._half_converted = _looks_half_converted(self._readings)

    def read(self, text: str) -> date:
        """Raises ValueError with the cause."""
        readings = self._readings[text]
        if not readings:
            raise ValueError("is not a date. Write it like 2024-01-31, or leave the cell empty.")
        if self._half_converted and len(readings) < len(_ORDERS):
            raise ValueError(
                "is text among dates that all fall on days 1 to 12, so a spreadsheet has probably swapped their day "
                "and month. Check the column against its source, and write dates like 2024-01-31."
            )
        dates = sorted({day for order, day in readings.items() if order in self._orders})
        if not dates:
            raise ValueError(f"is not in the same order as {self._settled_by!r}. Write dates like 2024-01-31.")
        if len(dates) > 1:
            raise ValueError(
                f"could be {' or '.join(map(str, dates))}, and nothing in the column settles it. "
                "Write dates like 2024-01-31, or add (dd/mm/yyyy) or (mm/dd/yyyy) to the header."
            )
        return dates[0]


def _looks_half_converted(column: dict[str, dict[str, date]]) -> bool:
    """A spreadsheet that expects the other order converts the dates that it can, wrongly, and leaves the rest."""
    converted = [readings["ymd"] for text, readings in column.items() if readings and _ISO.match(text)]
    left = [readings for text, readings in column.items() if not _ISO.match(text)]
    return (
        all(day.day <= 12 for day in converted)
        and any(day.day != day.month for day in converted)
        and all(len(readings) == 1 for readings in left)
    )


def _readings(text: str) -> dict[str, date]:
    """The date under each order that fits. A spelling that explains itself fits them all, and settles nothing."""
    text = _ORDINAL.sub("", _TIME.sub("", text.lower()))
    if serial := _SERIAL.fullmatch(text):
        return dict.fromkeys(_ORDERS, _SERIAL_EPOCH + timedelta(int(serial[1])))
    parts = list(compact.groups()) if (compact := _COMPACT.fullmatch(text)) else _PART.findall(text)
    if len(parts) != 3:
        return {}
    readings = {}
    for order in _ORDERS:
        with suppress(ValueError):
            readings[order] = _date(dict(zip(order, parts, strict=True)))
    if readings and (len(parts[0]) == 4 or _MONTH_NUMBERS.keys() & parts):
        # The first that fits: 31-Jan-24 is how Excel shows 2024-01-31.
        return dict.fromkeys(_ORDERS, next(iter(readings.values())))
    return readings


def _date(parts: dict[str, str]) -> date:
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if year not in _YEARS or len(parts["d"]) > 2 or (parts["m"].isdigit() and len(parts["m"]) > 2):
        raise ValueError
    return date(year, _MONTH_NUMBERS.get(parts["m"]) or int(parts["m"]), int(parts["d"]))

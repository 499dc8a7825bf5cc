"""The cells of one column as RDF terms. Each distinct cell is read once."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal

from egolink.graph.tables.dates import DateColumn
from egolink.graph.tables.names import Names, mint, name_key
from egolink.graph.tables.settings import Column
from egolink.graph.tables.table import Table, listing
from egolink.graph.terms import XSD, Term, iri, literal

log = logging.getLogger(__name__)

NO_VALUE = ("n/a", "n.a.", "na", "nan", "null", "-", "--", "–", "—", "?", ".")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!|#+)")
FULL_IRI = re.compile(r"<(\w+:.*)>|((?:https?://|urn:).*)")
_NOT_IN_BRACKETS = r"(?![^()\[\]]{0,200}[)\]])"
_ROUNDED_ID = re.compile(r"\d[.,]\d+e\+\d\d", re.IGNORECASE)
_WORD_BREAK = re.compile(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])")
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?", re.IGNORECASE)
THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_MOST_NEAR_MISS_SEARCHES = 25


def read_column(table: Table, name: str, names: Names) -> dict[str, tuple[Term, ...]]:
    """The terms of each distinct cell: none if it is empty, several if it is a list."""
    column = table.spec.columns[name]
    counts = Counter(table.cells[name])
    respelt = {} if column.kind == "id" else dict.fromkeys(NO_VALUE, "")
    respelt |= {name_key(other): value for value, others in column.spellings.items() for other in others}
    items = {cell: _items(cell, column, names, respelt) for cell in counts}
    uses: Counter[str] = Counter()
    for cell, count in counts.items():
        for item in items[cell]:
            uses[item] += count
    # The commonest spelling of a name is met first, and so is the one that its entity keeps.
    ordered = [item for item, _ in uses.most_common()]
    if column.catalogue == "refers":
        _report_near_misses(table, ordered, names)
    read = _reader(table, name, ordered, names)
    terms = {}
    for item in ordered:
        try:
            if _SPREADSHEET_ERROR.fullmatch(item):
                raise ValueError("is a spreadsheet error. Correct the formula, or empty the cell.")
            terms[item] = read(item)
        except ValueError as cause:
            index = next(index for index, cell in enumerate(table.cells[name]) if item in items[cell])
            raise table.error(index, name, f"{item[:80]!r} {cause}") from cause
    if column.required and not column.may_be_empty:
        for cell in counts:
            if not items[cell]:
                found = f"{cell!r} is no value" if cell else "the cell is empty"
                raise table.error(table.cells[name].index(cell), name, f"{found}. Fill it in, or remove the row.")
    return {cell: tuple(terms[item] for item in listed) for cell, listed in items.items()}


def _items(cell: str, column: Column, names: Names, respelt: dict[str, str]) -> list[str]:
    if column.kind == "id" and not column.separators and not respelt:
        return [cell] if cell else []
    cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))

    def split(text: str, separator: str) -> list[str]:
        if (
            separator not in text.lower()
            or name_key(text) in respelt
            or _SPREADSHEET_ERROR.fullmatch(text)
            or (column.catalogue and names.matches(text))
            or (separator == "/" and FULL_IRI.fullmatch(text))
        ):
            return [text]
        return re.split(re.escape(separator) + _NOT_IN_BRACKETS, text, flags=re.IGNORECASE)

    parts = [cell]
    for separator in column.separators:
        parts = [piece.strip() for part in parts for piece in split(part, separator)]
    return [item for part in parts if (item := respelt.get(name_key(part), " ".join(part.split())))]


def _reader(table: Table, name: str, items: list[str], names: Names) -> Callable[[str], Term]:
    """The function that reads an item of this column, or raises ValueError with the cause."""
    column, key = table.spec.columns[name], table.spec.key
    if column.kind == "date":
        dates = DateColumn(table.headers[name], items)
        return lambda item: literal(dates.read(item).isoformat(), datatype=XSD + "date")
    if column.kind == "number":
        return _number
    if column.kind != "text":
        return lambda item: _entity(item, column, names)
    if key and name in (*key.columns, *key.same):
        # Rows are compared on this column, and "IV" does not contradict "iv".
        spellings: dict[str, str] = {}
        return lambda item: literal(spellings.setdefault(name_key(item), item))
    return literal


def _entity(item: str, column: Column, names: Names) -> Term:
    if column.keep_iris and (full := FULL_IRI.fullmatch(item)):
        try:
            entity = iri(full[1] or full[2])
        except ValueError as error:
            raise ValueError(f"is not a valid IRI: {error}.") from error
        if column.catalogue:
            names.add_entity(entity)
        return entity
    if column.kind == "id":
        return mint(column.namespace, item)
    if column.kind == "value":
        words = unicodedata.normalize("NFKC", item).casefold().removesuffix(".")
        return mint(column.namespace, _WORD_BREAK.sub("_", words))
    if not any(map(str.isalnum, item)):
        raise ValueError("is not a name. Write the name out.")
    if _ROUNDED_ID.fullmatch(item):
        raise ValueError("is an id that a spreadsheet has rounded. Format the column as text, and enter it again.")
    return names.catalogue_entity(item, column.namespace) if column.catalogue else names.entity(item, column.namespace)


def plain_digits(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def _number(item: str) -> Term:
    text = plain_digits(item)
    if not NUMBER.fullmatch(text):
        raise ValueError("is not a number. Write one like 2 or 2.5, or leave the cell empty.")
    if THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(f"could be {text.replace(',', '')} or {text.replace(',', '.')}. Write it as one of these.")
    number = Decimal(text.replace(",", "."))
    if number == number.to_integral_value():
        return literal(str(int(number)), datatype=XSD + "integer")
    return literal(f"{number:f}".rstrip("0"), datatype=XSD + "decimal")


def _report_near_misses(table: Table, items: list[str], names: Names) -> None:
    # Numbered ids are all close to one another.
    new = [item for item in items if not (names.matches(item) or FULL_IRI.fullmatch(item) or item[-1].isdigit())]
    near = [(item, names.close_to(item)) for item in new[:_MOST_NEAR_MISS_SEARCHES]]
    if hints := [f"{item!r} (close to {' or '.join(map(repr, close))})" for item, close in near if close]:
        log.warning("%s: names that match nothing, and are kept as written: %s.", table.place, listing(hints))

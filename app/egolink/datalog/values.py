"""What terms are worth in comparisons and calculations."""

import math
import re
from datetime import date
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from egolink.datalog.limits import LIMITS
from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Ids
from egolink.graph.terms import XSD, Term, datatype_of, literal, text_of


class Kind(IntEnum):
    """Only values of one kind are equal or ordered. IRIs and all other literals are TEXT."""

    NUMBER = 1
    DATE = 2
    TEXT = 3


class OutOfRangeError(InputError):
    """A calculation gave what egolink cannot hold."""


Value = tuple[Kind, float]
"""A date counts days."""
Kinds = NDArray[np.int8]
Amounts = NDArray[np.float64]

RESULT_KINDS = {
    "+": {
        (Kind.NUMBER, Kind.NUMBER): Kind.NUMBER,
        (Kind.DATE, Kind.NUMBER): Kind.DATE,
        (Kind.NUMBER, Kind.DATE): Kind.DATE,
    },
    "-": {
        (Kind.NUMBER, Kind.NUMBER): Kind.NUMBER,
        (Kind.DATE, Kind.NUMBER): Kind.DATE,
        (Kind.DATE, Kind.DATE): Kind.NUMBER,
    },
    "*": {(Kind.NUMBER, Kind.NUMBER): Kind.NUMBER},
    "/": {(Kind.NUMBER, Kind.NUMBER): Kind.NUMBER},
}
_NUMBER_TYPES = (
    *("integer", "decimal", "double", "float", "long", "int", "short", "byte"),
    *("nonNegativeInteger", "positiveInteger", "nonPositiveInteger", "negativeInteger"),
    *("unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"),
)
VALUE_TYPES = {XSD + name: Kind.NUMBER for name in _NUMBER_TYPES} | {XSD + "date": Kind.DATE}
_TIME_ZONE = re.compile(r"(Z|[+-]\d\d:\d\d)$")
_EXACT_BELOW = 2**53
_UNSEEN = 0


def value_of(term: Term) -> Value:
    """A malformed number or date is TEXT. The amount of TEXT is 0: `text_order` ranks it."""
    kind = VALUE_TYPES.get(datatype_of(term) or "")
    try:
        if kind == Kind.DATE:
            return kind, date.fromisoformat(_TIME_ZONE.sub("", text_of(term))).toordinal()
        if kind == Kind.NUMBER and math.isfinite(amount := float(text_of(term))):
            return kind, amount
    except ValueError:
        pass
    return Kind.TEXT, 0


def text_order(term: Term) -> tuple[str, Term]:
    return text_of(term), term


def term_of(kind: int, amount: float) -> Term:
    if kind == Kind.DATE:
        if not 1 <= amount <= date.max.toordinal() or amount != int(amount):
            raise OutOfRangeError("a computed date is not a whole day in the years 1 to 9999.")
        return literal(date.fromordinal(int(amount)).isoformat(), datatype=XSD + "date")
    if not abs(amount) < _EXACT_BELOW:
        raise OutOfRangeError(f"a computed number reaches {_EXACT_BELOW:,}, which is the limit.")
    if amount == int(amount):
        return literal(str(int(amount)), datatype=XSD + "integer")
    return literal(np.format_float_positional(amount), datatype=XSD + "decimal")


class Values:
    """The values of ids, as arrays. A term is parsed when it is first asked about, as the dictionary may be huge."""

    def __init__(self, terms: Dictionary, most_computed: int = LIMITS.computed_values) -> None:
        self._terms = terms
        self._most_computed = most_computed
        self._computed: dict[Kind, Amounts] = {Kind.NUMBER: np.zeros(0), Kind.DATE: np.zeros(0)}
        self._kinds: Kinds = np.zeros(0, np.int8)
        self._amounts: Amounts = np.zeros(0)
        self._texts: list[Term] = []
        self._ranked = 0

    def kinds(self, ids: Ids) -> Kinds:
        if len(self._kinds) < len(self._terms):
            self._grow()
        kinds = self._kinds[ids]
        if kinds.all():
            return kinds
        for term_id in np.unique(ids[kinds == _UNSEEN]).tolist():
            kind, self._amounts[term_id] = value_of(self._terms[term_id])
            self._kinds[term_id] = kind
            if kind == Kind.TEXT:
                self._texts.append(self._terms[term_id])
        return self._kinds[ids]

    def amounts(self, ids: Ids) -> Amounts:
        """Call `kinds` first on all that will be compared: the amount of TEXT is its rank among the texts seen."""
        if self._ranked < len(self._texts) and (self._kinds[ids] == Kind.TEXT).any():
            self._texts.sort(key=text_order)
            self._ranked = len(self._texts)
            self._amounts[self._terms.encode(self._texts)] = np.arange(self._ranked)
        return self._amounts[ids]

    def ids(self, kinds: Kinds, amounts: Amounts) -> Ids:
        """The ids of computed numbers and dates, which join the dictionary."""
        ids = np.empty(len(kinds), np.int32)
        for kind in (Kind.NUMBER, Kind.DATE):
            if (chosen := kinds == kind).any():
                distinct = np.unique(amounts[chosen])
                self._computed[kind] = np.union1d(self._computed[kind], distinct)
                if sum(map(len, self._computed.values())) > self._most_computed:
                    raise OutOfRangeError(f"over {self._most_computed:,} values are computed, which is the limit.")
                distinct_ids = self._terms.encode(term_of(kind, amount) for amount in distinct.tolist())
                ids[chosen] = distinct_ids[np.searchsorted(distinct, amounts[chosen])]
        return ids

    def _grow(self) -> None:
        kinds, amounts = self._kinds, self._amounts
        self._kinds, self._amounts = np.zeros(2 * len(self._terms), np.int8), np.zeros(2 * len(self._terms))
        self._kinds[: len(kinds)], self._amounts[: len(amounts)] = kinds, amounts

"""Measurements as a query returns them, packed or one to a row, as a matrix."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egolink.errors import InputError
from egolink.graph.tables import packing
from egolink.graph.terms import Term, text_of

MAX_CELLS = 250_000_000

Floats = NDArray[np.float64]


class Matrix(NamedTuple):
    rows: list[Term]
    columns: list[Term]
    values: Floats
    """NaN where nothing was measured."""


class _Piece(NamedTuple):
    subject: Term
    head: str | tuple[Term, ...]
    """The head of a packed literal, or the features themselves."""
    values: Floats


def to_matrix(solutions: Iterable[tuple[Term | None, ...]], place: object) -> Matrix:
    """Rows and columns are sorted. Errors name `place`, such as the query's file.

    A solution is (subject, feature, number), or (subject, packed literal), with or without a feature between them.
    """
    pieces = _pieces(solutions, place)
    features = {
        head: packing.columns_of(head) if isinstance(head, str) else head for head in {piece.head for piece in pieces}
    }
    rows, columns = sorted({piece.subject for piece in pieces}), sorted(set().union(*features.values()))
    if len(rows) * len(columns) > MAX_CELLS:
        raise InputError(
            f"{place}: {len(rows):,} subjects by {len(columns):,} features is past the limit of {MAX_CELLS:,} cells."
        )
    row_of, column_of = ({term: at for at, term in enumerate(terms)} for terms in (rows, columns))
    positions = {head: np.array([column_of[term] for term in terms]) for head, terms in features.items()}
    values = np.full((len(rows), len(columns)), np.nan)
    for subject, head, given in pieces:
        row, at = values[row_of[subject]], positions[head]
        if len(at) != len(given):
            raise InputError(f"{place}: the packed measurements of {subject} are cut short. Load their table again.")
        earlier = row[at]
        row[at] = np.where(np.isnan(given), earlier, given)
        # Comparing after the assignment also finds a feature that one piece holds twice.
        differs = (np.abs(row[at] - given) > 0) | (np.abs(row[at] - earlier) > 0)
        if differs.any():
            raise InputError(
                f"{place}: {subject} has two values for {columns[at[differs].min()]}. Keep one, or give repeats ids "
                "of their own. To correct data in an endpoint, load it with --replace."
            )
    return Matrix(rows, columns, values)


def _pieces(solutions: Iterable[tuple[Term | None, ...]], place: object) -> list[_Piece]:
    pieces = []
    heads: dict[str, str] = {}
    plain: defaultdict[Term, list[tuple[Term, str]]] = defaultdict(list)
    for subject, *between, value in solutions:
        if subject is None or value is None:
            continue
        if value.startswith(packing.MARK):
            try:
                head, texts = packing.split(value)
            except ValueError as cause:
                raise InputError(f"{place}: a value of {subject} {cause}.") from cause
            pieces.append(_Piece(subject, heads.setdefault(head, head), _numbers(texts, subject, place)))
        elif len(between) == 1 and between[0]:
            plain[subject].append((between[0], text_of(value)))
        else:
            raise InputError(f"{place}: a value of {subject} has no feature. Select subject, feature and value.")
    for subject, cells in plain.items():
        features, numbers = zip(*sorted(cells), strict=True)
        pieces.append(_Piece(subject, features, _numbers(list(numbers), subject, place)))
    return pieces


def _numbers(texts: list[str], subject: Term, place: object) -> Floats:
    try:
        numbers = np.array(texts, dtype=np.float64)
    except ValueError as cause:
        raise InputError(f"{place}: a value of {subject} is not a number ({str(cause)[:120]}).") from cause
    if np.isinf(numbers).any():
        raise InputError(f"{place}: a value of {subject} is infinite. Correct it, or leave it out.")
    return numbers

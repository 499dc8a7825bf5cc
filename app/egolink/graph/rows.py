"""Set operations on the rows of a relation."""

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import Rows


def _keys(rows: Rows) -> NDArray[np.int64]:
    """One integer per row, equal for equal rows and in their order; far quicker to sort than the rows are."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T:
        span = int(column.max(initial=0)) + 2
        if int(keys.max(initial=0)) >= np.iinfo(np.int64).max // span:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + column + 1
    return keys


def distinct(rows: Rows) -> Rows:
    """Each row once, in the order of their ids."""
    return rows[np.unique(_keys(rows), return_index=True)[1]]


def union(*parts: Rows) -> Rows:
    return distinct(np.concatenate(parts))


def contains(rows: Rows, wanted: Rows) -> NDArray[np.bool_]:
    """For each row of `wanted`, whether `rows` has it."""
    keys = _keys(np.concatenate([rows, wanted]))
    return np.isin(keys[len(rows) :], keys[: len(rows)])


def difference(rows: Rows, without: Rows) -> Rows:
    return rows[~contains(without, rows)]

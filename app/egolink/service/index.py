"""Finding a few rows of a large relation without reading the others."""

import numpy as np

from egolink.graph.dictionary import Ids, Rows


class Index:
    def __init__(self, rows: Rows, keys: Ids) -> None:
        """`keys` has one id for each row."""
        order = np.argsort(keys, kind="stable")
        self._rows, self._keys = rows[order], keys[order]

    def rows_of(self, keys: Ids) -> Rows:
        # With any other type, numpy would convert all the stored keys at each search.
        keys = keys.astype(self._keys.dtype)
        starts, stops = (np.searchsorted(self._keys, keys, side).tolist() for side in ("left", "right"))
        return np.concatenate([self._rows[:0], *(self._rows[a:b] for a, b in zip(starts, stops, strict=True))])

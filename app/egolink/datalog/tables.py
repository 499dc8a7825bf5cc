"""Facts as the engine holds them."""

import numpy as np

from egolink.graph.dictionary import Ids, Rows


class Table:
    """Facts that no longer change, with the statistics that join planning asks for."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._distinct: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, position: int) -> Ids:
        return self.rows[:, position]

    def distinct(self, position: int) -> float:
        """How many equally common values would pair up as often as this column's do. A crowded value lowers it."""
        if position not in self._distinct:
            ordered = np.sort(self.column(position))
            ends = np.flatnonzero(ordered[1:] != ordered[:-1])
            counts = np.concatenate([ends, [len(self) - 1]]) - np.concatenate([[-1], ends])
            self._distinct[position] = len(self) ** 2 / int(counts @ counts)
        return self._distinct[position]


class GrowingTable:
    """A relation during its recursion: `new` came in the last round, `old` before it, and `known` is both."""

    def __init__(self, arity: int) -> None:
        self._buffer: Rows = np.empty((0, arity), np.int32)
        self.known = self.old = self.new = Table(self._buffer)

    def advance(self, new: Rows, superseded: Ids) -> None:
        """Add a round's facts, and drop the rows of `known` that they improve on."""
        if not len(self.known):
            self._buffer = new
            self.known = self.new = Table(new)
            return
        old = np.delete(self.known.rows, superseded, axis=0) if len(superseded) else self.known.rows
        size = len(old) + len(new)
        if len(superseded) or size > len(self._buffer):
            # Spare rows keep a long recursion from copying everything in each round. Untouched, they take no memory.
            self._buffer = np.empty((2 * size, new.shape[1]), np.int32, order="F")
            self._buffer[: len(old)] = old
        self._buffer[len(old) : size] = new
        self.old, self.new = Table(self._buffer[: len(old)]), Table(self._buffer[len(old) : size])
        self.known = Table(self._buffer[:size])

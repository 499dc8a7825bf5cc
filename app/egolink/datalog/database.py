"""DuckDB, set up to run joins over numpy columns and nothing else."""

from collections.abc import Collection
from functools import cache
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from egolink.datalog.tables import Table
from egolink.datalog.values import Values

Columns = dict[str, NDArray[Any]]

# DuckDB has no statistics on numpy columns, so `planning` orders the joins. Its other passes only add latency here.
_USEFUL_OPTIMIZERS = ["filter_pushdown", "unused_columns", "column_lifetime"]


@cache
def _database(memory_megabytes: int) -> duckdb.DuckDBPyConnection:
    """Shared by all threads, because opening one takes longer than a small program runs."""
    database = duckdb.connect(
        config={
            "memory_limit": f"{memory_megabytes}MB",
            "temp_directory": "",
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    optimizers = [name for (name,) in database.execute("SELECT name FROM duckdb_optimizers()").fetchall()]
    database.execute(f"SET disabled_optimizers = '{','.join(sorted(set(optimizers) - set(_USEFUL_OPTIMIZERS)))}'")
    database.execute("SET enable_external_access = false")
    return database


class Session:
    """A private connection. A table's columns are `c0, c1...` for ids, with `k0` for a kind and `a0` for an amount."""

    def __init__(self, values: Values, memory_megabytes: int) -> None:
        self.values = values
        self._connection = _database(memory_megabytes).cursor()
        self._lasting: dict[Table, str] = {}
        self._passing = 0

    def close(self) -> None:
        self._connection.close()

    def keep(self, table: Table) -> None:
        """Register a table that will be read in every round, once."""
        if table not in self._lasting:
            self._lasting[table] = f"lasting{len(self._lasting)}"
            self._connection.register(self._lasting[table], self.columns(table))

    def view(self, table: Table, valued: Collection[int] = ()) -> str:
        if table in self._lasting and not valued:
            return self._lasting[table]
        return self.register(self.columns(table, valued))

    def columns(self, table: Table, valued: Collection[int] = ()) -> Columns:
        columns: Columns = {f"c{at}": column for at, column in enumerate(table.rows.T)}
        for at in valued:
            columns[f"k{at}"] = self.values.kinds(table.column(at))
            columns[f"a{at}"] = self.values.amounts(table.column(at))
        return columns or {"unit": np.zeros(len(table), np.int8)}

    def register(self, columns: Columns) -> str:
        """A name that holds until `release`."""
        self._passing += 1
        self._connection.register(f"passing{self._passing}", columns)
        return f"passing{self._passing}"

    def release(self) -> None:
        """Reusing the names frees their arrays, and saves a statement to drop each."""
        self._passing = 0

    def fetch(self, query: str) -> Columns:
        return dict(self._connection.execute(query).fetchnumpy())

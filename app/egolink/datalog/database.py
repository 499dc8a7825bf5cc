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
    return database


class Session:
    """A private connection. A table's columns are `c0, c1...` for ids, with `k0` for a kind and `a0` for an amount."""

    def __init__(self, values: Values, memory_megabytes: int) -> None:
        self.values = values
        self._connection = _database(memory_megabytes).cursor()
        self._tables: dict[str, Columns] = {}

    def close(self) -> None:
        self._connection.close()

    def view(self, table: Table, valued: Collection[int] = ()) -> str:
        return self.register(self.columns(table, valued))

    def columns(self, table: Table, valued: Collection[int] = ()) -> Columns:
        columns: Columns = {f"c{at}": column for at, column in enumerate(table.rows.T)}
        for at in valued:
            columns[f"k{at}"] = self.values.kinds(table.column(at))
            columns[f"a{at}"] = self.values.amounts(table.column(at))
        return columns or {"unit": np.zeros(len(table), np.int8)}

    def register(self, columns: Columns) -> str:
        """A name that holds until `release`."""
        name = f"table{len(self._tables)}"
        self._tables[name] = columns
        return name

    def release(self) -> None:
        self._tables.clear()

    def fetch(self, query: str) -> Columns:
        # DuckDB looks for an unknown table among its caller's variables. On small tables, that takes half the time
        # of `register`, which makes a view. `eval` is only the way to give a caller these variables.
        result = eval("execute(query)", {"execute": self._connection.execute, "query": query, **self._tables})
        return dict(result.fetchnumpy())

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
# On fewer rows, handing work to other threads takes longer than doing it.
_PARALLEL_FROM_ROWS = 50_000


@cache
def _database(memory_megabytes: int, parallel: bool) -> duckdb.DuckDBPyConnection:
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
    if not parallel:
        database.execute("SET threads = 1")
    optimizers = [name for (name,) in database.execute("SELECT name FROM duckdb_optimizers()").fetchall()]
    database.execute(f"SET disabled_optimizers = '{','.join(sorted(set(optimizers) - set(_USEFUL_OPTIMIZERS)))}'")
    return database


class Session:
    """The tables that queries may name. Their columns are `c0, c1...` for ids, `k0` for a kind, `a0` for an amount."""

    def __init__(self, values: Values, memory_megabytes: int) -> None:
        self.values = values
        self._memory_megabytes = memory_megabytes
        self._tables: dict[str, Columns] = {}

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
        rows = sum(len(next(iter(columns.values()))) for columns in self._tables.values())
        try:
            with _database(self._memory_megabytes, rows >= _PARALLEL_FROM_ROWS).cursor() as connection:
                # DuckDB looks for an unknown table among its caller's variables, which on small tables is much
                # quicker than `register`. This `eval` of a fixed text only gives a caller those variables.
                eval("execute(query)", {"execute": connection.execute, "query": query, **self._tables})
                return dict(connection.fetchnumpy())
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # How DuckDB reports Ctrl-C.
                raise KeyboardInterrupt from None
            raise

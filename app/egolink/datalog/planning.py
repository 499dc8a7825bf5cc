"""Join order: repeatedly join the two parts whose result is estimated to be smallest (greedy operator ordering)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from egolink.datalog.program import Variable


@dataclass(frozen=True, eq=False)
class Plan:
    source: str
    """A table expression in SQL."""
    rows: float
    columns: dict[Variable, str]
    distinct: dict[Variable, float]
    """The number of values of each variable that a join uses."""
    parts: tuple["Plan", ...] = ()


def plan_joins(scans: Sequence[Plan]) -> Plan:
    parts = list(scans)
    while len(parts) > 1:
        pair = min(combinations(parts, 2), key=lambda pair: (not _shared(*pair), _joined_rows(*pair)))
        build, probe = sorted(pair, key=lambda part: part.rows)
        parts = [part for part in parts if part not in pair] + [_join(probe, build)]
    return parts[0]


def _shared(left: Plan, right: Plan) -> list[Variable]:
    return [variable for variable in left.distinct if variable in right.distinct]


def _joined_rows(left: Plan, right: Plan) -> float:
    shared = _shared(left, right)
    keys = max(min(side.rows, math.prod(side.distinct[variable] for variable in shared)) for side in (left, right))
    return max(1.0, left.rows * right.rows / keys)


def _join(probe: Plan, build: Plan) -> Plan:
    """DuckDB makes its hash table from the right side."""
    keys = " AND ".join(f"{probe.columns[key]} = {build.columns[key]}" for key in _shared(probe, build))
    source = (
        f"({probe.source} JOIN {build.source} ON {keys})" if keys else f"({probe.source} CROSS JOIN {build.source})"
    )
    rows = _joined_rows(probe, build)
    distinct = {
        variable: min(rows, probe.distinct.get(variable, rows), build.distinct.get(variable, rows))
        for variable in probe.distinct | build.distinct
    }
    return Plan(source, rows, build.columns | probe.columns, distinct, (probe, build))

"""One round for one relation: the facts that its rules give and that it does not have yet, in one query."""

from collections.abc import Sequence

import numpy as np

from egolink.datalog.compiler import Body
from egolink.datalog.database import Columns, Session
from egolink.datalog.program import Arithmetic, Rule
from egolink.datalog.tables import Table
from egolink.datalog.values import Kind
from egolink.graph.dictionary import Ids, Rows

NONE_SUPERSEDED: Ids = np.zeros(0, np.int32)


def candidates(body: Body, session: Session) -> str:
    """A query for what the rule yields, as ids; but the operand of min or max stays a `kind` and an `amount`."""
    rule = body.rule
    is_extreme = rule.aggregate is not None and rule.aggregate.function != "count"
    as_ids = rule.head.arguments if is_extreme else rule.yields
    columns, calculated = [], []
    for at, expression in enumerate(as_ids):
        if isinstance(expression, Arithmetic):
            calculated.append(at)
            columns.append(f"{body.kind(expression)} AS k{at}, {body.amount(expression)} AS a{at}")
        else:
            columns.append(f"{body.id(expression)} AS c{at}")
    if is_extreme:
        columns.append(f"{body.kind(rule.yields[-1])} AS kind, {body.amount(rule.yields[-1])} AS amount")
    if not calculated:
        return body.select(columns)
    found = session.fetch(f"SELECT DISTINCT * FROM ({body.select(columns)})")
    for at in calculated:
        found[f"c{at}"] = session.values.ids(found.pop(f"k{at}"), found.pop(f"a{at}"))
    names = [f"c{at}" for at in range(len(as_ids))] + ["kind", "amount"] * is_extreme
    return f"SELECT {', '.join(names)} FROM {session.register(found)}"


def new_facts(rule: Rule, queries: Sequence[str], known: Table, session: Session, most: int) -> tuple[Rows, Ids]:
    """At most `most` new facts, and the rows of `known` that they supersede. `rule` is any rule of the relation."""
    keys = [f"c{at}" for at in range(len(rule.head.arguments))]
    matches = _union(queries)
    if rule.aggregate is None:
        query = _unknown(f"SELECT DISTINCT * FROM ({matches})", keys or ["unit"], known, session)
    elif rule.aggregate.function == "count":
        columns = ", ".join([*keys, f"{Kind.NUMBER:d} AS kind", "count(*)::DOUBLE AS amount"])
        query = f"SELECT {columns} FROM (SELECT DISTINCT * FROM ({matches})) GROUP BY ALL HAVING count(*) > 0"
    else:
        function, position = rule.aggregate.function, rule.aggregate.position
        best = f"SELECT {', '.join([*keys, 'kind'])}, {function}(amount) AS amount FROM ({matches}) GROUP BY ALL"
        query = _improving(best, "<" if function == "min" else ">", position, known, session)
    found = session.fetch(f"{query} LIMIT {most}")
    superseded = found.get("superseded", NONE_SUPERSEDED)
    return _rows(rule, found, session), superseded[superseded >= 0]


def _union(queries: Sequence[str]) -> str:
    """Balanced, because DuckDB limits how deeply a query nests."""
    half = len(queries) // 2
    return f"({_union(queries[:half])}) UNION ALL ({_union(queries[half:])})" if half else queries[0]


def _unknown(query: str, keys: Sequence[str], known: Table, session: Session) -> str:
    if not len(known):
        return query
    # A right join hashes the round's facts and only scans the known ones, which in a long recursion are far more.
    return (
        f"SELECT found.* FROM {session.view(known)} AS known RIGHT JOIN ({query}) AS found "
        f"ON {' AND '.join(f'known.{key} = found.{key}' for key in keys)} WHERE known.{keys[0]} IS NULL"
    )


def _improving(query: str, better: str, position: int, known: Table, session: Session) -> str:
    if not len(known):
        return query
    columns = session.columns(known, [position]) | {"number": np.arange(len(known), dtype=np.int32)}
    same = [f"known.c{at + (at >= position)} = found.c{at}" for at in range(known.rows.shape[1] - 1)]
    return (
        f"SELECT found.*, coalesce(known.number, -1) AS superseded "
        f"FROM {session.register(columns)} AS known RIGHT JOIN ({query}) AS found "
        f"ON {' AND '.join([*same, f'known.k{position} = found.kind'])} "
        f"WHERE known.number IS NULL OR found.amount {better} known.a{position}"
    )


def _rows(rule: Rule, found: Columns, session: Session) -> Rows:
    columns = [found[f"c{at}"] for at in range(len(rule.head.arguments))]
    if rule.aggregate:
        columns.insert(rule.aggregate.position, session.values.ids(found["kind"], found["amount"]))
    return np.array(columns, np.int32).T if columns else np.empty((len(found["unit"]), 0), np.int32)

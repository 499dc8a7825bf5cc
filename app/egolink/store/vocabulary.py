"""Which of the names in a query a store has never heard of."""

from collections.abc import Sequence
from itertools import pairwise

from egolink.store.base import Store
from egolink.store.queries import QueryFile
from egolink.store.sparql import parse_select
from egolink.store.tokens import tokenize

_MOST_NAMES = 40


def absent_terms(store: Store, query: QueryFile, graphs: Sequence[str]) -> list[str]:
    """The IRIs of the WHERE clause, as written, that are neither a property nor a value in any source triple."""
    selection = query.construction.selection if query.construction else parse_select(query.text)
    tokens = tokenize(selection.pattern)
    # Not a datatype, a function, a bare prefix or a blank node.
    names = dict.fromkeys(
        token.text
        for token, after in pairwise(tokens)
        if token.kind in ("name", "iri")
        and not (selection.pattern.endswith("^^", 0, token.start) or after.text == "(")
        and not (token.text.endswith(":") or token.text.startswith("_:"))
    )

    def matches(pattern: str) -> bool:
        return bool(store.select(f"{selection.prologue}SELECT ?s WHERE {{ {pattern} }} LIMIT 1", graphs).rows)

    return [name for name in list(names)[:_MOST_NAMES] if not (matches(f"?s {name} ?o") or matches(f"?s ?p {name}"))]

"""Valid queries that Virtuoso answers wrongly or not at all. A count cannot catch these: it errs the same way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Any

from pyparsing import ParseBaseException, ParseResults
from rdflib import Variable
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from egolink.store.queries import QueryFile
from egolink.store.tokens import Token, closing, tokenize, variables_in

MAX_VALUES = 4_000

Shape = tuple[Token, str]


def unsafe_shapes(query: QueryFile) -> list[str]:
    """One warning, with its place and its fix, for each doubtful part of a query that goes to a store."""
    if query.role == "insert":
        return []
    tokens = tokenize(query.text)
    checks = (_joined_distinct_subqueries, _bound_after_subquery, _long_values, _counts, _accents)
    found = [shape for check in checks for shape in check(tokens)]
    # rdflib takes seconds over a long VALUES block.
    if not any(_long_values(tokens)):
        found += _doubtful_triple_patterns(query.text, tokens)
    return [f"{query.path}:{token.line}: {text}" for token, text in sorted(found, key=lambda shape: shape[0].start)]


def _joined_distinct_subqueries(tokens: Sequence[Token]) -> Iterator[Shape]:
    for at, (token, following) in enumerate(pairwise(tokens)):
        if (token.text, following.text) == ("SELECT", "DISTINCT") and token.depth > 1:
            neighbours = {tokens[at - 2].text, tokens[closing(tokens, at - 1) + 1].text}
            if "UNION" not in neighbours and neighbours != {"{", "}"}:
                yield (
                    token,
                    "Virtuoso can lose rows, with no error, in a join with a SELECT DISTINCT subquery. "
                    "Use FILTER EXISTS { ... }.",
                )


def _bound_after_subquery(tokens: Sequence[Token]) -> Iterator[Shape]:
    for at, token in enumerate(tokens):
        if token.text == "SELECT" and token.depth > 0:
            end = closing(tokens, at - 1)
            projected = variables_in(takewhile(lambda part: part.text != "{", tokens[at:]))
            for position in range(end, len(tokens)):
                if tokens[position].text == "BOUND" and (name := tokens[position + 2].text[1:]) in projected:
                    yield (
                        tokens[position],
                        f"Virtuoso can take ?{name} to be bound because a subquery selects it. "
                        "Test it inside the subquery, or use COALESCE.",
                    )


def _long_values(tokens: Sequence[Token]) -> Iterator[Shape]:
    for at, token in enumerate(tokens):
        if token.text == "VALUES":
            opening = next(position for position in range(at, len(tokens)) if tokens[position].text == "{")
            kinds = Counter(
                t.text if t.kind == "mark" else t.kind for t in tokens[opening + 1 : closing(tokens, opening)]
            )
            # A typed literal is a string, two carets and an IRI or name.
            rows = kinds["("] or sum(kinds[kind] for kind in ("string", "iri", "name", "number")) - kinds["^"] // 2
            if rows > MAX_VALUES:
                yield token, f"Virtuoso refuses more than about {MAX_VALUES:,} VALUES. Load them into a source graph."


def _counts(tokens: Sequence[Token]) -> Iterator[Shape]:
    for at, token in enumerate(tokens):
        if token.text == "COUNT" and tokens[at + 2].text != "DISTINCT":
            yield token, "a triple that is in two source graphs is counted twice. Use COUNT(DISTINCT ?x)."


def _accents(tokens: Sequence[Token]) -> Iterator[Shape]:
    for at, token in enumerate(tokens):
        if token.text == "CONCAT":
            arguments = tokens[at + 1 : closing(tokens, at + 1)]
            if any(argument.kind == "string" and not argument.text.isascii() for argument in arguments):
                yield token, "Virtuoso 7.2.5 garbles accents when CONCAT has a non-ASCII constant. Keep it to ASCII."


def _doubtful_triple_patterns(text: str, tokens: Sequence[Token]) -> Iterator[Shape]:
    try:
        where = parseQuery(text)[1].where
    except (ParseBaseException, RecursionError, ValueError):
        yield tokens[0], "Oxigraph accepts this query and rdflib does not, so other stores may not. Keep to SPARQL 1.1."
        return
    nodes = list(_descendants(where))
    blocks = [node for node in nodes if isinstance(node, CompValue) and node.name == "TriplesBlock"]
    flat = [part for block in blocks for chain in block.triples for part in chain]
    triples = list(zip(flat[::3], flat[1::3], flat[2::3], strict=True))
    uses = Counter(node for node in nodes if isinstance(node, Variable))
    for subject, path, value in triples:
        repeats = any(isinstance(step, CompValue) and step.mod in ("+", "*") for step in _descendants(path))
        if repeats and uses[subject] == 1 and isinstance(value, Variable) and uses[value] == 1:
            yield (
                next(
                    token for token in reversed(tokens) if token.kind == "variable" and token.text[1:] == str(subject)
                ),
                f"Virtuoso fails on a + or * path with neither end fixed. Bind ?{subject} with another pattern, "
                "or write the recursion as a rule.",
            )


def _descendants(node: Any) -> Iterator[Any]:
    yield node
    if isinstance(node, CompValue | list | ParseResults):
        for child in node.values() if isinstance(node, CompValue) else node:
            yield from _descendants(child)

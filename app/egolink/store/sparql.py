"""Checks a query and cuts its text into the parts from which counting and paging queries are spliced.

The user's own text is reused because printing a parsed query can change its meaning.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import pyoxigraph as ox

from egolink.graph.terms import Triple, is_blank
from egolink.store.tokens import SparqlError, Token, closing, tokenize, variables_in

# Past these, Oxigraph's parser overflows its stack, which ends the process, or takes hours.
MAX_NESTING = 40
MAX_TOKENS = 5_000
MAX_NESTED_TEXT_CALLS = 12
_PARSED_TWICE = ("REGEX", "REPLACE", "SUBSTR")

_DATASET = "egolink passes the source graphs itself, because stores disagree on {0}. Remove it and use --graph."
_UNSTABLE = "{0}() gives another value each time, so pages and runs would disagree. "
_MINT = 'Make an IRI from the data: IRI(CONCAT("urn:my:", SHA256(STR(?x)))).'
REFUSED_KEYWORDS = {
    "FROM": _DATASET,
    "GRAPH": _DATASET,
    "SERVICE": "SERVICE would contact another host. Load that data into a source graph.",
    "RAND": _UNSTABLE + "To sample, filter on a hash such as MD5(STR(?x)).",
    "NOW": _UNSTABLE + "Write the date itself.",
    "UUID": _UNSTABLE + _MINT,
    "STRUUID": _UNSTABLE + _MINT,
    "BNODE": _UNSTABLE + _MINT,
}
_NOT_IN_CONSTRUCT = dict.fromkeys(
    ("GROUP", "HAVING", "LIMIT", "OFFSET"), "a CONSTRUCT with {0} cannot be read in pages. Move that into a subquery."
)
# Some stores expand these before they parse, so they could end a string or comment there and not here.
_ESCAPED_DELIMITER = re.compile(r"(?<!\\)(?:\\\\)*\\(?:u|U0000)00(?:0a|0d|22|27|3e|5c)", re.IGNORECASE)
_PLACEHOLDER = "urn:egolink:variable:"


@dataclass(frozen=True)
class Selection:
    """The distinct values of `variables` over the solutions of `pattern`, which is a group in braces."""

    prologue: str
    variables: tuple[str, ...]
    pattern: str

    @property
    def projection(self) -> str:
        return " ".join(f"?{name}" for name in self.variables)

    @property
    def subquery(self) -> str:
        return f"SELECT DISTINCT {self.projection} WHERE {self.pattern}"

    @property
    def text(self) -> str:
        return self.prologue + self.subquery


@dataclass(frozen=True)
class Construction:
    selection: Selection
    template: tuple[Triple, ...]
    """Each position holds a term, or `?name` for one of the selection's variables."""


def refuse_keywords(tokens: Sequence[Token], reasons: Mapping[str, str]) -> None:
    for token in tokens:
        if token.kind == "keyword" and token.text in reasons:
            raise SparqlError(token.line, reasons[token.text].format(token.text))


def checked_tokens(text: str) -> list[Token]:
    """The tokens of a text that is safe to hand to a parser and to evaluate more than once."""
    tokens = tokenize(text)
    refuse_keywords(tokens, REFUSED_KEYWORDS)
    if escape := _ESCAPED_DELIMITER.search(text):
        raise SparqlError(
            text.count("\n", 0, escape.start()) + 1, r"stores disagree on this \u escape. Write \", \', \\, \n or \r."
        )
    _refuse_deep_nesting(tokens)
    for token in islice(_outside_values(tokens), MAX_TOKENS, None):
        raise SparqlError(
            token.line,
            f"the query has more than {MAX_TOKENS:,} words and signs outside VALUES. "
            "Put long lists in a VALUES block, or split the file.",
        )
    return tokens


def _refuse_deep_nesting(tokens: Sequence[Token]) -> None:
    open_calls: list[Token] = []
    for token in tokens:
        if token.depth > MAX_NESTING:
            raise SparqlError(token.line, f"brackets are nested more than {MAX_NESTING} deep. Flatten the query.")
        if token.text in _PARSED_TWICE:
            open_calls.append(token)
        elif token.text == ")" and open_calls and open_calls[-1].depth == token.depth:
            open_calls.pop()
        if len(open_calls) > MAX_NESTED_TEXT_CALLS:
            raise SparqlError(
                token.line, f"{token.text} is nested more than {MAX_NESTED_TEXT_CALLS} deep. BIND one step at a time."
            )


def _outside_values(tokens: Sequence[Token]) -> Iterator[Token]:
    in_values = False
    for token in tokens:
        in_values = token.text == "VALUES" or (in_values and token.text != "}")
        if not in_values:
            yield token


def form_position(tokens: Sequence[Token], *expected: str) -> int:
    """The position of the keyword that follows the prologue, which must be one of `expected`."""
    for position, token in enumerate(tokens):
        if token.kind == "keyword" and token.text not in ("PREFIX", "BASE"):
            if token.text not in expected:
                raise SparqlError(token.line, f"expected {' or '.join(expected)}, found {token.text}.")
            return position
    raise SparqlError(tokens[-1].line if tokens else 1, f"expected {' or '.join(expected)}, found no query.")


@contextmanager
def syntax_errors(text: str, tokens: Sequence[Token]) -> Iterator[None]:
    """Reword what Oxigraph's parser raises, which is often a long list of character classes."""
    try:
        yield
    except SyntaxError as error:
        raise _syntax_error(text, tokens, str(error)) from None
    except RuntimeError as error:
        raise SparqlError(1, f"{error}. Use the functions of SPARQL 1.1.") from None


def _syntax_error(text: str, tokens: Sequence[Token], message: str) -> SparqlError:
    declared = {tokens[at + 1].text for at, token in enumerate(tokens[:-1]) if token.text == "PREFIX"} | {"_:"}
    for token in tokens:
        prefix = token.text.partition(":")[0] + ":"
        if token.kind == "name" and prefix not in declared:
            return SparqlError(token.line, f"the prefix {prefix} is not declared. Add PREFIX {prefix} <...>.")
    place = re.match(r"error at (\d+):(\d+): expected (.*)", message, re.DOTALL)
    if not place:
        return SparqlError(1, f"not valid SPARQL: {message}.")
    offset = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1]) + int(place[2]) - 1
    near = next((token for token in reversed(tokens) if token.start <= offset), tokens[0])
    unclosed = sum((token.text == "{") - (token.text == "}") for token in tokens)
    if unclosed:
        hint = f"A {'}' if unclosed > 0 else '{'} is missing."
    elif reason := re.search(r"(?:^|, )([A-Z][a-zA-Z]* [^,]{20,})", place[3]):
        hint = reason[1].strip() + "."
    else:
        hint = "Check the punctuation just before it."
    return SparqlError(near.line, f"not valid SPARQL near `{text[near.start : near.end][:40]}`. {hint}")


def parse_select(text: str) -> Selection:
    tokens = checked_tokens(text)
    form = form_position(tokens, "SELECT")
    with syntax_errors(text, tokens):
        solutions = ox.Store().query(text)
    assert isinstance(solutions, ox.QuerySolutions)
    variables = tuple(variable.value for variable in solutions.variables)
    if not variables:
        raise SparqlError(tokens[form].line, "the SELECT has no variables.")
    opening = _next_group(tokens, form)
    head = [token for token in tokens[form + 1 : opening] if token.text not in ("DISTINCT", "REDUCED", "WHERE")]
    _require_use([token for token in head if token.depth == 0], tokens[opening:])
    pattern, modifiers = _pattern_and_modifiers(text, tokens, opening)
    if modifiers or any(token.text == "(" for token in head):
        pattern = f"{{ {text[tokens[form].start : tokens[opening].start]}{pattern} {modifiers} }}"
    return Selection(text[: tokens[form].start], variables, pattern)


def parse_construct(text: str) -> Construction:
    tokens = checked_tokens(text)
    form = form_position(tokens, "CONSTRUCT")
    refuse_keywords([token for token in tokens if token.depth == 0], _NOT_IN_CONSTRUCT)
    with syntax_errors(text, tokens):
        ox.Store().query(text)
    prologue = text[: tokens[form].start]
    start = _next_group(tokens, form)
    template = tokens[start : closing(tokens, start) + 1]
    # In the short form, CONSTRUCT WHERE { ... }, the template is also the pattern.
    opening = start if tokens[form + 1].text == "WHERE" else _next_group(tokens, start + len(template))
    _require_use(template, tokens[opening:])
    pattern, _ = _pattern_and_modifiers(text, tokens, opening)
    selection = Selection(prologue, variables_in(template), pattern)
    triples = _read_template(text, template, prologue)
    if not selection.variables:
        selection = Selection(prologue, ("egolink_match",), f"{{ {pattern} BIND (1 AS ?egolink_match) }}")
    return Construction(selection, triples)


def _next_group(tokens: Sequence[Token], start: int) -> int:
    return next(at for at in range(start, len(tokens)) if tokens[at].text == "{" and tokens[at].depth == 0)


def _require_use(outputs: Sequence[Token], pattern: Sequence[Token]) -> None:
    used = set(variables_in(pattern))
    for token in outputs:
        if token.kind == "variable" and token.text[1:] not in used:
            raise SparqlError(token.line, f"{token.text} does not occur in the WHERE clause. Check its spelling.")


def _pattern_and_modifiers(text: str, tokens: Sequence[Token], opening: int) -> tuple[str, str]:
    """The WHERE group and what follows it, less an ORDER BY that cannot change the set of solutions."""
    end = closing(tokens, opening)
    after = tokens[end + 1 :]
    clauses = {token.text: token for token in after if token.kind == "keyword" and token.depth == 0}
    if "VALUES" in clauses:
        raise SparqlError(clauses["VALUES"].line, "stores disagree on VALUES after the WHERE clause. Move it inside.")
    stop = tokens[-1].end
    if "ORDER" in clauses and not clauses.keys() & {"LIMIT", "OFFSET"}:
        stop = clauses["ORDER"].start
    return text[tokens[opening].start : tokens[end].end], text[after[0].start : stop] if after else ""


def _read_template(text: str, template: Sequence[Token], prologue: str) -> tuple[Triple, ...]:
    """Have Oxigraph expand prefixes and abbreviations, by filling each variable with an IRI that stands for it."""
    names = variables_in(template)
    bindings = " ".join(f"BIND (<{_PLACEHOLDER}{number}> AS ?{name})" for number, name in enumerate(names))
    filled = ox.Store().query(f"{prologue}CONSTRUCT {text[template[0].start : template[-1].end]} {{ {bindings} }}")
    assert isinstance(filled, ox.QueryTriples)
    variable = {f"<{_PLACEHOLDER}{number}>": f"?{name}" for number, name in enumerate(names)}
    triples = [[variable.get(str(node), str(node)) for node in triple] for triple in filled]
    if not triples:
        raise SparqlError(template[0].line, "the template is empty, or each of its triples starts with a literal.")
    if any(is_blank(term) for triple in triples for term in triple):
        blank = next((token for token in template if token.text.startswith(("_:", "[", "("))), template[0])
        raise SparqlError(blank.line, f"a blank node in the template is a new node on every page and run. {_MINT}")
    return tuple(sorted((subject, predicate, value) for subject, predicate, value in triples))

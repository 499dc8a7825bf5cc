"""SPARQL text as tokens, so that a keyword is never mistaken for the same letters in a string, IRI or comment."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from egolink.errors import InputError

_NAME = r"[\w\u00b7\u0300-\u036f\u203f\u2040]"
_LOCAL = rf"(?:{_NAME}|[-:%]|\\.)"
_TOKEN = re.compile(
    rf"""
      (?P<comment>\#[^\r\n]*)
    | (?P<string>\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]|\\.|'(?!''))*+'''
                | "(?:[^"\\\r\n]|\\.)*+" | '(?:[^'\\\r\n]|\\.)*+')
    | (?P<iri><[^<>"{{}}|^`\x00-\x20]*>)
    | (?P<variable>[?$]{_NAME}+)
    | (?P<language>@[a-zA-Z]+(?:-+[a-zA-Z0-9]+)*)
    | (?P<number>\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)
    | (?P<name>(?:{_NAME}(?:{_NAME}|[-.]){{0,200}}+)?:(?:{_LOCAL}(?:\.*+{_LOCAL})*+)?)
    | (?P<keyword>[a-zA-Z]\w*)
    | (?P<mark>\S)
    """,
    re.VERBOSE,
)
_DEPTH_CHANGE = {"{": 1, "(": 1, "[": 1, "}": -1, ")": -1, "]": -1}


class Token(NamedTuple):
    kind: str
    """string, iri, variable, language, number, name (prefixed, or a blank node), keyword or mark."""
    text: str
    """As written, except that keywords are in upper case."""
    start: int
    end: int
    line: int
    depth: int
    """How many brackets are open around it. A bracket is outside itself."""


class SparqlError(InputError):
    """A fault at one line of some SPARQL text. Whoever knows the text's file adds its name."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line} of the query: {problem}")
        self.line = line
        self.problem = problem


def tokenize(text: str) -> list[Token]:
    tokens = []
    line, depth, position = 1, 0, 0
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        line += text.count("\n", position, match.start())
        position = match.start()
        if kind != "comment":
            spelling = match[0].upper() if kind == "keyword" else match[0]
            change = _DEPTH_CHANGE.get(spelling, 0)
            tokens.append(Token(kind, spelling, position, match.end(), line, min(depth, depth + change)))
            depth += change
    return tokens


def closing(tokens: Sequence[Token], opening: int) -> int:
    """The position of the bracket that closes the one at `opening`, in text that is known to be valid."""
    return next(at for at in range(opening + 1, len(tokens)) if tokens[at].depth == tokens[opening].depth)


def variables_in(tokens: Iterable[Token]) -> tuple[str, ...]:
    """Their names, without `?`, in order of first use."""
    return tuple(dict.fromkeys(token.text[1:] for token in tokens if token.kind == "variable"))

"""Query files: valid SPARQL under a `#+` YAML header that says what the query is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import pyoxigraph as ox
import yaml
from pydantic import Field, ValidationError

from egolink.errors import InputError
from egolink.files import read_text
from egolink.graph.terms import Term
from egolink.graph.wording import Section
from egolink.store import sparql
from egolink.store.tokens import SparqlError, Token, closing, tokenize, variables_in

Role = Literal["facts", "insert", "graph", "labels", "names", "catalogue"]

MAX_QUERY_BYTES = 1_000_000
RELATION_NAMESPACE = "urn:egolink:rel:"

_FORMS: dict[Role, tuple[str, ...]] = {
    "facts": ("CONSTRUCT", "SELECT"),
    "catalogue": ("CONSTRUCT", "SELECT"),
    "insert": ("INSERT",),
    "graph": ("CONSTRUCT",),
    "labels": ("SELECT",),
    "names": ("SELECT",),
}
_RELATION_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_PARTIAL = "{0} keeps an arbitrary part of the solutions, which differs between stores and pages. Use a FILTER."
_ARBITRARY_KEYWORDS = {
    "LIMIT": _PARTIAL,
    "OFFSET": _PARTIAL,
    "SAMPLE": "SAMPLE picks an arbitrary value, which differs between stores and pages. Use MIN or MAX.",
    "GROUP_CONCAT": "GROUP_CONCAT joins values in an arbitrary order. Select one row for each value.",
}


class Header(Section):
    role: Role
    relation: str | None = Field(default=None, pattern=f"^{_RELATION_NAME}$")
    """The relation that a SELECT supplies, or that an INSERT publishes."""
    summary: str | None = None


@dataclass(frozen=True, eq=False)
class QueryFile:
    path: Path
    text: str
    header: Header
    variables: tuple[str, ...] = ()
    """The columns of a SELECT, or of an INSERT's empty VALUES block, without `?`."""
    relations: dict[str, int] = field(default_factory=dict)
    """The name and arity of each relation that a facts or catalogue query supplies."""
    construction: sparql.Construction | None = None
    """The parts of a CONSTRUCT."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def role(self) -> Role:
        return self.header.role

    @classmethod
    def load(cls, path: Path) -> Self:
        if path.is_file() and path.stat().st_size > MAX_QUERY_BYTES:
            raise InputError(f"{path}: a query file holds at most {MAX_QUERY_BYTES:,} bytes. Load data into a graph.")
        try:
            return cls._parse(path, read_text(path))
        except SparqlError as error:
            raise InputError(f"{path}:{error.line}: {error.problem}") from None

    @classmethod
    def _parse(cls, path: Path, text: str) -> Self:
        header = _read_header(text)
        tokens = tokenize(text)
        position = sparql.form_position(tokens, *_FORMS[header.role])
        form, after = tokens[position], tokens[position + 1 :]
        sparql.refuse_keywords(tokens, _ARBITRARY_KEYWORDS)
        gives_facts = header.role in ("facts", "catalogue")
        needs_relation = form.text == "INSERT" or (form.text == "SELECT" and gives_facts)
        if needs_relation and not header.relation:
            raise SparqlError(form.line, f"this {form.text} needs a header line `#+ relation: NAME`.")
        if header.relation and not needs_relation:
            raise SparqlError(form.line, "only an INSERT, or a SELECT that gives facts, has `relation` in its header.")

        if form.text == "INSERT":
            return cls(path, text, header, _insert_columns(text, position))
        if form.text == "CONSTRUCT":
            construction = sparql.parse_construct(text)
            predicates = [predicate for _, predicate, _ in construction.template] if gives_facts else []
            relations = {_relation_named_by(predicate, form): 2 for predicate in predicates}
            return cls(path, text, header, relations=relations, construction=construction)
        variables = sparql.parse_select(text).variables
        if not header.relation:
            return cls(path, text, header, variables)
        if next(token for token in after if token.kind != "keyword").text == "*":
            raise SparqlError(form.line, "SELECT * leaves the order of the relation's columns open. List them.")
        return cls(path, text, header, variables, {header.relation: len(variables)})


def relation_predicate(relation: str) -> Term:
    return f"<{RELATION_NAMESPACE}{relation}>"


def _relation_named_by(predicate: str, form: Token) -> str:
    match = re.fullmatch(relation_predicate(f"({_RELATION_NAME})"), predicate)
    if not match:
        raise SparqlError(
            form.line,
            f"the template's predicate {predicate} names no relation. "
            f"Write rel:NAME, with PREFIX rel: <{RELATION_NAMESPACE}>.",
        )
    return match[1]


def _read_header(text: str) -> Header:
    # Other lines are kept empty, so that YAML's line numbers are the file's.
    lines = [line[2:] if line.startswith("#+") else "" for line in text.split("\n")]
    try:
        content = yaml.load("\n".join(lines), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        raise SparqlError(
            mark.line + 1 if mark else 1, "the header is not valid YAML. Write `#+ key: value`, and quote a colon."
        ) from None
    if not isinstance(content, dict) or "role" not in content:
        raise SparqlError(1, f"the file needs a header line `#+ role: ROLE`, with one of {', '.join(_FORMS)}.")
    try:
        return Header.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        line = next((number for number, line in enumerate(lines, 1) if line.strip().startswith(key)), 1)
        problem = first["msg"] if key in Header.model_fields else f"no such key. Use {', '.join(Header.model_fields)}"
        raise SparqlError(line, f"`{key}` in the header: {problem}.") from None


def _insert_columns(text: str, form: int) -> tuple[str, ...]:
    tokens = sparql.checked_tokens(text)
    outline = [token for token in tokens[form:] if token.depth == 0]
    if [token.text for token in outline if token.kind == "keyword"] != ["INSERT", "WHERE"]:
        raise SparqlError(tokens[form].line, "an insert file holds one INSERT { ... } WHERE { ... } and nothing else.")
    with sparql.syntax_errors(text, tokens):
        ox.Store().update(text)
    blocks = [_columns_if_empty(tokens, at) for at, token in enumerate(tokens) if token.text == "VALUES"]
    empty = [columns for columns in blocks if columns]
    if len(empty) != 1:
        raise SparqlError(
            tokens[form].line, "an insert file needs exactly one empty block, VALUES (?a ?b ...) { }, for the facts."
        )
    return empty[0]


def _columns_if_empty(tokens: Sequence[Token], values: int) -> tuple[str, ...]:
    opening = next(at for at in range(values, len(tokens)) if tokens[at].text == "{")
    return variables_in(tokens[values:opening]) if closing(tokens, opening) == opening + 1 else ()

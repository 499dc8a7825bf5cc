"""What a project declares about a table: its columns, what a row is about, and the triples that a row gives."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from egolink.graph.terms import RDF_TYPE, Term, iri, is_iri
from egolink.graph.wording import Section

_PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
}

Namespace = Annotated[str, AfterValidator(lambda text: iri(text)[1:-1])]


class Column(Section):
    kind: Literal["name", "id", "value", "text", "number", "date"] = "text"
    """A name is an entity whatever its case and spacing, an id is exact, and a value is put in lower_snake_case."""
    namespace: Namespace = ""
    """Where names, ids and values get their IRIs."""
    headers: tuple[str, ...] = ()
    """The headers to look for, best first. By default, the column's own name."""
    required: bool = True
    may_be_empty: bool = False
    """Whether a cell of a required column may be empty."""
    separators: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    """If given, a cell is a list."""
    spellings: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Other ways to write a value. Those listed under "" stand for an empty cell."""
    catalogue: Literal["adds", "refers"] | None = None
    """Match names to labels and synonyms. If the column only refers to them, near misses are reported."""
    keep_iris: bool = True
    """Whether a cell that holds a full IRI is that IRI, rather than one more id in the namespace."""
    not_before: str | None = None
    """Another date column, which this one may not precede."""

    @model_validator(mode="after")
    def _options_fit_kind(self) -> Self:
        if bool(self.namespace) != (self.kind in ("name", "id", "value")):
            raise ValueError("`namespace` is needed for the kinds name, id and value, and for no other")
        if self.catalogue and self.kind != "name":
            raise ValueError("`catalogue` is for the kind name")
        return self


class Key(Section):
    """The entity that a row is about, when several rows may describe one."""

    name: str
    """Its variable in `triples`."""
    namespace: Namespace
    id: str
    """The column that names it."""
    columns: tuple[str, ...] = ()
    """The columns that identify it where there is no id, outermost first. Rows that differ in them never merge."""
    same: tuple[str, ...] = ()
    """The columns in which its rows must agree."""


class Node(Section):
    """An entity that no cell names: there is one for each distinct combination of `columns`."""

    namespace: Namespace
    columns: tuple[str, ...] = Field(min_length=1)
    needs_one_of: tuple[str, ...] = ()
    """A file with values in none of these columns has no such nodes."""


class Measurements(Section):
    """Makes a table wide: each column that it does not declare holds numbers, and is named by its header."""

    of: str
    """The column that names what was measured."""
    predicate: str
    """Joins that entity to its packed measurements."""
    namespace: Namespace
    """Where the headers get their IRIs."""


class TableSpec(Section):
    """One table of a project, under `[tables.NAME]`."""

    columns: dict[str, Column] = Field(min_length=1)
    header: bool = True
    """If false, a file has exactly these columns, in this order."""
    key: Key | None = None
    nodes: dict[str, Node] = Field(default_factory=dict)
    prefixes: dict[str, Namespace] = Field(default_factory=dict)
    measurements: Measurements | None = None
    triples: tuple[str, ...] = ()
    """Templates such as `?member ex:part_of ?whole`. A row gives each one for which it has every value."""

    @property
    def templates(self) -> list[tuple[Term, ...]]:
        """`triples` as three terms each, where a variable keeps its question mark."""
        return [tuple(map(self.term, template.split())) for template in self.triples]

    @property
    def list_column(self) -> str | None:
        return next((name for name, column in self.columns.items() if column.separators), None)

    def headers(self, column: str) -> tuple[str, ...]:
        return self.columns[column].headers or (column,)

    def any_of(self, columns: Iterable[str]) -> str:
        """The columns as a message asks for them, each by a header that would be recognised."""
        return " or ".join(repr(name if name in self.headers(name) else self.headers(name)[0]) for name in columns)

    def term(self, word: str) -> Term:
        if word.startswith("?"):
            return word
        if word == "a":
            return RDF_TYPE
        if word.startswith("<") and word.endswith(">"):
            return iri(word[1:-1])
        prefix, colon, local = word.partition(":")
        namespace = (_PREFIXES | self.prefixes).get(prefix)
        if not colon or namespace is None:
            raise ValueError(f"{word} in `triples` is not a ?variable, an <IRI> or a name with one of `prefixes`")
        return iri(namespace + local)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if not (self.triples or self.measurements):
            raise ValueError("a table needs `triples` or `measurements`")
        if self.measurements:
            subject = self.columns.get(self.measurements.of)
            if not (subject and subject.namespace and subject.required) or subject.may_be_empty:
                raise ValueError("`of` in `measurements` must be a required column of the kind name or id")
            if not self.header or self.key or self.list_column or not is_iri(self.term(self.measurements.predicate)):
                raise ValueError("`measurements` needs a header and a fixed `predicate`, and no `key` or `separators`")
        if sum(bool(column.separators) for column in self.columns.values()) > 1:
            raise ValueError("only one column may have `separators`")
        dates = {name for name, column in self.columns.items() if column.kind == "date"}
        for name, column in self.columns.items():
            if column.not_before and not {name, column.not_before} <= dates:
                raise ValueError(f"`not_before` of {name} must relate two date columns")
        known = set(self.columns)
        if self.key:
            _check_among((self.key.id, *self.key.columns, *self.key.same), known - {self.list_column}, "key")
            if not self.columns[self.key.id].namespace:
                raise ValueError("the `id` of `key` must be a column of the kind name or id")
            known.add(self.key.name)
        for name, node in self.nodes.items():
            _check_among((*node.columns, *node.needs_one_of), known, f"nodes.{name}")
            known.add(name)
        literals = {f"?{name}" for name, column in self.columns.items() if not column.namespace}
        for text, template in zip(self.triples, self.templates, strict=True):
            variables = tuple(term[1:] for term in template if term.startswith("?"))
            if len(template) != 3 or not variables or literals.intersection(template[:2]):
                raise ValueError(f"{text!r} must be three terms with a ?variable, and only the last may be a literal")
            _check_among(variables, known, "triples")
        return self


def _check_among(names: tuple[str, ...], known: set[str], place: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"`{place}` uses {name}, which is not among {', '.join(sorted(known))}")

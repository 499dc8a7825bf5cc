"""Facts in words, from a project's sentences and the graph's display names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from string import Formatter
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from egolink.graph.terms import Term, is_iri, local_name


class Section(BaseModel):
    """A table of egolink.toml. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class RelationSpec(Section):
    """What a project says about one relation, under `[relations.NAME]`."""

    columns: tuple[str, ...] = ()
    says: str | None = None
    """A sentence with `{column}` placeholders."""
    documented: bool = False
    """Its facts restate the source, so a proof may stop at them."""
    single_valued: bool = False
    may_be_empty: bool = False
    warning: str | None = None
    """Any fact of this relation is reported with this text."""
    save: bool = False
    """Write it to NAME.csv."""

    @model_validator(mode="after")
    def _sentence_uses_columns(self) -> Self:
        for _, placeholder, _, _ in Formatter().parse(self.says or ""):
            if placeholder is not None and placeholder not in self.columns:
                raise ValueError(f"`says` uses {{{placeholder}}}, which is not among `columns`")
        return self


@lru_cache(maxsize=4096)
def _plain_name(term: Term) -> str:
    return local_name(term).replace("_", " ") if is_iri(term) else local_name(term)


@dataclass(frozen=True)
class Wording:
    relations: Mapping[str, RelationSpec] = field(default_factory=dict)
    names: Mapping[Term, str] = field(default_factory=dict)

    def spec(self, relation: str) -> RelationSpec:
        return self.relations.get(relation) or RelationSpec()

    def columns(self, relation: str, arity: int) -> tuple[str, ...]:
        return self.spec(relation).columns or tuple(f"column_{number + 1}" for number in range(arity))

    def name(self, term: Term) -> str:
        return self.names[term] if term in self.names else _plain_name(term)

    def sentence(self, relation: str, arguments: Sequence[Term]) -> str:
        spec, names = self.spec(relation), [self.name(term) for term in arguments]
        if spec.says is None:
            return f"{relation}({', '.join(names)})"
        return spec.says.format_map(dict(zip(spec.columns, names, strict=True)))

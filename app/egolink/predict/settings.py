"""The `[target]` and `[predictor]` tables of egolink.toml."""

import re
import unicodedata
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from egolink.graph.terms import iri
from egolink.graph.wording import Section

# A hyphen is spacing only between letters: "-1", "1-2" and "HER2-" keep theirs.
_SPACING = re.compile(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])")


def value_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or a final full stop."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold()).removesuffix(".")


class Target(Section):
    """What to predict. Values and classes are named by an IRI's last segment or a literal's text."""

    task: Literal["classify"] = "classify"
    property: str
    side: Literal["head", "tail"] = "tail"
    """The end of the target triple that holds the class."""
    entity: str = "entity"
    """What messages call the things that are classified."""
    meaning: str = ""
    classes: tuple[str, ...] = ()
    """If given, any other value is an error."""
    merge: dict[str, str] = Field(default_factory=dict)
    """Value to class."""
    unknown: tuple[str, ...] = ()
    """Values that mean that the class is not known."""
    known_beforehand: tuple[str, ...] = ()
    """Predicates and relations that may settle the class without being a leak."""

    @field_validator("property")
    @classmethod
    def _is_an_iri(cls, text: str) -> str:
        iri(text)
        return text

    @model_validator(mode="after")
    def _each_value_has_one_meaning(self) -> Self:
        classes = set(map(value_key, self.classes))
        if len(classes) < len(self.classes):
            raise ValueError("`classes` names a class twice; case and spacing do not tell classes apart")
        used = classes.union(map(value_key, [*self.merge, *self.merge.values()]))
        if both := [name for name in self.unknown if value_key(name) in used]:
            raise ValueError(f"`unknown` lists {both[0]!r}, which `classes` or `merge` also uses")
        leads_to: dict[str, str] = {}
        for value, name in self.merge.items():
            if classes and value_key(name) not in classes:
                raise ValueError(f"`merge` leads to {name!r}, which is not among `classes`")
            if leads_to.setdefault(value_key(value), value_key(name)) != value_key(name):
                raise ValueError(f"`merge` gives {value!r} two classes; case and spacing do not tell values apart")
        return self


class PredictorSettings(Section):
    """How to predict, and how to validate the predictor."""

    name: Literal["ego", "link"] = "ego"
    documented: tuple[str, ...] = ()
    """Relations that restate the source. With none, the training triples stand in."""
    deduced: tuple[str, ...] = ()
    members: str | None = None
    """The documented relation that gives an entity its members."""
    member: str = "member"
    """What messages call a member."""
    embeddings: bool = True
    """Whether the ego predictor also reads its neighbours' embeddings."""
    folds: int = Field(5, ge=3, le=20)
    permutations: int = Field(199, ge=99, le=9999)

    @model_validator(mode="after")
    def _relations_agree(self) -> Self:
        if self.members is not None and self.members not in self.documented:
            raise ValueError(f"`members` is {self.members!r}, which is not among `documented`")
        if both := set(self.documented) & set(self.deduced):
            raise ValueError(f"{min(both)!r} is in both `documented` and `deduced`")
        return self

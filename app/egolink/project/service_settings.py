"""The `[service]` table of egolink.toml."""

from pydantic import Field, field_validator

from egolink.graph.terms import iri
from egolink.graph.wording import Section


class ServiceSettings(Section):
    """How a project's relations read as a graph among an entity's members."""

    documented: str
    """The relation whose facts are the documented edges. The deduced ones are those of `rules.output`."""
    ends: tuple[str, str]
    """The columns, in both, that an edge leads from and to."""
    catalogue_ends: tuple[str, ...] = Field(min_length=1, max_length=2)
    """Two catalogue relations of (entry, member), or one of (member, member)."""
    member_class: str | None = None
    """Its instances can be asked for even if neither the catalogue nor the cohort mentions them."""
    marks: str | None = None
    """A relation with the columns of `rules.output` and more, which are shown beside each deduced edge."""
    meanings: dict[str, str] = Field(default_factory=dict)
    """What a mark's value means."""
    doubts: tuple[str, ...] = ()
    """The values of marks that speak against a deduced edge."""
    edge: str = "link"
    """What messages call an edge."""
    selection: str = "selection"
    """What messages call the members that are checked together."""
    caution: str = "What this catalogue does not list may still exist."
    """Said with every answer."""
    max_members: int = Field(40, ge=2, le=200)

    @field_validator("member_class")
    @classmethod
    def _is_an_iri(cls, text: str) -> str:
        iri(text)
        return text

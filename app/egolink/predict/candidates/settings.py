"""The `[target]`, `[network]` and `[explanation]` tables of a project that ranks candidates."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from egolink.graph.terms import iri, text_of
from egolink.graph.wording import Section

Iri = Annotated[str, AfterValidator(lambda text: text_of(iri(text)))]
Architecture = Literal["GCN", "GraphSAGE", "GAT"]
ARCHITECTURES: tuple[Architecture, ...] = get_args(Architecture)


class CandidateTarget(Section):
    """Which entities of the class `candidates` have `property` to an entity of the class `queries`?"""

    task: Literal["candidates"]
    property: Iri
    candidates: Iri
    queries: Iri
    predictions: int = Field(default=20, ge=1, le=100_000)
    """How many candidates to list for each query."""
    featured: tuple[str, ...] = ()
    """The queries whose candidates the report shows, if the graph has them."""

    @model_validator(mode="after")
    def _two_classes(self) -> Self:
        if self.candidates == self.queries:
            raise ValueError("`candidates` and `queries` must be different classes")
        return self


class NetworkSettings(Section):
    model: Architecture = "GCN"
    dimensions: int = Field(default=100, ge=2, le=1024)
    epochs: int = Field(default=500, ge=1, le=100_000)
    patience: int = Field(default=24, ge=1)
    """Stop after this many epochs in which the validation links have ranked no better."""
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    longest_path: Literal[0, 2, 3, 4] = 4
    """In edges. With 0, the network scores alone."""
    weight: float = Field(default=0.1, ge=0, le=100)
    """What the network's score is multiplied by, before it is added to that of the paths."""


class ExplanationSettings(Section):
    through: Iri | None = None
    """The class whose most salient entities the subgraph is built around. By default, any."""
    neighbours: tuple[Iri, ...] = ()
    """The classes that their edges may lead to. By default, any."""
    entities: int = Field(default=5, ge=1, le=20)
    edges: int = Field(default=10, ge=1, le=40)
    paths: int = Field(default=4, ge=0, le=10)
    verbs: dict[str, str] = Field(default_factory=dict)
    """How to say each relation, by its local name."""
    drawn: tuple[tuple[str, str], ...] = ()
    """The pairs of candidate and query that the report explains, if the graph has them."""

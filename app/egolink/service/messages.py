"""What the API takes and gives. The docstrings here become its OpenAPI description."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

MAX_NAME_LENGTH = 1000
PROOFS_PER_ANSWER = 100

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Question(Message):
    """Give either `members` or `entity`."""

    members: list[Annotated[Text, StringConstraints(min_length=1)]] = Field(default_factory=list)
    """Names, synonyms, local names or IRIs, in any case."""
    entity: Text | None = None
    """The IRI of an entity of the cohort, to check it with all its stored facts, such as dates."""
    first_proof: int = Field(0, ge=0)
    """The position in `deduced` from which 100 proofs are given."""

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if bool(self.members) == bool(self.entity):
            raise ValueError("give either `members`, with at least one name, or `entity`")
        return self


class Search(Message):
    text: Text = ""
    offset: int = Field(0, ge=0)
    limit: int = Field(20, ge=1, le=1000)


class Named(Message):
    id: str
    name: str


class Match(Named):
    matched: str
    """The name or synonym that fits the text."""


class Matches(Message):
    matches: list[Match]
    approximate: bool
    """No name contains the text, so these are only spelt like it."""


class Unrecognised(Message):
    name: str
    problem: Literal["unknown", "ambiguous"]
    close_matches: list[Match]


class Refusal(Message):
    detail: str
    unrecognised: list[Unrecognised] = Field(default_factory=list)


class Entity(Named):
    members: list[Named]
    label: str | None
    """Its recorded class."""


class Entities(Message):
    total: int
    entities: list[Entity]


class Basis(Message):
    """What an answer rests on."""

    synthetic: bool
    """The data or the model is synthetic, and says nothing about real cases."""
    catalogue_date: str | None
    """The date that the data gives for itself."""
    catalogue_read: str
    run: str | None
    """The run that trained the model."""
    run_started: str | None
    outdated: bool = False
    """There is a newer run, which could not be loaded."""
    warnings: list[str]
    """The project's own, about the cohort's facts."""


class About(Message):
    title: str
    words: dict[str, str]
    """What the project calls an entity, a member, an edge and a selection of members."""
    basis: Basis
    catalogue_entries: int
    members: int
    entities: int
    max_members: int
    has_report: bool


class Member(Named):
    asked_as: list[str]
    in_catalogue: bool
    """If not, nothing about it could be checked."""
    seen_by_model: bool | None
    """Null if there is no model."""


class Edge(Message):
    source: str
    target: str
    sentence: str
    columns: dict[str, str]


class Mark(Message):
    column: str
    value: str
    meaning: str | None
    doubt: bool
    """It speaks against the hypothesis."""


class Proof(Message):
    model_config = ConfigDict(extra="ignore")

    relation: str
    arguments: list[str | None]
    sentence: str
    rule: str | None
    documented: bool
    negated: bool
    repeated: bool
    """Its children are given earlier in the proof."""
    children: list["Proof"]


class Hypothesis(Edge):
    marks: list[Mark]
    proof: Proof | None
    """Null outside the 100 that start at `first_proof`."""
    rests_on: list[int]
    """The positions in `documented` of the edges that the proof uses."""


class Reason(Message):
    sentence: str
    hypothesis: bool
    favours: str
    strength: float
    """Its share of the log-odds for that class."""


class Prediction(Message):
    status: Literal["predicted", "no_evidence", "not_scored", "no_model"]
    statement: str
    meaning: str = ""
    """What the classes mean."""
    probabilities: dict[str, float] | None = None
    """Calibrated. Null unless the model beat chance."""
    reasons: list[Reason] = Field(default_factory=list)


class Change(Message):
    lost: list[int]
    """Positions in the answer's own list."""
    gained: list[Edge]


class Variant(Message):
    without: Named
    documented: Change
    deduced: Change
    probabilities: dict[str, float] | None


class Answer(Message):
    summary: str
    cautions: list[str]
    """To be shown with the answer. The last is the project's own, which every answer has."""
    members: list[Member]
    documented: list[Edge]
    deduced: list[Hypothesis]
    """Hypotheses from the project's rules. They are not documented."""
    prediction: Prediction
    left_out: list[Variant]
    """What changes when each member is left out."""
    basis: Basis

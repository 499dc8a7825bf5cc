"""The `[target]` and `[embedding]` tables of a project that ranks links."""

from typing import Literal

from pydantic import Field, field_validator

from egolink.embed.settings import FAST_MODELS, RDF2VEC, Training
from egolink.graph.wording import Section


class RankTarget(Section):
    task: Literal["rank"]
    held_out: float = Field(default=0.1, gt=0, le=0.4)
    """The share of the links to hold out for validation, and again for the test, where the data marks none."""
    predictions: int = Field(default=1000, ge=1, le=1_000_000)
    """How many new links to list."""


class RankTraining(Training):
    """These defaults are for bilinear models. `defaults.completed` adapts those not set to the model and the graph."""

    model: str = "ComplEx"
    sampler: Literal["uniform"] = "uniform"
    patience: int = Field(default=8, ge=1, le=1_000_000)
    """Stop after this many epochs with no better validation MRR."""
    batch_size: int = Field(default=512, ge=1, le=16_384)
    """In questions, such as (head, relation, ?)."""
    negatives: int = Field(default=256, ge=1)
    """The entities drawn for each batch, beyond its own. With as many as the graph has, scoring is 1-to-all."""
    learning_rate: float = Field(default=0.1, gt=0, le=10)
    regularisation: float = Field(default=0.01, ge=0, le=10)

    @field_validator("model")
    @classmethod
    def _trained_here(cls, name: str) -> str:
        if name not in (*FAST_MODELS, RDF2VEC):
            raise ValueError(f"{name} cannot rank links here. Choose from {', '.join(FAST_MODELS)} and {RDF2VEC}")
        return name

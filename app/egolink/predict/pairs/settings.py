"""The `[target]` and `[predictor]` tables of a project that classifies pairs."""

from typing import Literal, get_args

from pydantic import Field

from egolink.graph.wording import Section

Classifier = Literal["logistic", "bayes", "forest"]
CLASSIFIERS: tuple[Classifier, ...] = get_args(Classifier)


class PairTarget(Section):
    task: Literal["pairs"]
    entity: str = "entity"
    """What messages call the things that form pairs."""
    vectors: str | None = None
    """The relation that holds given vectors, as a wide table or a query for measurements gives them."""
    predictions: int = Field(default=1000, ge=1, le=1_000_000)
    """How many unlisted pairs to write."""


class PairPredictorSettings(Section):
    name: Literal["stacked"] | Classifier = "stacked"
    folds: int = Field(default=10, ge=3, le=20)
    scored_folds: int = Field(default=20, ge=1, le=20)
    """At most this many of the folds take their turn as the test."""
    examples: int = Field(default=10_000, ge=100)
    """The most training pairs that one of the paper's classifiers is given."""

"""The outcome of an evaluation: what metrics.json holds and what the report draws."""

from collections.abc import Sequence
from dataclasses import dataclass

from egolink.graph.dictionary import Ids
from egolink.predict.model import Model
from egolink.predict.predictions import Floats

Metrics = dict[str, float | int | bool | str | None]


@dataclass(frozen=True, eq=False)
class Result:
    """How well one predictor ranked the held-out entities."""

    name: str
    """`enriched`, `basic`, `random`, or a baseline's; metrics.json has it as `auc_<name>`."""
    title: str
    """The same for people, such as "Number of drugs"."""
    auc: float
    low: float
    high: float
    """`low` to `high` is a 95% interval."""
    p_value: float | None
    """One-sided, for "the predictor beats this"; None for the predictor itself."""
    scores: Floats
    """Out of fold: a row for each labelled entity, a column for each class."""


@dataclass(frozen=True, eq=False)
class Validation:
    """Cross-validated results. Rows line up with `Examples.subjects`, and name nobody."""

    predictor: Result
    controls: list[Result]
    """The same predictor on the basic and the random graph; empty if nothing was deduced."""
    baselines: list[Result]
    labels: Ids
    probabilities: Floats
    """Out of fold, and calibrated inside the training folds."""
    p_value: float
    """For "better than chance"."""
    chance_aucs: Floats
    """The AUC under each permutation of the labels."""


@dataclass(frozen=True, eq=False)
class Assessment:
    metrics: Metrics
    message: str
    """The verdict in plain words, or why there can be none."""
    class_counts: dict[str, int]
    """Labelled entities by class, in the order of the score columns."""
    model: Model | None
    """Fitted on all labels. None if they are too few for any."""
    validation: Validation | None
    """None if the labels are too few to validate."""
    cautions: Sequence[str] = ()
    """From the leak check: inputs that could be noisy copies of the outcome."""

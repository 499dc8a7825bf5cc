"""The `[target]`, `[profiles]` and `[embedding]` tables of a project that classifies by measurements."""

from typing import Annotated, Literal

from pydantic import Field

from egolink.embed.settings import Training
from egolink.graph.wording import Section
from egolink.predict.settings import Target

STUDY_MODELS = ("RotatE", "TransE", "ComplEx", "HolE")
PERMUTATIONS_AVERAGED = 20

Tail = Annotated[float, Field(ge=0.01, le=0.2)]
Rival = Literal["elastic_net", "svm", "random_forest", "gradient_boosting"]


class ProfileTarget(Target):
    task: Literal["profiles"]  # type: ignore[assignment]


class ProfileSettings(Section):
    measurements: str = "measured"
    """The relation that holds them, packed or as (subject, feature, value)."""
    sets: str | None = None
    """A relation of (set, feature), in which to look for the markers of subgroups."""
    feature: str = "feature"
    """What messages call a measured thing."""
    controls: tuple[str, ...] = ()
    """The first of these that is a class is the reference. With none, all entities are."""
    method: Literal["ecdf", "z_score"] = "ecdf"
    tail: Tail = 0.025
    """The share of the reference that lies in each tail."""
    classifiers: tuple[Rival, ...] = ("elastic_net", "svm", "random_forest", "gradient_boosting")
    """Shown beside L2 logistic regression, which alone sets the verdict."""
    folds: int = Field(5, ge=3, le=20)
    repeats: int = Field(5, ge=1, le=100)
    permutations: int = Field(99, ge=PERMUTATIONS_AVERAGED, le=9999)
    subgroups: int | None = Field(None, ge=2, le=100)
    """None lets the silhouette choose."""
    study_tails: tuple[Tail, ...] = Field((0.01, 0.05, 0.2), min_length=1)


class NetworkTraining(Training):
    """Few large steps suit a network with one or two relations."""

    model: str = "RotatE"
    epochs: int = Field(default=10, ge=1, le=1_000_000)
    dimensions: int | None = Field(default=128, ge=1, le=4096)
    batch_size: int = Field(default=8192, ge=1, le=1_000_000)
    learning_rate: float = Field(default=0.01, gt=0, le=10)

"""The `[embedding]` table of egolink.toml."""

from difflib import get_close_matches
from typing import Literal, get_args

from pydantic import Field, field_validator

from egolink.graph.wording import Section

Sampler = Literal["uniform", "bernoulli"]
SAMPLERS: tuple[Sampler, ...] = get_args(Sampler)

PAPER_MODELS = ("TransE", "TransH", "TransD", "TransR", "RotatE", "QuatE", "HolE", "RESCAL", "UM", "SE", "ERMLP")
FAST_MODELS = (*PAPER_MODELS, "ComplEx", "DistMult")
# Listed here because asking PyKEEN takes seconds. These are all its other models that learn from triples alone.
PYKEEN_MODELS = (
    *("AutoSF", "BoxE", "CompGCN", "ConvE", "ConvKB", "CP", "CrossE", "DistMA"),
    *("ERMLPE", "KG2E", "MuRE", "NodePiece", "NTN", "PairRE", "ProjE", "RGCN", "SimplE", "TorusE", "TransF", "TuckER"),
)


def model_name(name: str) -> str:
    """The usual spelling of a model's name. Raises ValueError, with a suggestion, if there is no such model."""
    known = {model.lower(): model for model in FAST_MODELS + PYKEEN_MODELS}
    if name.lower() in known:
        return known[name.lower()]
    close = get_close_matches(name.lower(), known, n=1)
    advice = f"Did you mean {known[close[0]]}?" if close else f"Choose from {', '.join(known.values())}."
    raise ValueError(f"there is no model named {name!r}. {advice}")


class Training(Section):
    """How to train one embedding. Whatever is not here is PyKEEN's default for the model."""

    model: str = "TransH"
    sampler: Sampler = "uniform"
    epochs: int = Field(default=200, ge=1, le=1_000_000)
    dimensions: int | None = Field(default=None, ge=1, le=4096)
    """None is the model's own default."""
    batch_size: int = Field(default=256, ge=1, le=1_000_000)
    learning_rate: float = Field(default=0.001, gt=0, le=10)

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        return model_name(name)

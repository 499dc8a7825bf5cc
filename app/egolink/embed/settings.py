"""The `[embedding]` table of egolink.toml."""

from difflib import get_close_matches
from typing import Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from egolink.graph.wording import Section

Sampler = Literal["uniform", "bernoulli"]
SAMPLERS: tuple[Sampler, ...] = get_args(Sampler)
Weighting = Literal["uniform", "pagerank", "pagerank-split"]

RDF2VEC = "RDF2Vec"
_RDF2VEC_EPOCHS = 5
PAPER_MODELS = ("TransE", "TransH", "TransD", "TransR", "RotatE", "QuatE", "HolE", "RESCAL", "UM", "SE", "ERMLP")
FAST_MODELS = (*PAPER_MODELS, "ComplEx", "DistMult")
# Listed here because asking PyKEEN takes seconds. These are all its other models that learn from triples alone.
PYKEEN_MODELS = (
    *("AutoSF", "BoxE", "CompGCN", "ConvE", "ConvKB", "CP", "CrossE", "DistMA"),
    *("ERMLPE", "KG2E", "MuRE", "NodePiece", "NTN", "PairRE", "ProjE", "RGCN", "SimplE", "TorusE", "TransF", "TuckER"),
)


def model_name(name: str) -> str:
    """The usual spelling of a model's name. Raises ValueError, with a suggestion, if there is no such model."""
    known = {model.lower(): model for model in (*FAST_MODELS, RDF2VEC, *PYKEEN_MODELS)}
    if name.lower() in known:
        return known[name.lower()]
    close = get_close_matches(name.lower(), known, n=1)
    guess = f"Did you mean {known[close[0]]}? " if close else ""
    raise ValueError(f"there is no model named {name!r}. {guess}Choose from {', '.join(known.values())}.")


class Walks(Section):
    """`[embedding.walks]`, which only RDF2Vec reads."""

    count: int = Field(default=250, ge=1, le=10_000)
    """Walks drawn from each entity at each depth."""
    depth: int = Field(default=4, ge=1, le=16)
    weighting: Weighting = "uniform"
    architecture: Literal["skip-gram", "cbow"] = "skip-gram"
    window: int = Field(default=5, ge=1, le=100)
    negatives: int = Field(default=25, ge=1, le=1000)


class Training(Section):
    """How to train one embedding. Whatever is not here is PyKEEN's default for the model."""

    model: str = "TransH"
    sampler: Sampler = "uniform"
    epochs: int = Field(default=200, ge=1, le=1_000_000)
    dimensions: int | None = Field(default=None, ge=1, le=4096)
    """None is the model's own default."""
    batch_size: int = Field(default=256, ge=1, le=1_000_000)
    learning_rate: float = Field(default=0.001, gt=0, le=10)
    walks: Walks = Walks()

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        return model_name(name)

    @model_validator(mode="after")
    def _own_epochs(self) -> Self:
        # Set past pydantic, so that it stays a default and does not carry over to another model.
        if self.model == RDF2VEC and "epochs" not in self.model_fields_set:
            self.__dict__["epochs"] = _RDF2VEC_EPOCHS
        return self

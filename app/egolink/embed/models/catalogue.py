"""The models by name."""

from egolink.embed.models.base import Model
from egolink.embed.models.bilinear import RESCAL, ComplEx, DistMult, HolE, QuatE
from egolink.embed.models.distance import SE, UM, RotatE, TransD, TransE, TransH, TransR
from egolink.embed.models.ermlp import ERMLP

_MODELS: tuple[type[Model], ...] = (
    *(TransE, TransH, TransD, TransR, RotatE, UM, SE),
    *(QuatE, HolE, RESCAL, ComplEx, DistMult),
    ERMLP,
)


def make_model(name: str, dimensions: int | None) -> Model:
    """`name` is one of `settings.FAST_MODELS`."""
    return {model.__name__: model for model in _MODELS}[name](dimensions)

"""The settings that depend on the model and on the size of the graph."""

import math

from egolink.embed.large.settings import RankTraining
from egolink.embed.models.bilinear import Bilinear
from egolink.embed.models.catalogue import make_model
from egolink.graph.triples import Graph

_NUMBERS_PER_ENTITY = 512
# The other models work through every number for each pair of question and candidate, so all three must be fewer.
_PAIRWISE = {"dimensions": 64, "batch_size": 64, "negatives": 128, "regularisation": 0.0}
_SMALLEST_BATCH, _LINKS_PER_PLACE_IN_BATCH = 16, 64


def completed(training: RankTraining, graph: Graph) -> RankTraining:
    """`training` with a value for each setting that the user left open."""
    model = make_model(training.model, 1)
    defaults = training.model_dump()
    if isinstance(model, Bilinear):
        numbers = _NUMBERS_PER_ENTITY // math.prod(model.tables[0].row_shape)
        defaults["dimensions"] = _PAIRWISE["dimensions"] if model.has_matrices else numbers
    else:
        defaults |= _PAIRWISE
    # A sample saves little until it is a small part of the graph.
    if len(graph.entities) <= 2 * defaults["negatives"]:
        defaults["negatives"] = len(graph.entities)
    # An epoch of a small graph still needs enough steps to show progress.
    small_batch = max(_SMALLEST_BATCH, len(graph.triples) // _LINKS_PER_PLACE_IN_BATCH)
    defaults["batch_size"] = min(defaults["batch_size"], small_batch)
    return RankTraining.model_validate(defaults | training.model_dump(exclude_unset=True, exclude_none=True))

"""Scoring questions against every entity of a table."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from egolink.embed.models.base import Model, Parts, Weights
from egolink.embed.models.bilinear import Bilinear
from egolink.embed.sampling import Integers

_NUMBERS_AT_ONCE = 1 << 21
_FEWEST_ROWS_IN_A_PRODUCT = 128


def score_tails(
    model: Model, weights: Weights, heads: Tensor, relations: Tensor, precision: torch.dtype = torch.float32
) -> Tensor:
    """A row of scores for each head. `relations` has one for each head, or one that all of them share."""
    entities = model.entities(weights)
    # A shared relation makes one block, so that the work on its candidates is done once.
    h = _look_up(entities, heads.view(-1, len(relations), 1))
    r = _look_up(model.relations(weights), relations.view(-1, 1))
    if isinstance(model, Bilinear):
        queries = model.query(h[0], r[0]).reshape(len(heads), -1)
        return queries.to(precision) @ entities[0].flatten(1).to(precision).T
    return model.score(h, r, tuple(part[None] for part in entities), weights).reshape(len(heads), -1)


@torch.no_grad()
def score_in_chunks(model: Model, weights: Weights, questions: Integers) -> Iterator[tuple[Integers, Tensor]]:
    """Yield positions in `questions`, and their rows of scores."""
    table = weights["entity"]
    bilinear = isinstance(model, Bilinear)
    if bilinear:
        at_once = max(_FEWEST_ROWS_IN_A_PRODUCT, _NUMBERS_AT_ONCE // len(table))
    else:
        at_once = max(1, _NUMBERS_AT_ONCE // table.numel())
    by_relation = model.has_matrices or not bilinear
    order = np.argsort(questions[:, 1], kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(questions[order, 1])) + 1) if by_relation else [order]:
        for start in range(0, len(group), at_once):
            chunk = group[start : start + at_once]
            heads, relations = torch.from_numpy(questions[chunk, :2].T.copy()).to(table.device)
            yield chunk, score_tails(model, weights, heads, relations[:1] if by_relation else relations)


def _look_up(tables: Parts, rows: Tensor) -> Parts:
    # Unlike indexing, `embedding` adds up its gradient in a fixed order on both CPU and GPU.
    return tuple(embedding(rows, table.flatten(1)).unflatten(-1, table.shape[1:]) for table in tables)

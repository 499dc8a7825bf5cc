"""The loss of a batch: PyKEEN's sLCWA loss and regularisers, summed over the fits in it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd import Function
from torch.nn.functional import embedding_bag, softplus

from egolink.embed.batches import Batch, stable_order
from egolink.embed.models.base import Model, Parts, Weights
from egolink.embed.sampling import Integers

_MARGIN = 1


def batch_loss(model: Model, weights: Weights, batch: Batch) -> Tensor:
    """No two fits share a row, so the gradient of the sum gives each fit the gradient of its own loss."""
    relations = model.relations(weights)
    directed = relations
    if model.invertible:
        directed = tuple(map(torch.cat, zip(relations, model.invert(relations), strict=True)))
    ends = _look_up(model.entities(weights), batch.ends)
    h, t = zip(*(part.split_with_sizes([len(part) - 2, 2]) for part in ends), strict=True)
    scores = model.score(h, _look_up(directed, batch.relations[:, None]), t, weights)

    def weighted(shares: NDArray[Any], values: Tensor) -> Tensor:
        return torch.from_numpy(shares.ravel()).to(values).dot(values.ravel())

    of_triples, of_negatives, of_both = batch.shares
    if model.loss == "margin":
        positive, negative = scores.unbind()
        loss = weighted(of_negatives, (negative - positive).add_(_MARGIN).relu_())
    else:
        signed = scores * scores.new_tensor([-1, 1]).view(2, 1, 1)
        loss = weighted(np.stack([of_both, of_both * (of_negatives > 0)]), softplus(signed))
    if model.entity_penalty:
        uses = np.stack([of_triples + of_negatives, of_triples, of_negatives])
        loss = loss + weighted(model.entity_penalty * uses, model.size(ends[0]))
    if model.relation_penalty:
        rows = len(relations[0])
        uses = np.bincount(batch.relations % rows, (of_triples + of_negatives).sum(-1), rows)
        loss = loss + weighted(model.relation_penalty * uses, model.relation_size(relations[0]))
    return sum(model.table_penalties(weights), loss)


def _look_up(tables: Parts, rows: Integers) -> Parts:
    return _LookUp.apply(rows, *tables) if tables else ()


class _LookUp(Function):
    """`table[rows]` for each table. Its gradient is added up in one pass and a fixed order, also on a GPU."""

    @staticmethod
    def forward(ctx: Any, rows: Integers, *tables: Tensor) -> Parts:
        ctx.rows, ctx.shapes = rows.ravel(), [table.shape for table in tables]
        index = torch.from_numpy(ctx.rows).to(tables[0].device)
        return tuple(table.index_select(0, index).unflatten(0, rows.shape) for table in tables)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        height, device = ctx.shapes[0][0], gradients[0].device
        order = torch.from_numpy(stable_order(ctx.rows, height)).to(device)
        bounds = torch.from_numpy(np.bincount(ctx.rows + 1, minlength=height + 1).cumsum()).to(device)
        sums = (
            embedding_bag(order, gradient.reshape(len(order), -1), bounds, mode="sum", include_last_offset=True)
            for gradient in gradients
        )
        return None, *(total.view(shape) for total, shape in zip(sums, ctx.shapes, strict=True))

"""One model's weights, and the step that improves them: softmax loss, N3 regulariser and Adagrad."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.optim.adagrad import adagrad

from egolink.embed.embedding import Arrays
from egolink.embed.large.batches import Batch
from egolink.embed.large.scoring import score_tails
from egolink.embed.large.settings import RankTraining
from egolink.embed.models.base import Model
from egolink.embed.models.bilinear import Bilinear

LOG_SHARPNESS = "log_sharpness"
"""A distance between constrained vectors is too flat for a softmax, so it is multiplied by a factor that is learnt."""

_BILINEAR_START = 1e-3


def initial_weights(model: Model, entities: int, relations: int, random: np.random.Generator) -> Arrays:
    """Bilinear models start near zero, and N3 takes the place of their constraints (Lacroix et al., 2018)."""
    generator = torch.Generator().manual_seed(int(random.integers(2**63)))
    tables = model.initialise(entities, relations, generator)
    if isinstance(model, Bilinear):
        return {name: table.normal_(0, _BILINEAR_START, generator=generator).numpy() for name, table in tables.items()}
    return {name: table.numpy() for name, table in tables.items()} | {LOG_SHARPNESS: np.zeros(1, np.float32)}


class Learner:
    def __init__(
        self, model: Model, training: RankTraining, weights: Arrays, squares: Arrays, device: torch.device
    ) -> None:
        """`squares` are Adagrad's sums of squared gradients, and are empty at the start."""
        self._model, self._training, self._device = model, training, device
        self._precision = _fastest_precision(device)
        self._kinds = {table.name: table.row_for_each for table in model.tables}
        self.weights = {name: torch.tensor(array, device=device) for name, array in weights.items()}
        self.squares = {
            name: torch.tensor(squares[name], device=device) if squares else torch.zeros_like(table)
            for name, table in self.weights.items()
        }

    def step(self, batch: Batch) -> None:
        """With sampled candidates, no other entity's row is read or written."""
        if batch.candidates is None:
            self._update(self.weights, self.squares, batch)
            return
        rows = self._tensor(batch.candidates)
        names = [name for name, kind in self._kinds.items() if kind == "entity"]
        weights, squares = (
            tables | {name: tables[name].index_select(0, rows) for name in names}
            for tables in (self.weights, self.squares)
        )
        self._update(weights, squares, batch)
        for name in names:
            self.weights[name].index_copy_(0, rows, weights[name])
            self.squares[name].index_copy_(0, rows, squares[name])

    def _update(self, weights: Mapping[str, Tensor], squares: Mapping[str, Tensor], batch: Batch) -> None:
        leaves = {name: table.detach().requires_grad_() for name, table in weights.items()}
        gradients = [part.contiguous() for part in torch.autograd.grad(self.loss(leaves, batch), [*leaves.values()])]
        if self._training.regularisation:
            for (name, table), gradient in zip(weights.items(), gradients, strict=True):
                self._add_n3(gradient, table, self._kinds.get(name), batch)
        adagrad(
            [*weights.values()],
            gradients,
            [squares[name] for name in weights],
            [torch.zeros((), device=self._device) for _ in weights],
            fused=True,
            lr=self._training.learning_rate,
            weight_decay=0,
            lr_decay=0,
            eps=1e-8,
            maximize=False,
        )
        if not isinstance(self._model, Bilinear):
            self._model.constrain(weights)

    def loss(self, weights: Mapping[str, Tensor], batch: Batch) -> Tensor:
        """The cross-entropy of each link's tail, summed. Sampled candidates estimate the softmax over all entities."""
        heads, relations, questions, tails = map(
            self._tensor, (batch.heads, batch.relations, batch.questions, batch.tails)
        )
        scores = score_tails(self._model, weights, heads, relations, self._precision)
        if LOG_SHARPNESS in weights:
            scores = scores * weights[LOG_SHARPNESS].exp()
        if batch.log_chances is not None:
            log_chances = self._tensor(batch.log_chances).to(scores.dtype)
            # A question's own answers were certain to be there.
            scores = (scores - log_chances).index_put_((questions, tails), log_chances[tails], accumulate=True)
        return -scores.log_softmax(1)[questions, tails].sum()

    def _add_n3(self, gradient: Tensor, table: Tensor, kind: str | None, batch: Batch) -> None:
        """The gradient of Σ|x|³ over the head, relation and tail of each link."""
        if kind == "entity":
            used = np.concatenate([batch.heads[batch.questions], batch.tails])
        elif kind == "relation":
            used = batch.relations[batch.questions]
        else:
            return
        uses = self._tensor(np.bincount(used, minlength=len(table)).astype(np.float32))
        slopes = table.abs().mul_(uses.view(-1, *[1] * (table.dim() - 1)))
        gradient.addcmul_(slopes, table, value=3 * self._training.regularisation)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).contiguous().to(self._device)


def _fastest_precision(device: torch.device) -> torch.dtype:
    """For the product of questions and candidates in training. Weights and evaluation always have 32 bits."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32

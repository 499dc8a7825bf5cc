"""One model's weights, and the step that improves them: softmax loss, N3 regulariser and Adagrad."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.adagrad import adagrad

from egolink.embed.embedding import Arrays
from egolink.embed.large.batches import Batch
from egolink.embed.large.scoring import score_tails
from egolink.embed.large.settings import RankTraining
from egolink.embed.models.base import Model
from egolink.embed.models.bilinear import Bilinear, ComplEx

LOG_SHARPNESS = "log_sharpness"
"""A distance between constrained vectors is too flat for a softmax, so it is multiplied by a factor that is learnt."""

_BILINEAR_START = 1e-3
# At the rate that suits embeddings, the first steps switch a network's units off for good.
_LAYER_RATE = 0.1
_LATEST_SHARE = 0.2
_GROUPS = ("weights", "squared_gradients", "average")


def initial_state(model: Model, entities: int, relations: int, random: np.random.Generator) -> Arrays:
    """Bilinear models start near zero, and N3 takes the place of their constraints (Lacroix et al., 2018)."""
    generator = torch.Generator().manual_seed(int(random.integers(2**63)))
    tables = model.initialise(entities, relations, generator)
    if isinstance(model, Bilinear):
        for table in tables.values():
            table.normal_(0, _BILINEAR_START, generator=generator)
    else:
        tables[LOG_SHARPNESS] = torch.zeros(1)
    return {
        f"{group}/{name}": table.numpy() if group == "weights" else np.zeros(table.shape, np.float32)
        for group in _GROUPS
        for name, table in tables.items()
    }


def part(state: Arrays, group: str) -> Arrays:
    return {key.removeprefix(f"{group}/"): array for key, array in state.items() if key.startswith(f"{group}/")}


class Learner:
    def __init__(self, model: Model, training: RankTraining, state: Arrays, device: torch.device) -> None:
        """`state` is what `initial_state` or `state` gave."""
        self._model, self._training, self._device = model, training, device
        self._precision = _fastest_precision(device)
        self._kinds = {table.name: table.row_for_each for table in model.tables}
        self.weights, self._squares, self.average = (
            {name: torch.tensor(array, device=device) for name, array in part(state, group).items()}
            for group in _GROUPS
        )

    def state(self) -> Arrays:
        """On a CPU, the next step changes these arrays."""
        groups = zip(_GROUPS, (self.weights, self._squares, self.average), strict=True)
        return {f"{group}/{name}": table.cpu().numpy() for group, tables in groups for name, table in tables.items()}

    def end_epoch(self, number: int) -> None:
        """The average of the last few epochs' weights is less noisy than any of them, and ranks better."""
        for name, table in self.average.items():
            table.lerp_(self.weights[name], max(_LATEST_SHARE, 3 / (number + 2)))
        self._constrain(self.average)

    def step(self, batch: Batch) -> None:
        """With sampled candidates, no other entity's row is read or written."""
        if batch.candidates is None:
            self._update(self.weights, self._squares, batch)
            return
        rows = self._tensor(batch.candidates)
        names = [name for name, kind in self._kinds.items() if kind == "entity"]
        weights, squares = (
            tables | {name: tables[name].index_select(0, rows) for name in names}
            for tables in (self.weights, self._squares)
        )
        self._update(weights, squares, batch)
        for name in names:
            self.weights[name].index_copy_(0, rows, weights[name])
            self._squares[name].index_copy_(0, rows, squares[name])

    def _update(self, weights: Mapping[str, Tensor], squares: Mapping[str, Tensor], batch: Batch) -> None:
        leaves = {name: table.detach().requires_grad_() for name, table in weights.items()}
        gradients = torch.autograd.grad(self.loss(leaves, batch), [*leaves.values()])
        for (name, table), gradient in zip(weights.items(), map(Tensor.contiguous, gradients), strict=True):
            kind = self._kinds.get(name)
            if self._training.regularisation and kind in ("entity", "relation"):
                self._add_n3(gradient, table, batch.uses(kind, len(table)))
            adagrad(
                [table],
                [gradient],
                [squares[name]],
                [torch.zeros((), device=self._device)],
                fused=True,
                lr=self._training.learning_rate * (_LAYER_RATE if kind == "fit" else 1),
                weight_decay=0,
                lr_decay=0,
                eps=1e-8,
                maximize=False,
            )
        self._constrain(weights)

    def _constrain(self, weights: Mapping[str, Tensor]) -> None:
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

    def _add_n3(self, gradient: Tensor, table: Tensor, uses: NDArray[np.float32]) -> None:
        """The gradient of Σ|x|³ over the head, relation and tail of each link."""
        if isinstance(self._model, ComplEx):
            real, imaginary = table.unbind(-1)
            sizes = real.square().addcmul_(imaginary, imaginary).sqrt_()
            gradient, table = torch.view_as_complex(gradient), torch.view_as_complex(table)
        else:
            sizes = table.abs()
        slopes = sizes.mul_(self._tensor(uses).view(-1, *[1] * (sizes.dim() - 1)))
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

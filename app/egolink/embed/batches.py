"""Lays out examples so that the batches of many fits can be scored as one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from egolink.embed.fit import Fit
from egolink.embed.models.base import Model
from egolink.embed.models.kernels import CACHE_LINE
from egolink.embed.sampling import Examples, Integers, NegativeSampler

# torch may round the last few numbers of a tensor differently from the rest. Whole vectors leave no such remainder,
# so a fit's numbers do not depend on its place in a stack.
_VECTOR = 32
_SLOTS_PER_MATRIX_COPY = 10


@dataclass(frozen=True)
class Batch:
    """Examples in blocks of slots. The slots of a block share a relation, and an empty slot has no share in the loss.

    For an invertible model, an example whose head is replaced is turned round, so that triple and negative always
    share their head and the work on it. The inverse of relation row `i` is row `i + inverse_offset`.
    """

    ends: Integers
    """(3, blocks, slots) rows of head, tail and negative tail; or 4, with the negative head after the head."""
    relations: Integers
    shares: NDArray[np.float32]
    """(3, blocks, slots): of the triple among the batch's triples, of the negative among its negatives, and of
    either among both."""

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([batch.ends for batch in batches], axis=1),
            np.concatenate([batch.relations for batch in batches]),
            np.concatenate([batch.shares for batch in batches], axis=1),
        )


@dataclass(frozen=True)
class Placement:
    """Where a fit's rows are in the tables of its stack."""

    first_entity: int
    first_relation: int
    inverse_offset: int


def slots_per_batch(fit: Fit) -> int:
    return math.ceil(min(fit.training.batch_size, len(fit.graph.triples)) / _VECTOR) * _VECTOR


def stable_order(values: Integers, limit: int) -> Integers:
    # numpy sorts 16-bit integers by radix, which is ten times as fast.
    return np.argsort(values.astype(np.min_scalar_type(limit)), kind="stable")


def batches_from(step: int, fit: Fit, model: Model, placement: Placement) -> Iterator[Batch]:
    sampler = NegativeSampler(fit)
    epochs_done, skipped = divmod(step, fit.steps_per_epoch)
    for epoch in count(epochs_done + 1):
        yield from lay_out(sampler.epoch(epoch), fit, model, placement)[skipped:]
        skipped = 0


def lay_out(examples: Examples, fit: Fit, model: Model, placement: Placement) -> list[Batch]:
    turned = examples.replaces_head & model.invertible
    if model.has_matrices:
        kinds = 2 * len(fit.graph.relations)
        # Small blocks waste fewer slots, and large ones copy fewer matrices.
        slots = max(math.isqrt(_SLOTS_PER_MATRIX_COPY * slots_per_batch(fit) // kinds), 1)
        slots = 1 << slots.bit_length() - 1
        places, block_ends = _group(examples, 2 * examples.relations + turned, kinds, slots, _aligned_run(model, slots))
    else:
        slots = 1
        places = np.arange(len(turned))
        places += examples.batches * (slots_per_batch(fit) - fit.training.batch_size)
        block_ends = np.arange(1, fit.steps_per_epoch + 1) * slots_per_batch(fit)

    def spread(rows: list[NDArray[Any]], dtype: type[np.generic]) -> NDArray[Any]:
        spread_rows = np.zeros((len(rows), block_ends[-1] * slots), dtype)
        for spread_row, row in zip(spread_rows, rows, strict=True):
            spread_row[places] = row
        return spread_rows.reshape(len(rows), -1, slots)

    ends = spread(_ends(examples, model), np.int64) + placement.first_entity
    relations = spread([examples.relations + turned * placement.inverse_offset], np.int64)[0, :, 0]
    relations += placement.first_relation
    shares = spread(_shares(examples), np.float32)
    return [Batch(ends[:, a:b], relations[a:b], shares[:, a:b]) for a, b in pairwise([0, *block_ends.tolist()])]


def _ends(examples: Examples, model: Model) -> list[Integers]:
    heads, tails, new, on_head = examples.heads, examples.tails, examples.replacements, examples.replaces_head
    if model.invertible:
        return [np.where(on_head, tails, heads), np.where(on_head, heads, tails), new]
    return [heads, np.where(on_head, new, heads), tails, np.where(on_head, tails, new)]


def _shares(examples: Examples) -> list[NDArray[np.float64]]:
    batches = examples.batches
    triples, negatives = np.bincount(batches), np.bincount(batches, examples.kept)
    return [
        (1 / triples)[batches],
        (1 / np.maximum(negatives, 1))[batches] * examples.kept,
        (1 / (triples + negatives))[batches],
    ]


def _aligned_run(model: Model, slots: int) -> int:
    """The fewest blocks whose rows and matrices all fill whole cache lines."""
    shapes = [table.row_shape for table in model.tables]
    sizes = (math.prod(shape) * (slots if len(shape) == 1 else 1) for shape in shapes)
    return CACHE_LINE // math.gcd(CACHE_LINE, *sizes)


def _group(examples: Examples, kind: Integers, kinds: int, slots: int, run: int) -> tuple[Integers, Integers]:
    """Each example's slot when a block holds one kind of one batch, and the block at which each batch ends."""
    groups, limit = examples.batches * kinds + kind, int(examples.batches[-1] + 1) * kinds
    sizes = np.bincount(groups, minlength=limit)
    blocks = -(-sizes // slots)
    blocks[kinds - 1 :: kinds] += -blocks.reshape(-1, kinds).sum(axis=1) % run
    empty_slots = blocks * slots - sizes
    places = np.empty_like(groups)
    places[stable_order(groups, limit)] = np.arange(len(groups))
    return places + (empty_slots.cumsum() - empty_slots)[groups], blocks.cumsum()[kinds - 1 :: kinds]

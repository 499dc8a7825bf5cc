"""Negative sampling for a whole epoch at once, by the rules of PyKEEN's basic and Bernoulli samplers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from egolink.embed.fit import Fit
from egolink.graph.triples import Graph

Integers = NDArray[np.int64]

_ODD_MULTIPLIER = 0x61C8864680B583EB


@dataclass(frozen=True)
class Examples:
    """An epoch's triples in training order. Each has one negative, in which its head or its tail is replaced."""

    heads: Integers
    relations: Integers
    tails: Integers
    replacements: Integers
    replaces_head: NDArray[np.bool_]
    kept: NDArray[np.bool_]
    """False where the negative is a triple of the graph, and so is left out of the loss."""
    batches: Integers


def head_probabilities(graph: Graph) -> NDArray[np.float64]:
    """For each relation, tph / (tph + hpt), from its tails per head and heads per tail (Wang et al., 2014)."""
    heads, relations, tails = graph.triples.T.astype(np.int64)
    count = len(graph.relations)
    distinct_heads, distinct_tails = (
        np.bincount(np.unique(ends * count + relations) % count, minlength=count) for ends in (heads, tails)
    )
    return distinct_tails / np.maximum(distinct_heads + distinct_tails, 1)


class NegativeSampler:
    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self._columns = np.ascontiguousarray(fit.graph.triples.T, np.int64)
        self._known = np.sort(self._keys(*self._columns))
        # Most negatives are cleared by one look at this table, and only the rest are searched for.
        self._hash_bits = (16 * len(self._known)).bit_length()
        self._maybe_known = np.zeros(1 << self._hash_bits, bool)
        self._maybe_known[self._hash(self._known)] = True
        self._batches, place = np.divmod(np.arange(len(self._known)), fit.training.batch_size)
        self._first_half = 2 * place < np.bincount(self._batches)[self._batches]
        self._head_probabilities = head_probabilities(fit.graph) if fit.training.sampler == "bernoulli" else None

    def epoch(self, number: int) -> Examples:
        """The examples of an epoch, counted from 1."""
        random, count = self._fit.random(number), len(self._known)
        heads, relations, tails = self._columns.take(random.permutation(count), axis=1)
        if self._head_probabilities is None:
            replaces_head = self._first_half
        else:
            replaces_head = random.random(count) < self._head_probabilities[relations]
        replacements = random.integers(len(self._fit.graph.entities) - 1, size=count)
        replacements += replacements >= np.where(replaces_head, heads, tails)
        negatives = self._keys(
            np.where(replaces_head, replacements, heads), relations, np.where(replaces_head, tails, replacements)
        )
        kept = np.ones(count, bool)
        suspects = np.flatnonzero(self._maybe_known[self._hash(negatives)])
        negatives = negatives[suspects]
        kept[suspects] = self._known.take(np.searchsorted(self._known, negatives), mode="clip") != negatives
        return Examples(heads, relations, tails, replacements, replaces_head, kept, self._batches)

    def _hash(self, keys: Integers) -> Integers:
        return (keys * _ODD_MULTIPLIER >> (64 - self._hash_bits)) & (len(self._maybe_known) - 1)

    def _keys(self, heads: Integers, relations: Integers, tails: Integers) -> Integers:
        entities = len(self._fit.graph.entities)
        return (relations * entities + heads) * entities + tails

"""Bayesian linear regression for a few large effects on a background of many small ones.

    target = Z u + X_S b + noise,    u ~ N(0, noise² / ridge),    b ~ N(0, noise² / EFFECT_RIDGE)

The background Z is one of a few sets of columns, and S is a small set of any columns. The marginal likelihood
chooses the background and its ridge, and weights are averaged over S (George and McCulloch, "Variable selection via
Gibbs sampling", 1993). All of it works on X'X, so a fit costs the same for any number of rows, and fits to
permuted labels share the decompositions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

Columns = NDArray[np.intp]

# Features run from 0 to 1, so this expects a selected one to move a class's probability by about a quarter.
EFFECT_RIDGE = 3.0
RIDGES = 4.0 * 2.0 ** np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 12])
MAX_SELECTED = 24
SWEEPS = 6
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Prior:
    odds: Floats
    """For each column, the prior odds that it has a large effect; zero rules that out."""
    backgrounds: list[Columns]


class Design:
    """A feature matrix with X'X kept by fold, so that any folds can be left out at little cost."""

    def __init__(self, matrix: sparse.csr_array, folds: Ids) -> None:
        self.matrix, self.folds = matrix, folds
        self._grams = np.zeros((folds.max() + 1, matrix.shape[1], matrix.shape[1]), np.float32)
        for fold, gram in enumerate(self._grams):
            rows = np.flatnonzero(folds == fold)
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                dense = matrix[rows[start : start + _ROWS_AT_ONCE]].toarray()
                gram += dense.T @ dense

    def fit(self, prior: Prior, held_out: Sequence[int], targets: Floats) -> tuple[Floats, Floats]:
        """Weights (features, targets) from the rows outside `held_out`, and offsets that centre the scores there."""
        training = ~np.isin(self.folds, held_out)
        matrix, centred = self.matrix[training].astype(np.float64), targets[training] - targets[training].mean(axis=0)
        grams = [gram for fold, gram in enumerate(self._grams) if fold not in held_out]
        solver = _Solver(grams, matrix.sum(axis=0) / len(centred), len(centred), prior)
        weights = solver.solve(matrix.T @ centred, (centred**2).sum(axis=0))
        return weights, -solver.means @ weights


class _Target(NamedTuple):
    """A target y, as X'y, its projection on the backgrounds' axes, and y'y."""

    cross: Floats
    projected: Floats
    square: float


class _Step(NamedTuple):
    """Given some selected columns: what may join them, and the weights expected over that choice."""

    chances: Floats
    """For each column, and last for none."""
    effects: Floats
    setting: int


class _Solver:
    def __init__(self, grams: list[NDArray[np.float32]], means: Floats, rows: int, prior: Prior) -> None:
        self._grams, self.means, self._rows, self._prior = grams, means, rows, prior
        self._gram_rows: dict[int, Floats] = {}
        self._log_odds = np.log(prior.odds, out=np.full(len(means), -np.inf), where=prior.odds > 0)
        self._axes, self._spans = [], []
        projections, spectra = [], []
        start = 0
        for columns in prior.backgrounds:
            gram = self._centred_gram(columns)
            spectrum, axes = np.linalg.eigh(gram[:, columns])
            self._axes.append(axes)
            self._spans.append(slice(start, start := start + len(columns)))
            projections.append(axes.T @ gram)
            spectra.append(spectrum.clip(0))
        self._projection = np.concatenate(projections)
        # A setting is a background with a ridge. Its row here is zero on the axes of the other backgrounds.
        self._shrinkage = np.zeros((len(spectra) * len(RIDGES), start))
        squares = sum(np.diagonal(gram).astype(np.float64) for gram in grams) - rows * means**2
        complexity, unexplained = [], []
        for number, (span, spectrum) in enumerate(zip(self._spans, spectra, strict=True)):
            shrinkage = 1 / (spectrum + RIDGES[:, None])
            self._shrinkage[number * len(RIDGES) : (number + 1) * len(RIDGES), span] = shrinkage
            complexity.append(np.log1p(spectrum / RIDGES[:, None]).sum(axis=1))
            unexplained.append(squares - shrinkage @ self._projection[span] ** 2)
        self._complexity, self._unexplained = np.concatenate(complexity), np.concatenate(unexplained)

    def _centred_gram(self, columns: Columns) -> Floats:
        total = np.sum([gram[columns] for gram in self._grams], axis=0, dtype=np.float64)
        return total - np.outer(self._rows * self.means[columns], self.means)

    def _gram_row(self, column: int) -> Floats:
        if column not in self._gram_rows:
            self._gram_rows[column] = self._centred_gram(np.array([column]))[0]
        return self._gram_rows[column]

    def solve(self, cross: Floats, squares: Floats) -> Floats:
        backgrounds = zip(self._axes, self._prior.backgrounds, strict=True)
        projected = np.concatenate([axes.T @ cross[columns] for axes, columns in backgrounds])
        weights = np.zeros_like(cross)
        for number in np.flatnonzero(squares):
            weights[:, number] = self._average(_Target(cross[:, number], projected[:, number], squares[number]))
        return weights

    def _average(self, target: _Target) -> Floats:
        """Select greedily while a column is likelier than none, then redraw each choice given the others."""
        steps: dict[tuple[int, ...], _Step] = {}

        def step(selected: Sequence[int]) -> _Step:
            key = tuple(sorted(selected))
            if key not in steps:
                steps[key] = self._step(target, list(key))
            return steps[key]

        none = len(self.means)
        selected: list[int] = []
        while len(selected) < MAX_SELECTED and (chances := step(selected).chances)[none] < 0.25:
            selected.append(int(chances[:none].argmax()))
        if not selected:
            return self._weights(target, [step(selected)])
        random = np.random.default_rng(0)
        slots, visited = [*selected, none], []
        for slot in list(range(len(slots))) * SWEEPS:
            visited.append(step([each for at, each in enumerate(slots) if at != slot and each != none]))
            slots[slot] = int(np.searchsorted(visited[-1].chances[:none].cumsum(), random.random()))
        return self._weights(target, visited[len(slots) :])

    def _step(self, target: _Target, selected: list[int]) -> _Step:
        count = len(selected)
        cross = np.array([*map(self._gram_row, selected), target.cross])
        projected = np.column_stack([self._projection[:, selected], target.projected])
        # Products of [X_S, y] with itself, less what each setting's background explains.
        products = np.column_stack([cross[:, selected], [*target.cross[selected], target.square]])
        products[range(count), range(count)] += EFFECT_RIDGE
        pairs = (projected[:, :, None] * projected[:, None, :]).reshape(len(projected), (count + 1) ** 2)
        products = products - (self._shrinkage @ pairs).reshape(-1, count + 1, count + 1)
        pivots = np.diagonal(np.linalg.cholesky(products), axis1=1, axis2=2) ** 2
        misfit = self._complexity + np.log(pivots[:, :count]).sum(axis=1) + (self._rows - 1) * np.log(pivots[:, count])
        setting = int(misfit.argmin())

        span = self._spans[setting // len(RIDGES)]
        cross -= (projected[span].T * self._shrinkage[setting, span]) @ self._projection[span]
        solved = np.linalg.inv(products[setting, :count, :count]) @ cross[:count]
        fit = cross[count] - products[setting, count, :count] @ solved
        spread = (self._unexplained[setting] - (solved * cross[:count]).sum(axis=0)).clip(0) + EFFECT_RIDGE
        explained = (fit**2 / spread / pivots[setting, count]).clip(0, 1 - 1e-9)
        evidence = self._log_odds - (np.log(spread / EFFECT_RIDGE) + (self._rows - 1) * np.log1p(-explained)) / 2
        evidence[selected] = -np.inf
        chances = np.exp(np.append(evidence, 0) - evidence.max(initial=0))
        chances /= chances.sum()

        effects = chances[:-1] * fit / spread
        alone = np.linalg.solve(products[setting, :count, :count], products[setting, count, :count])
        effects[selected] = alone - solved @ effects
        return _Step(chances, effects, setting)

    def _weights(self, target: _Target, steps: list[_Step]) -> Floats:
        """The mean over the steps of their effects, plus the background that fits what those leave."""
        weights = np.zeros(len(self.means))
        for setting in sorted({step.setting for step in steps}):
            alike = [step.effects for step in steps if step.setting == setting]
            effects, background = np.sum(alike, axis=0), setting // len(RIDGES)
            span = self._spans[background]
            left = len(alike) * target.projected[span] - self._projection[span] @ effects
            weights += effects
            weights[self._prior.backgrounds[background]] += self._axes[background] @ (
                left * self._shrinkage[setting, span]
            )
        return weights / len(steps)

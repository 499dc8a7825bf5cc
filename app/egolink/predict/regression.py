"""Bayesian linear regression for a few large effects on a background of many small ones.

    target = Z u + X_S b + noise,    u ~ N(0, noise² / ridge),    b ~ N(0, noise² / EFFECT_RIDGE)

The background Z is one of a few sets of columns, and S is a small set of any columns. The marginal likelihood
chooses the background and its ridge, and weights are averaged over S (George and McCulloch, "Variable selection via
Gibbs sampling", 1993). All of it works on X'X, so a fit costs the same for any number of rows, and fits to
permuted labels share the decompositions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from egolink.graph.dictionary import Ids
from egolink.predict.predictions import Floats

Columns = NDArray[np.intp]

# Features run from 0 to 1, so this expects a selected one to move a class's probability by about a fifth.
EFFECT_RIDGE = 5.0
RIDGES = 4.0 * 2.0 ** np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 12])
MAX_SELECTED = 24
SPARE_SLOTS = 4
DRAWS = 40
CLEAR_EVIDENCE = 0.25
"""A column is selected greedily if the chance that none belongs is below this."""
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
        """Select greedily while the evidence is clear, then redraw the setting and each choice given the others."""
        settings = cache(partial(self._settings, target))
        step = cache(partial(self._step, target))
        none = len(self.means)

        def chosen(slots: Iterable[int]) -> tuple[int, ...]:
            return tuple(sorted(set(slots) - {none}))

        slots: list[int] = []
        while len(slots) < MAX_SELECTED:
            last = step(chosen(slots), int(settings(chosen(slots)).argmax()))
            if last.chances[none] > CLEAR_EVIDENCE:
                break
            slots.append(int(last.chances[:none].argmax()))
        if not slots:
            return self._weights(target, [last])

        random = np.random.default_rng(0)
        slots += [none] * SPARE_SLOTS
        visited = []
        for slot in islice(cycle(range(len(slots))), DRAWS):
            setting = _draw(settings(chosen(slots)), random)
            slots[slot] = none
            visited.append(step(chosen(slots), setting))
            slots[slot] = _draw(visited[-1].chances, random)
        return self._weights(target, visited)

    def _products(self, target: _Target, selected: list[int]) -> tuple[Floats, Floats, Floats]:
        """[X_S, y] times X, times the backgrounds' axes, and times itself with the prior added."""
        cross = np.array([*map(self._gram_row, selected), target.cross])
        projected = np.column_stack([self._projection[:, selected], target.projected])
        products = np.column_stack([cross[:, selected], [*target.cross[selected], target.square]])
        return cross, projected, products + np.diag([EFFECT_RIDGE] * len(selected) + [0])

    def _settings(self, target: _Target, selected: tuple[int, ...]) -> Floats:
        """Each setting's posterior probability."""
        _, projected, products = self._products(target, list(selected))
        pairs = (projected[:, :, None] * projected[:, None, :]).reshape(len(projected), products.size)
        unexplained = products - (self._shrinkage @ pairs).reshape(-1, *products.shape)
        logs = np.log(np.diagonal(np.linalg.cholesky(unexplained), axis1=1, axis2=2))
        return _normalised(-self._complexity / 2 - logs[:, :-1].sum(axis=1) - (self._rows - 1) * logs[:, -1])

    def _step(self, target: _Target, others: tuple[int, ...], setting: int) -> _Step:
        selected, span = list(others), self._spans[setting // len(RIDGES)]
        cross, projected, products = self._products(target, selected)
        shrunk = projected[span].T * self._shrinkage[setting, span]
        cross -= shrunk @ self._projection[span]
        products -= shrunk @ projected[span]

        inverse = np.linalg.inv(products[:-1, :-1])
        alone, solved = inverse @ products[-1, :-1], inverse @ cross[:-1]
        fit = cross[-1] - alone @ cross[:-1]
        spread = (self._unexplained[setting] - (solved * cross[:-1]).sum(axis=0)).clip(0) + EFFECT_RIDGE
        explained = (fit**2 / spread / (products[-1, -1] - alone @ products[-1, :-1])).clip(0, 1 - 1e-9)
        evidence = self._log_odds - (np.log(spread / EFFECT_RIDGE) + (self._rows - 1) * np.log1p(-explained)) / 2
        evidence[selected] = -np.inf
        chances = _normalised(np.append(evidence, 0))

        effects = chances[:-1] * fit / spread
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


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def _draw(chances: Floats, random: np.random.Generator) -> int:
    return int(np.searchsorted(chances[:-1].cumsum(), random.random()))

"""Numbers that hint whether a pair is listed, worked out from a lesson that does not hold that pair."""

import numpy as np
from scipy.linalg import inv
from scipy.optimize import nnls

from egolink.graph.dictionary import Rows
from egolink.predict.pairs.background import Background, cosines
from egolink.predict.pairs.lesson import Lesson, Mask, Matrix

_PAIRS_TO_WEIGH_VIEWS = 100_000
# The weight that all views share equally, so that none is lost to the luck of the sample.
_EVEN_WEIGHT = 0.3
# Keeps an entity with next to no background from seeming just like another such.
_SHRINKAGE = 0.05
# Votes below about 1/30 are the usual case, and larger ones are compressed.
_VOTE_SCALE = 30


class Signals:
    """Do entities that are like these two form pairs? Asked with two ideas of likeness, and two ways to take the vote.

    With pairs A and voters' weights W, the votes are WA (one end stands in for itself) and WAWᵀ (neither does).
    """

    def __init__(self, background: Background, lesson: Lesson, by_background: Matrix) -> None:
        partners = lesson.partners()
        degrees = partners.sum(axis=1)
        voters = [_ridge(by_background, lesson.seen), _nearest(by_background, lesson.seen)]
        profiles = np.where(lesson.seen[:, None], partners, np.maximum(voters[0] @ partners, 0))
        by_partners = cosines(profiles / (1 + degrees) ** 0.25)
        voters += [_ridge(by_partners, lesson.seen), _nearest(by_partners, lesson.seen)]

        tables, traits = [by_background, by_partners], [lesson.seen, np.log1p(degrees)]
        for weights in voters:
            votes = weights @ partners
            tables += [votes, votes @ weights.T]
            traits += [weights @ np.log1p(degrees), np.arcsinh(votes.sum(axis=1))]
        self._background = background
        self._tables = np.stack(tables, axis=2)
        self._traits = np.column_stack([*traits, background.sizes])

    def of(self, pairs: Rows) -> Matrix:
        columns = [self._background.likenesses[:, pairs[:, 0], pairs[:, 1]].T]
        for one, other in (pairs.T, pairs.T[::-1]):
            columns += [
                np.arcsinh(_VOTE_SCALE * self._tables[one, other]),
                self._background.crossings[one, other],
                self._traits[one],
            ]
        return np.hstack(columns)


def overall_likeness(background: Background, lesson: Lesson, random: np.random.Generator) -> Matrix:
    """The views in one, each weighed by how well it foretells that two entities have the same partners."""
    views = background.likenesses
    if not len(views):
        return np.zeros(views.shape[1:], np.float32)
    drawn = random.choice(np.flatnonzero(lesson.seen), (2, _PAIRS_TO_WEIGH_VIEWS))
    first, second = drawn[:, drawn[0] != drawn[1]]
    alike, wanted = views[:, first, second].T, cosines(lesson.partners())[first, second]
    weights = nnls(alike - alike.mean(axis=0), wanted - wanted.mean())[0]
    weights = weights / (weights.sum() or 1) + _EVEN_WEIGHT / len(weights)
    likeness = np.tensordot(weights.astype(np.float32), views, 1)
    lengths = np.sqrt(likeness.diagonal() + _SHRINKAGE)
    return np.asarray(likeness / lengths / lengths[:, None], np.float32)


def _ridge(likeness: Matrix, seen: Mask) -> Matrix:
    """The weights of kernel ridge regression. A seen entity gets those that it would have if it were left out."""
    inverse = inv(likeness[np.ix_(seen, seen)] + np.eye(seen.sum(), dtype=np.float32), assume_a="pos")
    weights = np.zeros_like(likeness)
    weights[np.ix_(seen, seen)] = -inverse / inverse.diagonal()[:, None]
    weights[np.ix_(~seen, seen)] = likeness[np.ix_(~seen, seen)] @ inverse
    np.fill_diagonal(weights, 0)
    return weights


def _nearest(likeness: Matrix, seen: Mask) -> Matrix:
    """The weights of an average in which the most alike count for most."""
    weights = np.square(np.square(likeness)) * seen
    np.fill_diagonal(weights, 0)
    return weights / (weights.sum(axis=1, keepdims=True) + 1e-6)

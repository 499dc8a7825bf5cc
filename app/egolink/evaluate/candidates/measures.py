"""Filtered ranks of held-out links, among a sample of their rivals and among all of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from egolink.graph.dictionary import Ids, Rows
from egolink.predict.candidates.graph import Mask, Scores
from egolink.predict.predictions import Floats

SAMPLED_RIVALS = 99
HITS_AT = (5, 10)
SHORTLIST = 10


@dataclass(frozen=True, eq=False)
class Contest:
    """Held-out links, and the rivals that every method must rank each one against."""

    links: Rows
    rivals: list[Ids]

    @classmethod
    def against_all(cls, links: Rows, known: Mask) -> Self:
        """No candidate with a known link to the query, held out or not, is a rival."""
        unlinked = {query: np.flatnonzero(~known[:, query]).astype(np.int32) for query in set(links[:, 1].tolist())}
        return cls(links, [unlinked[query] for query in links[:, 1].tolist()])

    def sampled(self, random: np.random.Generator) -> "Contest":
        drawn = [random.choice(own, min(SAMPLED_RIVALS, len(own)), replace=False) for own in self.rivals]
        return Contest(self.links, drawn)

    def ranks(self, scores: Scores) -> Floats:
        """A rival counts 1 if it is better and 1/2 if it is level."""
        return np.array(
            [
                1 + (np.sign(scores[rivals, query] - scores[candidate, query], dtype=float) + 1).sum() / 2
                for (candidate, query), rivals in zip(self.links, self.rivals, strict=True)
            ]
        )

    def measure(self, scores: Scores) -> dict[str, float]:
        ranks = self.ranks(scores)
        hits = {f"hits_at_{k}": float((ranks <= k).mean()) for k in HITS_AT}
        return hits | {"mrr": float((1 / ranks).mean())} | self._shortlists(scores)

    def _shortlists(self, scores: Scores) -> dict[str, float]:
        """Each query's held-out links are ranked together with one set of its rivals, and the first ten are called."""
        called = right = 0
        for query, first in zip(*np.unique(self.links[:, 1], return_index=True), strict=True):
            own = self.links[self.links[:, 1] == query, 0]
            listed = rankdata(-scores[np.concatenate([own, self.rivals[first]]), query]) <= SHORTLIST
            called, right = called + int(listed.sum()), right + int(listed[: len(own)].sum())
        return {"precision": right / max(called, 1), "recall": right / len(self.links)}

"""The saved model: a score for each pair that was not listed when it was trained."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from egolink.graph.dictionary import Rows
from egolink.graph.rows import contains
from egolink.graph.terms import Term
from egolink.predict.pairs.lesson import Mask, Matrix
from egolink.predict.storage import load_part, save_part

_PART = "pairs"


@dataclass(frozen=True, eq=False)
class PairScores:
    entities: list[Term]
    seen: Mask
    pairs: Rows
    scores: Matrix

    def likeliest(self, count: int, listed: Rows) -> tuple[Rows, Matrix]:
        """The best pairs that are not among `listed`, and their scores."""
        unlisted = np.flatnonzero(~contains(listed, self.pairs))
        best = unlisted[np.argsort(-self.scores[unlisted], kind="stable")[:count]]
        return self.pairs[best], self.scores[best]

    def save(self, folder: Path) -> None:
        arrays = {"seen": self.seen, "pairs": self.pairs, "scores": self.scores}
        save_part(folder, _PART, {"entities": self.entities}, arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, _PART)
        return cls(part["entities"], part["seen"], part["pairs"], part["scores"])

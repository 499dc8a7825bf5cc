"""The model that is kept: a lasso on the patterns, whose weights can be read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from egolink.datalog.mining.joins import Flags
from egolink.datalog.mining.modes import Mode
from egolink.datalog.mining.patterns import Branch, Pattern
from egolink.graph.dictionary import Ids
from egolink.graph.terms import Term
from egolink.predict.numeric.fit import Matrix, Standardised
from egolink.predict.numeric.lasso import lasso
from egolink.predict.storage import load_part, save_part

_PART = "pattern_model"


@dataclass(frozen=True)
class PatternModel:
    patterns: list[Pattern]
    targets: list[Term]
    weights: Matrix
    """(targets, patterns): what matching a pattern adds to a target, in the target's own unit."""
    intercepts: Matrix
    importance: Matrix
    """The variance of each pattern's term, as a share of the target's, averaged over the targets."""

    @classmethod
    def fit(cls, patterns: list[Pattern], matched: Flags, targets: list[Term], values: Matrix, folds: Ids) -> Self:
        scaled = Standardised.of(values)
        weights, intercepts, _ = lasso(matched.astype(scaled.values.dtype), scaled.values, folds)
        importance = (weights**2).mean(axis=0) * matched.var(axis=0)
        return cls(patterns, targets, weights * scaled.scales[:, None], scaled.restored(intercepts), importance)

    def predict(self, matched: Flags) -> Matrix:
        return matched @ self.weights.T + self.intercepts

    def save(self, folder: Path) -> None:
        arrays = {"weights": self.weights, "intercepts": self.intercepts, "importance": self.importance}
        save_part(folder, _PART, {"patterns": list(map(_as_json, self.patterns)), "targets": self.targets}, arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, _PART)
        patterns = list(map(_from_json, part["patterns"]))
        return cls(patterns, part["targets"], part["weights"], part["intercepts"], part["importance"])


def _as_json(pattern: Pattern) -> list[Any]:
    return [[str(mode), mode.says, constants, list(map(_as_json, below))] for mode, constants, below in pattern]


def _from_json(branches: list[Any]) -> Pattern:
    return tuple(
        Branch(Mode.parse(mode, says), tuple(constants), tuple(map(_from_json, below)))
        for mode, says, constants, below in branches
    )

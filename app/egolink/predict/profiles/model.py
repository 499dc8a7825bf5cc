"""Everything that new entities need: the tails, the features' vectors, and a linear classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from egolink.errors import InputError
from egolink.graph.tables.matrix import Matrix
from egolink.graph.terms import Term
from egolink.predict.calibration import Calibration
from egolink.predict.model import MIN_STRENGTH, REASONS, Verdict
from egolink.predict.predictions import Floats, Predictions, Reason
from egolink.predict.profiles.tails import DIRECTIONS, Links, Tails
from egolink.predict.profiles.vectors import Vectors, entity_vectors
from egolink.predict.storage import load_part, save_part

PART = "profiles"
# An absent measurement reads as an ordinary one, so an entity that lacks most of them would pass for a control.
MIN_MEASURED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class ProfileModel:
    classes: tuple[str, ...]
    shares: Floats
    features: list[Term]
    tails: Tails
    vectors: Vectors
    weights: Floats
    """(columns of an entity's vector, classes)."""
    intercepts: Floats
    calibration: Calibration
    usual_measured: float
    """The median number of features that a training entity had."""
    verdict: Verdict
    validated: bool = True

    def predict(self, measured: Matrix, subjects: list[Term]) -> Predictions:
        values = select(measured, subjects, self.features)
        links = self.tails.links(values)
        scores = entity_vectors(links, self.vectors) @ self.weights + self.intercepts
        probabilities = self.calibration.probabilities(scores)
        scored = np.isfinite(values).sum(axis=1) >= max(1, MIN_MEASURED_SHARE * self.usual_measured)
        probabilities[~scored] = self.shares
        reasons = self._reasons(subjects, links & scored[:, None, None])
        return Predictions(
            self.classes, subjects, probabilities, scored, reasons, [[] for _ in subjects], [[] for _ in subjects]
        )

    def _reasons(self, subjects: list[Term], links: Links) -> list[list[Reason]]:
        logits = self.vectors @ self.weights.reshape(2, -1, len(self.classes)) * self.calibration.slopes
        strengths = (logits.max(axis=2) - logits.mean(axis=2)) / (1 - 1 / len(self.classes))
        reasons = []
        for subject, own in zip(subjects, links, strict=True):
            strong = np.argwhere(own & (strengths >= MIN_STRENGTH))
            best = strong[np.argsort(-strengths[*strong.T], kind="stable")[:REASONS]].tolist()
            reasons.append(
                [
                    Reason(
                        DIRECTIONS[way],
                        (subject, self.features[at]),
                        False,
                        self.classes[logits[way, at].argmax()],
                        float(strengths[way, at]),
                    )
                    for way, at in best
                ]
            )
        return reasons

    def save(self, folder: Path) -> None:
        about = {name: getattr(self, name) for name in ("classes", "features", "usual_measured", "verdict")}
        arrays = {name: getattr(self, name) for name in ("shares", "vectors", "weights", "intercepts")}
        calibration = {"slopes": self.calibration.slopes, "offsets": self.calibration.intercepts}
        save_part(folder, PART, about, arrays | calibration | {"low": self.tails.low, "high": self.tails.high})

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, PART)
        try:
            return cls(
                classes=tuple(part["classes"]),
                tails=Tails(part["low"], part["high"]),
                calibration=Calibration(part["slopes"], part["offsets"]),
                **{
                    name: part[name]
                    for name in ("shares", "features", "vectors", "weights", "intercepts", "usual_measured", "verdict")
                },
            )
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder} holds a damaged model ({error!r}). Train it again.") from error


def select(measured: Matrix, subjects: list[Term], features: list[Term]) -> Floats:
    """These rows and columns, with NaN for those that the matrix lacks."""
    rows, columns = (
        np.array([position.get(term, -1) for term in wanted], np.intp)
        for wanted, held in ((subjects, measured.rows), (features, measured.columns))
        for position in [{term: at for at, term in enumerate(held)}]
    )
    values = np.full((len(rows), len(columns)), np.nan)
    values[np.ix_(rows >= 0, columns >= 0)] = measured.values[np.ix_(rows[rows >= 0], columns[columns >= 0])]
    return values

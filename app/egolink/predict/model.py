"""A fitted, calibrated predictor that can be saved, and that knows how its validation went."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Ids
from egolink.graph.terms import Term
from egolink.predict.calibration import Calibration
from egolink.predict.ego import EgoScorer
from egolink.predict.knowledge import Knowledge, View, neighbours
from egolink.predict.known import Known
from egolink.predict.link_scorer import LinkScorer
from egolink.predict.predictions import Floats, Predictions, Reason, Similar
from egolink.predict.predictor import Scorer
from egolink.predict.storage import load_part, save_part

Verdict = Literal["better_than_chance", "no_evidence"]

REASONS = 5
MIN_STRENGTH = 0.01
_SCORES_AT_ONCE = 1000
_SCORERS: dict[str, type[Scorer]] = {EgoScorer.name: EgoScorer, LinkScorer.name: LinkScorer}


@dataclass(frozen=True, eq=False)
class Model:
    scorer: Scorer
    calibration: Calibration
    known: Known
    members: str | None
    validated: bool
    """If not, the probabilities are not calibrated either."""
    verdict: Verdict

    @property
    def classes(self) -> tuple[str, ...]:
        return self.known.classes

    def predict(self, knowledge: Knowledge, subjects: Ids) -> Predictions:
        """Score distinct entities. `knowledge` may have any dictionary, and need hold only their own facts."""
        asked = knowledge.terms.decode(subjects)
        probabilities = np.empty((len(asked), len(self.classes)))
        scored = np.empty(len(asked), np.bool_)
        reasons: list[list[Reason]] = []
        similar: list[list[Similar]] = []
        unseen: list[list[Term]] = []
        size = _SCORES_AT_ONCE // len(self.classes)
        for start in range(0, len(asked), size):
            batch = slice(start, start + size)
            views = knowledge.views(subjects[batch])
            scores = self.scorer.score(knowledge, subjects[batch], views)
            probabilities[batch], scored[batch] = self.calibration.probabilities(scores.values), scores.scored
            reasons += self._reasons(views, scores.shares, len(scores.values))
            closest, strangers = self.known.compare(asked[batch], neighbours(views, self.members), knowledge.terms)
            similar += closest
            unseen += strangers if self.members else [[] for _ in strangers]
        probabilities[~scored] = self.known.shares
        return Predictions(self.classes, asked, probabilities, scored, reasons, similar, unseen)

    def _reasons(self, views: list[View], shares: list[Floats], entities: int) -> list[list[Reason]]:
        reasons: list[list[Reason]] = [[] for _ in range(entities)]
        for view, share in zip(views, shares, strict=False):
            logits = share * self.calibration.slopes
            # Against the mean of the other classes. Rounded, so that facts of equal weight are put in text order.
            strengths = ((logits.max(axis=1) - logits.mean(axis=1)) / (1 - 1 / len(self.classes))).round(6)
            strong = strengths >= MIN_STRENGTH
            for owner, arguments, favoured, strength in zip(
                view.owners[strong].tolist(),
                view.terms.decode_rows(view.rows[strong]),
                logits[strong].argmax(axis=1).tolist(),
                strengths[strong].tolist(),
                strict=True,
            ):
                reasons[owner].append(Reason(view.relation, arguments, view.deduced, self.classes[favoured], strength))
        return [sorted(own, key=lambda reason: (-reason.strength, reason))[:REASONS] for own in reasons]

    def save(self, folder: Path) -> None:
        about = {
            "predictor": self.scorer.name,
            "members": self.members,
            "validated": self.validated,
            "verdict": self.verdict,
        }
        save_part(
            folder, "model", about, {"slopes": self.calibration.slopes, "intercepts": self.calibration.intercepts}
        )
        self.scorer.save(folder)
        self.known.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, "model")
        try:
            scorer = _SCORERS[part["predictor"]].load(folder)
            calibration = Calibration(part["slopes"], part["intercepts"])
            return cls(scorer, calibration, Known.load(folder), part["members"], part["validated"], part["verdict"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{folder} holds a damaged model ({error!r}). Train it again.") from error

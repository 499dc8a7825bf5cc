"""A fitted link predictor. It knows only the entities of its training graph, so it is a table of their scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from egolink.graph.dictionary import Ids
from egolink.graph.terms import Term
from egolink.predict.knowledge import Knowledge, View
from egolink.predict.predictions import Floats
from egolink.predict.predictor import Scores
from egolink.predict.storage import load_part, save_part


@dataclass(frozen=True, eq=False)
class LinkScorer:
    name: ClassVar[str] = "link"

    scores: dict[Term, Floats]
    classes: int

    def score(self, knowledge: Knowledge, subjects: Ids, views: list[View]) -> Scores:
        asked = knowledge.terms.decode(subjects)
        values = np.array([self.scores.get(subject, np.zeros(self.classes)) for subject in asked])
        return Scores(values, np.array([subject in self.scores for subject in asked]), [])

    def save(self, folder: Path) -> None:
        table = np.array(list(self.scores.values())).reshape(-1, self.classes)
        save_part(folder, self.name, {"subjects": list(self.scores)}, {"scores": table})

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = load_part(folder, cls.name)
        return cls(dict(zip(part["subjects"], part["scores"], strict=True)), part["scores"].shape[1])

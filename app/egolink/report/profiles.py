"""The report of a run that classifies by measurements. It names features, and no entity."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from egolink.embed.settings import Training
from egolink.evaluate.profiles.study import Cell
from egolink.evaluate.profiles.subgroups import Subgroups
from egolink.evaluate.profiles.validation import Outcome
from egolink.evaluate.significance import ALPHA
from egolink.graph.terms import local_name
from egolink.graph.wording import Wording
from egolink.predict.profiles.classifiers import CLASSIFIERS
from egolink.predict.profiles.settings import ProfileSettings
from egolink.predict.settings import Target
from egolink.report.disclosure import Counts, is_small
from egolink.report.page import Heading, write_page
from egolink.report.validation_charts import validation_charts

_MARKERS_SHOWN, _SETS_SHOWN = 8, 3


class Linking(NamedTuple):
    entities: int
    unlinked_entities: int
    features: int
    unlinked_features: int
    links: int


class _Subgroup(NamedTuple):
    size: str
    markers: list[str]
    sets: list[str]


@dataclass(frozen=True, eq=False)
class ProfileReport:
    heading: Heading
    target: Target
    settings: ProfileSettings
    training: Training
    class_counts: dict[str, int]
    grouped: bool
    reference: str | None
    linking: Linking
    outcome: Outcome | None
    subgroups: Subgroups
    study: list[Cell]
    wording: Wording

    def write(self, folder: Path) -> None:
        sizes, outcome = np.bincount(self.subgroups.members)[1:].tolist(), self.outcome
        unlabelled = self.linking.entities - sum(self.class_counts.values())
        counts = Counts.of([*self.class_counts.values(), unlabelled, self.linking.unlinked_entities, *sizes])
        charts = validation_charts(outcome.validation, self.class_counts, self.target.entity) if outcome else []
        write_page(
            folder,
            "profiles.html",
            self.heading,
            run=self,
            metrics=outcome.metrics if outcome else {},
            # Pooled to hide small counts, the ROC curve of a model with few errors sinks to the diagonal.
            charts=[chart for chart in charts if chart.name != "roc"],
            classifiers=CLASSIFIERS,
            subgroups=[self._subgroup(number, size, counts) for number, size in enumerate(sizes, 1)],
            count=counts,
            alpha=ALPHA,
        )

    def _subgroup(self, number: int, size: int, counts: Counts) -> _Subgroup:
        """The markers of a small subgroup would describe its members."""
        if is_small(size):
            return _Subgroup(counts(size), [], [])
        name, found = self.wording.name, self.subgroups
        markers = [each for each in found.markers if each.subgroup == number and not is_small(each.inside)]
        return _Subgroup(
            counts(size),
            [
                f"{name(each.feature)}\N{NO-BREAK SPACE}{local_name(each.direction)}"
                for each in markers[:_MARKERS_SHOWN]
            ],
            [name(each.set) for each in found.enriched if each.subgroup == number][:_SETS_SHOWN],
        )

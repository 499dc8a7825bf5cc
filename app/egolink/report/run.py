"""The report of a run that classifies entities."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from egolink.embed.settings import Training
from egolink.evaluate.assessment import Assessment
from egolink.evaluate.significance import ALPHA, RESAMPLES
from egolink.predict.settings import PredictorSettings, Target
from egolink.report.charts import Chart
from egolink.report.disclosure import MIN_COUNT, Counts
from egolink.report.hypotheses import Deductions
from egolink.report.page import Heading, write_page
from egolink.report.validation_charts import validation_charts

WEAK_AUC = 0.65
"""Below this, a verdict of better than chance comes with a caution."""


@dataclass(frozen=True)
class RunReport:
    heading: Heading
    target: Target
    predictor: PredictorSettings
    training: Training
    assessment: Assessment
    unlabelled: int
    """Entities with no value."""
    left_out: int
    """Entities whose value means unknown."""
    deductions: Deductions | None
    """None if the project has no rules."""
    warnings: list[str]

    @property
    def labelled(self) -> int:
        return sum(self.assessment.class_counts.values())

    @property
    def entities(self) -> int:
        return self.labelled + self.unlabelled + self.left_out

    @cached_property
    def counts(self) -> Counts:
        return Counts.of([*self.assessment.class_counts.values(), self.unlabelled, self.left_out])

    @property
    def discreet_warnings(self) -> list[str]:
        """A warning ends with the number of its cases, which may be people."""
        return [re.sub(r"(?<=: )\d$", lambda found: self.counts(int(found[0])), text) for text in self.warnings]

    @cached_property
    def charts(self) -> list[Chart]:
        validation = self.assessment.validation
        return validation_charts(validation, self.assessment.class_counts, self.target.entity) if validation else []

    def content(self) -> dict[str, object]:
        return {
            "run": self,
            "metrics": self.assessment.metrics,
            "validation": self.assessment.validation,
            "about": Counts(exact=False),
            "min_count": MIN_COUNT,
            "weak_auc": WEAK_AUC,
            "alpha": ALPHA,
            "resamples": RESAMPLES,
        }

    def write(self, folder: Path) -> None:
        write_page(folder, "run.html", self.heading, **self.content())

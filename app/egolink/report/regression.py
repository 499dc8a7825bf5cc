"""The tables and the report of a run that regresses. The report names patterns and targets, and no measured entity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from egolink.datalog.mining.miner import Mined
from egolink.datalog.mining.patterns import length
from egolink.datalog.mining.settings import Mining
from egolink.datalog.mining.writing import pattern_name
from egolink.evaluate.regression import FINGERPRINTS, PATTERNS, Assessment, Comparison
from egolink.files import write_csv
from egolink.predict.numeric.learners import BLEND, LEARNERS
from egolink.predict.numeric.model import PatternModel
from egolink.report.charts import BLUE, CHANCE_LINE, NARROW, Chart, drawing
from egolink.report.page import Heading, write_page

_ROWS_SHOWN = 12


class Ranked(NamedTuple):
    pattern: str
    importance: float
    targets: int
    """How many give it a weight."""
    cover: int
    length: int
    sentence: str


@dataclass(frozen=True)
class Results:
    assessment: Assessment
    mined: Mined
    sentences: Sequence[str]
    model: PatternModel
    targets: Sequence[str]

    @property
    def ranked(self) -> list[Ranked]:
        """The most important pattern first."""
        importance, uses = self.model.importance, np.count_nonzero(self.model.weights, axis=0)
        return [
            Ranked(
                pattern_name(at + 1),
                float(importance[at]),
                int(uses[at]),
                self.mined.covers[at],
                length(self.mined.patterns[at]),
                self.sentences[at],
            )
            for at in np.argsort(-importance, kind="stable").tolist()
        ]


def write_tables(folder: Path, results: Results) -> None:
    r2, weights = results.assessment.r2, results.model.weights
    write_csv(folder / "patterns.csv", Ranked._fields, results.ranked)
    write_csv(folder / "comparisons.csv", Comparison._fields, results.assessment.comparisons)
    write_csv(
        folder / "r2.csv",
        ["target", *map("_".join, r2)],
        zip(results.targets, *(own.round(6).tolist() for own in r2.values()), strict=True),
    )
    write_csv(
        folder / "weights.csv",
        ("target", "pattern", "weight", "sentence"),
        (
            (target, pattern_name(at + 1), float(f"{own[at]:.5g}"), results.sentences[at])
            for target, own in zip(results.targets, weights, strict=True)
            for at in np.argsort(-np.abs(own), kind="stable")[: np.count_nonzero(own)]
        ),
    )


def write_report(
    folder: Path,
    heading: Heading,
    results: Results,
    metrics: Mapping[str, Any],
    mining: Mining,
    warnings: Sequence[str],
) -> None:
    assessment = results.assessment
    blends = {features: assessment.r2[features, BLEND] for features in assessment.resampled}
    best = np.argsort(-blends[PATTERNS], kind="stable")[:_ROWS_SHOWN]
    write_page(
        folder,
        "regression.html",
        heading,
        metrics=metrics,
        mining=mining,
        feature_sets=list(blends),
        learners=[learner for learner in LEARNERS if learner != BLEND],
        comparisons=[test for test in assessment.comparisons if test.learner == BLEND],
        chart=_target_by_target(assessment) if FINGERPRINTS in blends else None,
        patterns=[row for row in results.ranked[:_ROWS_SHOWN] if row.targets],
        targets=[(results.targets[at], [own[at] for own in blends.values()]) for at in best],
        warnings=warnings,
    )


def _target_by_target(assessment: Assessment) -> Chart:
    across, up = assessment.r2[FINGERPRINTS, BLEND], assessment.r2[PATTERNS, BLEND]
    low, high = min(across.min(), up.min(), 0), max(across.max(), up.max(), 0.01)
    limits = low - (high - low) / 20, high + (high - low) / 20
    with drawing(NARROW, 3.2) as (figure, (axes,)):
        axes.axline((0, 0), slope=1, **CHANCE_LINE)
        axes.plot(across, up, "o", color=BLUE, alpha=0.6, markeredgewidth=0)
        axes.set(xlabel="R² with fingerprints", ylabel="R² with patterns", xlim=limits, ylim=limits)
        axes.grid()
    return Chart("targets", "Target by target", "Each dot is a target. Above the line, patterns did better.", figure)

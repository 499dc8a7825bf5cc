"""The report of a run that classifies pairs. It names no entity."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from egolink.evaluate.pairs.validation import SCHEMES, Validation
from egolink.predict.pairs.settings import PairPredictorSettings, PairTarget
from egolink.report.page import Heading, write_page


class StudyCell(NamedTuple):
    embedding: str
    classifier: str
    validation: Validation


def write_report(
    folder: Path,
    heading: Heading,
    target: PairTarget,
    predictor: PairPredictorSettings,
    metrics: Mapping[str, Any],
    removed: Mapping[str, int],
    study: Sequence[StudyCell],
) -> None:
    """`removed` counts, by relation, the edges that were kept out of training."""
    titles = ("Pairs held out", f"One {target.entity} unseen", "Both unseen")
    write_page(
        folder,
        "pairs.html",
        heading,
        entity=target.entity,
        predictor=predictor,
        schemes=dict(zip(SCHEMES, titles, strict=True)),
        metrics=metrics,
        removed=removed,
        study=study,
    )

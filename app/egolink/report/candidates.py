"""The report of a run that ranks candidates. Unlike the aggregate reports, it names entities."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from egolink.evaluate.candidates.assessment import BASELINES, Assessment
from egolink.graph.wording import Wording
from egolink.predict.candidates.telling import Told
from egolink.report.page import Heading, write_page
from egolink.report.subgraph import draw_subgraph


def write_report(
    folder: Path,
    heading: Heading,
    assessment: Assessment,
    shortlists: Mapping[str, Sequence[tuple[str, float]]],
    explanations: Sequence[Told],
    wording: Wording,
) -> None:
    """`shortlists` gives some queries' names, each with its best candidates and their scores."""
    kinds = sorted({entity.kind for told in explanations for entity in told.entities})
    target = assessment.model.graph.target
    write_page(
        folder,
        "candidates.html",
        heading,
        metrics=assessment.metrics,
        means=assessment.means,
        better=all(float(assessment.metrics[f"mrr_gain_low_{suffix}"]) > 0 for suffix in BASELINES.values()),
        network=assessment.model.network.settings,
        candidate=wording.name(target.start),
        query=wording.name(target.end),
        shortlists=shortlists,
        explanations=[(told, draw_subgraph(told, f"subgraph-{at}", kinds)) for at, told in enumerate(explanations, 1)],
    )

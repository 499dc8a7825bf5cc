"""The report of a run that ranks links. It names relations, and no entity."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.ticker import MaxNLocator

from egolink.embed.large.training import Trained
from egolink.embed.settings import RDF2VEC
from egolink.evaluate.ranking import Assessment
from egolink.graph.wording import Wording
from egolink.report.charts import BLUE, NARROW, ORANGE, Chart, drawing
from egolink.report.page import Heading, write_page

_RELATIONS_SHOWN = 20


def write_report(
    folder: Path,
    heading: Heading,
    assessment: Assessment,
    drawn: Sequence[str],
    study: Sequence[Mapping[str, float | str]],
    wording: Wording,
) -> None:
    """`drawn` names the held-out sets that the data did not mark, and `study` has a row for each fit of a study."""
    write_page(
        folder,
        "ranking.html",
        heading,
        metrics=assessment.metrics,
        training=assessment.trained.training,
        curve=None if assessment.trained.training.model == RDF2VEC else _learning_curve(assessment.trained),
        relations=[(wording.name(result.relation), result) for result in assessment.relations[:_RELATIONS_SHOWN]],
        drawn=drawn,
        study=study,
    )


def _learning_curve(trained: Trained) -> Chart:
    with drawing(NARROW, 2.6) as (figure, (axes,)):
        axes.plot(range(1, len(trained.history) + 1), trained.history, color=BLUE)
        axes.plot(trained.best_epoch, trained.valid_mrr, "o", color=ORANGE)
        axes.set(xlabel="Epoch", ylabel="Validation MRR", ylim=(0, 1.1 * trained.valid_mrr))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y")
    caption = "The dot is the epoch that was kept. Test links count as wrong answers here, which lowers the curve."
    return Chart("learning", "How training went", caption, figure)

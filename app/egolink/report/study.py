"""The report of a study: the run's own, with the study's tables and figures after its verdict."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from egolink import progress
from egolink.evaluate.study import BASIC, DEDUCED, RANDOM, Cell, Study
from egolink.report import cohort_charts, study_charts
from egolink.report.charts import BLUE, GREEN, ORANGE, PINK, Chart, save_for_print
from egolink.report.page import write_page
from egolink.report.run import RunReport
from egolink.report.validation_charts import drawn_classes

FIGURES_FOLDER = "figures"
# The same as in the run's ROC figure.
_GRAPH_COLOURS = {DEDUCED: BLUE, BASIC: ORANGE, RANDOM: GREEN}


@dataclass(frozen=True)
class StudyReport:
    run: RunReport
    study: Study
    epochs: int

    @cached_property
    def featured(self) -> list[Cell]:
        """One model and sampler on each graph: the project's own if they were studied. Never chosen by its result."""
        own = self.run.training
        chosen = max(self.study.cells, key=lambda cell: (cell.model == own.model, cell.sampler == own.sampler))
        return [cell for cell in self.study.cells if (cell.model, cell.sampler) == (chosen.model, chosen.sampler)]

    @property
    def above_chance(self) -> int:
        return sum(cell.estimates["auc"].low > self.study.chance["auc"] for cell in self.study.cells)

    @cached_property
    def _colours(self) -> dict[str, str]:
        return {graph: _GRAPH_COLOURS.get(graph, PINK) for graph in self.study.statistics}

    @cached_property
    def _classes(self) -> dict[str, int]:
        return drawn_classes(self.run.assessment.class_counts)

    @cached_property
    def cohort_charts(self) -> list[Chart]:
        run, study, classes, entity = self.run, self.study, self._classes, self.run.target.entity
        listed = run.predictor
        kinds = [relation for relation in (*listed.documented, *listed.deduced) if relation != listed.members]
        charts = [
            cohort_charts.outcomes(run.assessment.class_counts, classes, run.counts, entity),
            cohort_charts.members(study, classes, entity, listed.member if listed.members else "neighbour"),
        ]
        if any(tallies.any() for tallies in study.facts.values()):
            charts.append(cohort_charts.facts(study, classes, self._colours, entity, kinds))
        if study.gains:
            charts.append(cohort_charts.gains(study, classes, self._colours, run.counts, entity))
        return charts

    @cached_property
    def model_charts(self) -> list[Chart]:
        close_ups = (study_charts.score_curves, study_charts.similarity)
        return [
            *(
                draw(self.study, self.featured, self._classes, self._colours, self.run.target.entity)
                for draw in close_ups
            ),
            *(study_charts.metric_chart(self.study, metric, self._colours) for metric in study_charts.METRIC_TITLES),
        ]

    def write(self, folder: Path) -> None:
        """The page, and each of its figures for print in FIGURES_FOLDER, which must exist."""
        content = self.run.content() | {"report": self, "study": self.study, "titles": study_charts.METRIC_TITLES}
        write_page(folder, "study.html", self.run.heading, **content)
        charts = [*self.run.charts, *self.cohort_charts, *self.model_charts]
        with progress.task("Drawing figures", len(charts)) as advance:
            for chart in charts:
                save_for_print(chart, folder / FIGURES_FOLDER, synthetic=self.run.heading.synthetic)
                advance(1)

"""A study's figures of its models."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from egolink.evaluate.study import Cell, Study
from egolink.report.charts import CHANCE_LINE, DASHES, GREY, MARKERS, WIDE, Chart, drawing, legend_above, wrapped
from egolink.report.disclosure import Counts
from egolink.report.page import plural

METRIC_TITLES = {"f1": "F1", "precision": "Precision", "recall": "Recall", "auc": "AUC", "aupr": "AUPR"}
_RANKS = np.linspace(0.025, 0.975, 39)
_SPREAD = (0.1, 0.25, 0.5, 0.75, 0.9)


def metric_chart(study: Study, metric: str, colours: Mapping[str, str]) -> Chart:
    models = list(dict.fromkeys(cell.model for cell in study.cells))
    samplers = list(dict.fromkeys(cell.sampler for cell in study.cells))
    title, offsets = METRIC_TITLES[metric], _offsets(len(colours))
    height = 1.1 + len(models) * (0.08 + 0.075 * len(colours))
    with drawing(WIDE, height, len(samplers), shared=True) as (figure, panels):
        for axes, sampler in zip(panels, samplers, strict=True):
            for (graph, colour), marker, offset in zip(colours.items(), MARKERS, offsets, strict=False):
                cells = [cell for cell in study.cells if (cell.graph, cell.sampler) == (graph, sampler)]
                means, lows, highs = np.transpose([cell.estimates[metric] for cell in cells])
                rows = np.arange(len(models)) + offset
                axes.hlines(rows, lows, highs, color=colour, linewidth=1.1)
                axes.plot(means, rows, marker, color=colour, markersize=3.8, label=graph)
            for row in range(1, len(models), 2):
                axes.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.07, linewidth=0)
            axes.axvline(study.chance[metric], label="chance", **CHANCE_LINE)
            axes.set(title=f"{sampler.capitalize()} sampler", xlabel=title, ylim=(len(models) - 0.5, -0.5))
            axes.set_yticks(range(len(models)), models)
            axes.tick_params(axis="y", length=0)
        legend_above(figure, panels[0])
    caption = f"Means over the folds, with 95% intervals. Chance is {study.chance[metric]:.3f}."
    return Chart(f"{metric}_by_model", f"{title} by model, graph and sampler", caption, figure)


def score_curves(
    study: Study, cells: Sequence[Cell], classes: Mapping[str, int], colours: Mapping[str, str], entity: str
) -> Chart:
    counts = Counts.of(np.bincount(study.labels))
    with drawing(WIDE, 2.8, len(classes)) as (figure, panels):
        for axes, (name, at) in zip(panels, classes.items(), strict=True):
            for cell, dashes in zip(cells, DASHES, strict=False):
                by_fold = [np.quantile(cell.scores[study.folds == fold, at], 1 - _RANKS) for fold in set(study.folds)]
                axes.plot(_RANKS, np.mean(by_fold, axis=0), color=colours[cell.graph], ls=dashes, label=cell.graph)
            if cut := counts.share(int(np.sum(study.labels == at)), len(study.labels)):
                axes.axvline(cut, label="cut-off", **CHANCE_LINE)
            axes.set(title=wrapped(name), xlim=(0, 1))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.grid(axis="y")
        figure.supxlabel(f"Held-out {plural(entity)}, from the highest score down", fontsize="medium")
        panels[0].set_ylabel("Score for this outcome")
        legend_above(figure, panels[0])
    caption = (
        f"{_which(cells)}, averaged over the folds. The {plural(entity)} left of the cut-off, which is the outcome’s "
        "share of the data, are predicted to have it."
    )
    return Chart("scores", "Scores and their cut-offs", caption, figure)


def similarity(
    study: Study, cells: Sequence[Cell], classes: Mapping[str, int], colours: Mapping[str, str], entity: str
) -> Chart:
    with drawing(WIDE, 2.8, len(classes), shared=True) as (figure, panels):
        for axes, (name, at) in zip(panels, classes.items(), strict=True):
            for cell, offset in zip(cells, _offsets(len(cells)), strict=True):
                low, first, median, third, high = np.quantile(cell.similarities[study.labels == at], _SPREAD, axis=0)
                places, colour = np.arange(2) + offset, colours[cell.graph]
                axes.vlines(places, low, high, color=colour, linewidth=1)
                axes.bar(places, third - first, 0.5 / len(cells), first, color=colour, label=cell.graph)
                axes.plot(places, median, "o", color="white", markeredgecolor=colour, markeredgewidth=0.8)
            axes.use_sticky_edges = False
            axes.set(title=wrapped(name), xlim=(-0.55, 1.55))
            axes.set_xticks([0, 1], ["same\noutcome", "other\noutcomes"])
            axes.grid(axis="y")
        panels[0].set_ylabel("Mean cosine similarity")
        legend_above(figure, panels[0])
    caption = (
        f"{_which(cells)}. Each held-out {entity} is compared with the training {plural(entity)}. Dots are medians, "
        "boxes hold the middle half, and lines the middle 80%. An embedding that captures the outcome stands higher "
        "on the left of a panel than on its right."
    )
    return Chart("similarity", f"Similarity to {plural(entity)} of the same outcome", caption, figure)


def _offsets(count: int) -> list[float]:
    """Places side by side within one row."""
    return [0.75 * ((at + 0.5) / count - 0.5) for at in range(count)]


def _which(cells: Sequence[Cell]) -> str:
    return f"{cells[0].model} with the {cells[0].sampler} sampler"

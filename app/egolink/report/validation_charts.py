"""Figures of a cross-validation. Curves pass through pools of entities, never through single ones."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter
from numpy.typing import NDArray

from egolink.evaluate.assessment import Validation
from egolink.evaluate.metrics import weighted_aucs
from egolink.evaluate.significance import ALPHA
from egolink.predict.predictions import Floats
from egolink.report.charts import (
    CHANCE_LINE,
    CLASS_COLOURS,
    COLOURS,
    GREY,
    MARKERS,
    NARROW,
    PALE,
    Chart,
    drawing,
    legend_above,
    wrapped,
)
from egolink.report.disclosure import MIN_COUNT, Table, pooled_starts
from egolink.report.page import plural, readable

_ROC_BINS = 40
_CALIBRATION_BINS = 8
# A model with few mistakes needs wide pools to hide them, and these would draw it near the diagonal.
_MOST_AREA_LOST = 0.05


class _Pools(NamedTuple):
    """Entities of similar score, lowest first."""

    scores: Floats
    counts: Table
    """A row for each pool: its negatives and its positives."""
    area_lost: float
    """How far pooling moves the area under the ROC curve."""


def drawn_classes(class_counts: dict[str, int]) -> dict[str, int]:
    """The names and score columns of the largest classes that are not small, as many as there are colours."""
    names, counts = list(class_counts), list(class_counts.values())
    largest = sorted(np.argsort(counts, kind="stable")[-len(COLOURS) :].tolist())
    return {readable(names[at]): at for at in largest if counts[at] >= MIN_COUNT}


def validation_charts(validation: Validation, class_counts: dict[str, int], entity: str) -> list[Chart]:
    classes = drawn_classes(class_counts)
    if len(class_counts) == 2:
        # The other's curves would be mirror images.
        classes = {name: at for name, at in classes.items() if at == 1}
    charts = [_aucs(validation), _roc(validation, classes, entity), _calibration(validation, classes, entity)]
    return [chart for chart in charts if chart]


def _aucs(validation: Validation) -> Chart:
    results = [validation.predictor, *validation.controls, *validation.baselines]
    colours = [*COLOURS[: 1 + len(validation.controls)], *[GREY] * len(validation.baselines)]
    low, high = np.quantile(validation.chance_aucs, [ALPHA, 1 - ALPHA])
    with drawing(NARROW, 0.8 + 0.38 * len(results)) as (figure, (axes,)):
        axes.axvspan(low, high, color=PALE, linewidth=0, zorder=0)
        axes.axvline(0.5, **CHANCE_LINE)
        axes.text(0.5, 1.01, "chance", transform=axes.get_xaxis_transform(), ha="center", va="bottom", color=GREY)
        for row, (result, colour) in enumerate(zip(results, colours, strict=True)):
            axes.plot([result.low, result.high], [row, row], color=colour, linewidth=2)
            axes.plot(result.auc, row, "o", color=colour, markersize=6)
        axes.set_yticks(range(len(results)), [wrapped(result.title) for result in results])
        axes.get_yticklabels()[0].set_fontweight("bold")
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y")
        # Always up to a perfect score, so that a small lead looks small.
        axes.set(xlim=(min(0.4, axes.get_xlim()[0]), 1), ylim=(len(results) - 0.5, -0.6), xlabel="AUC")
        axes.xaxis.set_major_locator(MultipleLocator(0.25))
        axes.xaxis.set_minor_locator(MultipleLocator(0.05))
        axes.spines.left.set_visible(False)
    caption = (
        "Further right is better. Lines are 95% intervals. "
        "Shuffled outcomes mostly land in the shaded band, and pass its right edge 1 time in 20."
    )
    return Chart("auc", "The model beside chance and simpler rivals", caption, figure)


def _roc(validation: Validation, classes: dict[str, int], entity: str) -> Chart | None:
    labels, own = validation.labels, validation.predictor
    if binary := own.scores.shape[1] == 2:
        results = [own, *validation.controls]
        curves = {each.title: _pools(labels == 1, each.scores[:, 1] - each.scores[:, 0], _ROC_BINS) for each in results}
    else:
        curves = {name: _pools(labels == at, own.scores[:, at], _ROC_BINS) for name, at in classes.items()}
    drawn = {name: pools for name, pools in curves.items() if pools and pools.area_lost <= _MOST_AREA_LOST}
    if not drawn or (binary and own.title not in drawn):
        return None
    colours = dict(zip(curves, COLOURS if binary else CLASS_COLOURS, strict=False))
    with drawing(NARROW, 3.7) as (figure, (axes,)):
        for at, (name, pools) in enumerate(drawn.items()):
            reached = np.vstack([[0, 0], pools.counts[::-1].cumsum(axis=0)]) / pools.counts.sum(axis=0)
            axes.plot(
                *reached.T, color=colours[name], marker=MARKERS[at], markersize=2.5, label=wrapped(name), zorder=9 - at
            )
        sought = f"“{wrapped(next(iter(classes)))}”" if binary else "A class’s own"
        _unit_square(
            figure, axes, "Chance", f"Other {plural(entity)} flagged by mistake", f"{sought} {plural(entity)} found"
        )
    caption = "Each point is a threshold for flagging. The nearer a curve comes to the top left corner, the better."
    return Chart("roc", "Cases found against false alarms (ROC)", caption, figure)


def _calibration(validation: Validation, classes: dict[str, int], entity: str) -> Chart | None:
    labels, probabilities = validation.labels, validation.probabilities
    bins = _CALIBRATION_BINS if len(classes) == 1 else _CALIBRATION_BINS // 2
    curves = {name: _pools(labels == at, probabilities[:, at], bins) for name, at in classes.items()}
    if not (drawn := {name: pools for name, pools in curves.items() if pools}):
        return None
    colours = dict(zip(curves, COLOURS if len(curves) == 1 else CLASS_COLOURS, strict=False))
    with drawing(NARROW, 3.7) as (figure, (axes,)):
        for at, (name, pools) in enumerate(drawn.items()):
            sizes, found = pools.counts.sum(axis=1), pools.counts[:, 1]
            axes.vlines(pools.scores, *_wilson_interval(found, sizes), color=colours[name], linewidth=1, alpha=0.6)
            axes.plot(
                pools.scores, found / sizes, color=colours[name], marker=MARKERS[at], linewidth=1, label=wrapped(name)
            )
        _unit_square(figure, axes, "Perfect", "Probability that the model gave", "How often it came true")
    caption = (
        f"Each point pools {plural(entity)} with similar predictions; its bar is a 95% interval. "
        "Near the diagonal, a probability can be taken at face value."
    )
    return Chart("calibration", "Predicted against observed (calibration)", caption, figure)


def _pools(positive: NDArray[np.bool_], scores: Floats, bins: int) -> _Pools | None:
    """None if the entities are too few for two pools."""
    found = np.searchsorted(np.quantile(scores, np.arange(1, bins) / bins), scores)
    counts = np.bincount(2 * found + positive, minlength=2 * bins).reshape(bins, 2)
    if len(starts := pooled_starts(counts)) < 2:
        return None
    pooled = np.add.reduceat(counts, starts)
    means = np.add.reduceat(np.bincount(found, scores, bins), starts) / pooled.sum(axis=1)
    return _Pools(means, pooled, abs(_area(counts) - _area(pooled)))


def _area(counts: Table) -> float:
    """The AUC when the entities of a row are tied."""
    rows, labels = np.divmod(np.arange(counts.size, dtype=np.int32), 2)
    scores = np.column_stack([np.zeros(len(rows)), rows])
    return float(weighted_aucs(labels, scores, counts.reshape(1, -1).astype(np.int32))[0])


def _wilson_interval(found: Table, sizes: Table) -> tuple[Floats, Floats]:
    # scipy.stats has it too, but takes half a second to import.
    z = 1.96
    middle, half = found + z**2 / 2, z * np.sqrt(found * (sizes - found) / sizes + z**2 / 4)
    return (middle - half) / (sizes + z**2), (middle + half) / (sizes + z**2)


def _unit_square(figure: Figure, axes: Axes, diagonal: str, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], label=diagonal, **CHANCE_LINE)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.01), xlabel=across, ylabel=up)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    legend_above(figure, axes)

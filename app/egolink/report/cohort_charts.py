"""A study's figures of its data. They draw pooled and rounded counts."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from egolink.evaluate.study import Study
from egolink.evaluate.study_graphs import Tallies
from egolink.report.charts import CLASS_COLOURS, DASHES, NARROW, WIDE, Chart, drawing, legend_above, wrapped
from egolink.report.disclosure import MIN_COUNT, Counts, is_small, pooled_starts, rounded
from egolink.report.page import plural, readable

_MAX_BINS = 30
_TAIL = 0.04
_POOLING = "Rare values are pooled with their neighbours, and the bar at each end includes all values beyond it."


def outcomes(class_counts: Mapping[str, int], classes: Mapping[str, int], counts: Counts, entity: str) -> Chart:
    sizes = list(class_counts.values())
    lengths = [0 if is_small(size) else size if counts.exact else rounded(size) for size in sizes]
    colour_of = dict(zip(classes.values(), CLASS_COLOURS, strict=False))
    with drawing(NARROW, max(2.4, 0.3 * len(sizes))) as (figure, (axes,)):
        colours = [colour_of.get(at, "silver") for at in range(len(sizes))]
        bars = axes.barh(range(len(sizes)), lengths, height=0.55, color=colours)
        axes.bar_label(bars, [counts(size) for size in sizes], padding=3)
        axes.set_yticks(range(len(sizes)), [wrapped(readable(name)) for name in class_counts])
        axes.set(xlabel=plural(entity).capitalize(), xlim=(0, 1.4 * max(lengths)), ylim=(len(sizes) - 0.4, -0.6))
    return Chart("outcomes", "Known outcomes", f"The study uses these {plural(entity)}.", figure)


def members(study: Study, classes: Mapping[str, int], entity: str, member: str) -> Chart:
    title = f"{plural(member).capitalize()} per {entity}"
    edges = _edges(study.members)
    with drawing(NARROW, 2.1 + 0.15 * len(classes)) as (figure, (axes,)):
        for place, (name, at) in enumerate(classes.items()):
            _density(axes, study.members[study.labels == at], edges, wrapped(name), CLASS_COLOURS[place], place)
        axes.set(xlabel=title, ylabel=f"Share of {plural(entity)}")
        legend_above(figure, axes)
    return Chart("members", title, _POOLING, figure)


def facts(study: Study, classes: Mapping[str, int], colours: Mapping[str, str], entity: str, kinds: list[str]) -> Chart:
    """`kinds` are the relations that were counted."""
    edges = _edges(*study.facts.values())
    with drawing(WIDE, 2.7, len(classes), shared=True) as (figure, panels):
        for axes, (name, at) in zip(panels, classes.items(), strict=True):
            for place, (graph, tallies) in enumerate(study.facts.items()):
                _density(axes, tallies[study.labels == at], edges, graph, colours[graph], place)
            axes.set(title=wrapped(name), xlabel=f"Facts per {entity}")
        panels[0].set_ylabel(f"Share of {plural(entity)}")
        legend_above(figure, panels[0])
    caption = f"Counts the facts of “{'” and “'.join(kinds)}”. {_POOLING}" if kinds else _POOLING
    return Chart("facts", f"Facts per {entity}, by outcome and graph", caption, figure)


def gains(study: Study, classes: Mapping[str, int], colours: Mapping[str, str], counts: Counts, entity: str) -> Chart:
    step = 0.7 / len(study.gains)
    # Exact shares would give a small count away: as the rest of the total, or as the gap between two rule files.
    _, alike = np.unique(np.column_stack([study.labels, *study.gains.values()]), axis=0, return_counts=True)
    own = Counts(counts.exact and Counts.of(alike.tolist()).exact)
    with drawing(WIDE, 1 + 0.3 * len(classes) * len(study.gains)) as (figure, (axes,)):
        for place, (graph, gained) in enumerate(study.gains.items()):
            table = [np.bincount(gained[study.labels == at], minlength=2).tolist() for at in classes.values()]
            shares = [own.share(some, some + none) for none, some in table]
            rows = np.arange(len(classes)) + step * (place + 0.5) - 0.35
            bars = axes.barh(rows, [share or 0 for share in shares], 0.85 * step, color=colours[graph], label=graph)
            form = "{:.1%}" if own.exact else "about {:.0%}"
            axes.bar_label(bars, ["hidden" if share is None else form.format(share) for share in shares], padding=3)
        axes.set_yticks(range(len(classes)), map(wrapped, classes))
        axes.set(xlabel=f"Share of {plural(entity)}", xlim=(0, 1.12), ylim=(len(classes) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        legend_above(figure, axes)
    title = f"{plural(entity).capitalize()} that gain deductions"
    caption = f"With at least one deduced fact. A share is hidden if fewer than {MIN_COUNT} are in it, or outside it."
    return Chart("gains", title, caption, figure)


def _edges(*series: Tallies) -> Tallies:
    """Bins over the values that are neither a few people's extremes nor a long thin tail."""
    ordered = np.sort(series, axis=1)
    low, high = ordered[:, MIN_COUNT - 1].min(), ordered[:, -max(MIN_COUNT, int(_TAIL * ordered.shape[1]))].max()
    width = (high - low) // _MAX_BINS + 1
    return np.arange(low, high + width + 1, width)


def _density(axes: Axes, values: Tallies, edges: Tallies, label: str, colour: str, place: int) -> None:
    """The share of entities at each whole value."""
    found = np.histogram(values.clip(edges[0], edges[-1] - 1), edges)[0]
    starts = pooled_starts(found[:, None])
    pooled = np.array([rounded(count) for count in np.add.reduceat(found, starts)])
    bounds = edges[[*starts, -1]] - 0.5
    heights = pooled / pooled.sum() / np.diff(bounds)
    axes.stairs(heights, bounds, color=colour, alpha=0.07, fill=True)
    axes.stairs(heights, bounds, color=colour, linewidth=1.4, linestyle=DASHES[place], label=label)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")

"""The style that all figures share, and their two forms: SVG inside a page, and files for print."""

import io
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers and dashes serve grey print.
BLUE, ORANGE, GREEN, PINK, SKY, RED = COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
CLASS_COLOURS = ("#332288", "#cc6677", "#44aa99", "#999933", "#aa4499", "#88ccee")
"""Tol's, for classes where COLOURS stands for graphs."""
INK, GREY, PALE = "#1c2733", "#66727f", "#e4e8ec"
MARKERS = ("o", "s", "^", "D", "v", "P")
DASHES: tuple[Any, ...] = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)), (0, (2, 2)), (0, (6, 1, 1, 1, 1, 1)))
CHANCE_LINE: dict[str, Any] = {"color": GREY, "linestyle": (0, (4, 3)), "linewidth": 0.9, "zorder": 1}

# A journal's one and two columns, in inches. NARROW stays legible on a phone; WIDE scrolls there.
NARROW, WIDE = 3.5, 7.2
_PRINT_DPI = 300

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "font.family": "DejaVu Sans",
    "font.size": 8.5,
    "grid.color": PALE,
    "grid.linewidth": 0.7,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "egolink",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


@dataclass(frozen=True)
class Chart:
    name: str
    """The stem of its print files."""
    title: str
    caption: str
    """How to read it."""
    figure: Figure

    @property
    def is_wide(self) -> bool:
        return self.figure.get_figwidth() > NARROW


@contextmanager
def drawing(
    width: float, height: float, panels: int = 1, *, shared: bool = False
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure with a row of panels. The style applies inside the block; `shared` gives them all the same scales."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, list(figure.subplots(1, panels, squeeze=False, sharex=shared, sharey=shared)[0])
        # Layout is most of the cost, and would be done again for each format.
        ConstrainedLayoutEngine(w_pad=0.06).execute(figure)
        figure.set_layout_engine(None)


def legend_above(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=2 if figure.get_figwidth() <= NARROW else 5)


def wrapped(label: str) -> str:
    """A label that leaves room for the plot, however long the name in the data is."""
    return textwrap.fill(label, 19, max_lines=2, placeholder="…")


def inline_svg(chart: Chart) -> Markup:
    buffer = io.StringIO()
    with matplotlib.rc_context(_STYLE):
        chart.figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = buffer.getvalue()
    # HTML needs no prolog or namespaces, and the ids of groups would repeat from one figure to the next.
    svg = re.sub(r' xmlns(:\w+)?="[^"]*"(?=[^<>]*>)|(?<=<g) id="[^"]*"', "", svg[svg.index("<svg") :])
    return Markup(svg)


def save_for_print(chart: Chart, folder: Path, *, synthetic: bool) -> None:
    """A figure leaves the report's banner behind, so it says itself if its data is synthetic."""
    with matplotlib.rc_context(_STYLE):
        if synthetic:
            chart.figure.text(0.005, 0.005, "Synthetic data", color=GREY, fontsize=6, va="bottom")
        chart.figure.savefig(folder / f"{chart.name}.pdf", metadata={"CreationDate": None})
        chart.figure.savefig(folder / f"{chart.name}.png", dpi=_PRINT_DPI)

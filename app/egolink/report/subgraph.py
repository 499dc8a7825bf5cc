"""Drawing an explanation, from the candidate on the left to the query on the right."""

import textwrap
from collections import defaultdict

import numpy as np
from matplotlib.patches import FancyArrowPatch, Patch
from scipy.sparse.csgraph import shortest_path

from egolink.predict.candidates.telling import Entity, Told
from egolink.report.charts import COLOURS, GREY, INK, WIDE, Chart, drawing

_INCHES_PER_ROW = 0.6


def _layout(told: Told) -> tuple[dict[Entity, tuple[float, float]], int]:
    """Each entity's place, in the column that says how much nearer one end it is; and the longest column's length."""
    entities = told.entities
    joined = np.zeros((len(entities),) * 2)
    for edge in told.edges:
        joined[entities.index(edge.head), entities.index(edge.tail)] = 1
    distances = np.minimum(shortest_path(joined, directed=False, indices=[0, 1]), len(entities))
    columns: dict[float, list[int]] = defaultdict(list)
    for at in range(2, len(entities)):
        columns[float(np.sign(distances[0, at] - distances[1, at]))].append(at)
    places = np.zeros((len(entities), 2))
    places[:2, 0] = -1, 1
    for number, side in enumerate(sorted(columns), 1):
        # Beside the neighbours already placed, so that fewer edges cross.
        heights = (joined + joined.T) @ places[:, 1]
        members = sorted(columns[side], key=heights.__getitem__)
        places[members, 0] = 2 * number / (len(columns) + 1) - 1
        places[members, 1] = np.linspace(-1, 1, 2 * len(members) + 1)[1::2]
    rows = max(map(len, columns.values()), default=1)
    return {entity: (x, y) for entity, (x, y) in zip(entities, places.tolist(), strict=True)}, rows


def draw_subgraph(told: Told, name: str, kinds: list[str]) -> Chart:
    """`kinds` orders the colours, so that they mean the same in every figure of a page."""
    places, rows = _layout(told)
    colours = {kind: (COLOURS[at % len(COLOURS)], 0.3) for at, kind in enumerate(kinds)}
    with drawing(WIDE, 0.8 + _INCHES_PER_ROW * max(rows, 3)) as (figure, (axes,)):
        for edge in told.edges:
            start, end = places[edge.head], places[edge.tail]
            bend = 0.3 if start[0] == end[0] else 0.15 * (start[1] == end[1] and abs(start[0] - end[0]) > 0.7)
            colour, width = (INK, 1.5) if edge in told.path_edges else (GREY, 0.6)
            axes.add_patch(
                FancyArrowPatch(start, end, arrowstyle="-", connectionstyle=f"arc3,rad={bend}", ec=colour, lw=width)
            )
        for entity, place in places.items():
            label = textwrap.fill(entity.name, 18, max_lines=3, placeholder="…")
            weight = "bold" if entity in (told.link.head, told.link.tail, *told.salient_entities) else "normal"
            # The tint is translucent, so a white box beneath it hides the edges.
            for fill in ("white", colours[entity.kind]):
                box = {"boxstyle": "round,pad=0.35", "fc": fill, "ec": colours[entity.kind][0]}
                text = axes.text(*place, label, ha="center", va="center", size=7.5, weight=weight, bbox=box)
                text.set_alpha(float(fill != "white"))
        axes.set(xlim=(-1.25, 1.25), ylim=(-1.05, 1.05))
        axes.set_axis_off()
        shown = [Patch(fc=colours[kind], label=kind) for kind in kinds if any(each.kind == kind for each in places)]
        figure.legend(handles=shown, loc="outside upper right", ncols=5)
    caption = "Dark edges lie on the paths that add most to the score. Bold names are the pair and the most salient."
    return Chart(name, told.headline, caption, figure)

"""A chart as a matplotlib figure, for files and notebooks."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from evoray.reports.charts.description import (
    BAR_THICKNESS,
    Axis,
    Bars,
    Chart,
    Dots,
    Line,
    Mark,
    Panel,
)
from evoray.reports.colours import MUTED
from evoray.reports.figures import NotebookFigure, legend, literal, log_scale
from evoray.reports.style import WIDE, styled

SYMBOLS: dict[str, dict[str, Any]] = {
    "dot": {"marker": "o", "markeredgewidth": 0},
    "star": {"marker": "*", "markeredgecolor": "white", "markeredgewidth": 0.6},
    "tick": {"marker": "|"},
}
DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
POINTS_PER_PIXEL, LETTER = 0.72, 0.072
"""A letter's width is in inches."""
MOST_SHAPES = 300
"""More dots or bars than this are smaller and quicker as pixels."""
NAME_LIMIT, RIGHT = 24, 0.35


@styled
def to_figure(chart: Chart) -> Figure:
    """Margins come from the lengths of the labels: measuring them takes longer than drawing."""
    panels, columns, rows = (
        chart.panels,
        chart.columns,
        math.ceil(len(chart.panels) / chart.columns),
    )
    shared = columns > 1 and all(panel.y == panels[0].y for panel in panels)
    left = max(_left_margin(panel.y) for panel in panels)
    between = 0.25 if shared else left + 0.1
    width = (WIDE - left - RIGHT - between * (columns - 1)) / columns
    below = 0.5 + max(_slant_depth(panel.x, width) for panel in panels)
    names = dict.fromkeys(mark.name for panel in panels for mark in panel.marks if mark.name)
    per_line = _entries_per_line(list(names), WIDE - 0.4)
    above = 0.15 + 0.2 * math.ceil(len(names) / per_line)
    above += 0.15 * any(panel.x.note or panel.y.note for panel in panels)
    gap, inner = below + (above if columns == 1 else 0.25), chart.height - 0.7
    height = above + rows * inner + (rows - 1) * gap + below
    figure = NotebookFigure((WIDE, height))
    margins = {"left": left / WIDE, "right": 1 - RIGHT / WIDE, "wspace": between / width}
    margins |= {"top": 1 - above / height, "bottom": below / height, "hspace": gap / inner}
    figure.subplots_adjust(**margins)
    grid, handles = figure.add_gridspec(rows, columns), dict[str, Artist]()
    for at, panel in enumerate(panels):
        axes = figure.add_subplot(grid[at])
        handles |= _draw_panel(axes, panel, width, labelled=not (shared and at % columns))
        if handles and (columns == 1 or at == len(panels) - 1):
            # In one column each panel has its own legend; a grid has one for all.
            owner = axes if columns == 1 else figure.axes[columns - 1]
            corner = 1, 1 + (above - 0.05) / inner
            place: Any = {"loc": "upper right", "bbox_to_anchor": corner, "borderaxespad": 0}
            place |= {"columnspacing": 1.2, "handletextpad": 0.4, "handlelength": 1.6}
            legend(owner, handles.values(), handles, ncols=per_line, **place)
            handles = {}
    return figure


def _number_length(axis: Axis) -> int:
    """About how many letters a tick's label has."""
    if axis.kind == "whole" and not axis.log:
        return max(len(f"{end:,.0f}") for end in (axis.low, axis.high))
    return 0 if axis.kind == "hidden" else 5


def _left_margin(axis: Axis) -> float:
    letters = min(max(map(len, axis.names)), NAME_LIMIT) if axis.names else _number_length(axis) + 2
    return 0.25 + 0.2 * bool(axis.label) + LETTER * letters


def _entries_per_line(names: list[str], inches: float) -> int:
    widths = [0.5 + LETTER * min(len(name), 30) for name in names]
    return max(len(names), 1) if sum(widths) <= inches else int(inches / max(widths))


def _named_ticks(axis: Axis, inches: float) -> dict[int, str]:
    ticks = axis.named_ticks(max(int(inches / 0.17), 1))
    return {at: literal(name, NAME_LIMIT) for at, name in ticks.items()}


def _slant_depth(axis: Axis, width: float) -> float:
    """How much more room the names below an axis need; 0 if they fit side by side."""
    lengths = [LETTER * len(name) for name in _named_ticks(axis, width).values()]
    widest = max(map(sum, pairwise(lengths)), default=0) / 2
    return 0.55 * max(lengths) if widest * len(lengths) > width else 0


def _draw_panel(axes: Axes, panel: Panel, width: float, labelled: bool) -> dict[str, Artist]:
    _set_axis(axes, "x", panel.x, width)
    _set_axis(axes, "y", panel.y, axes.bbox.height / axes.figure.dpi)
    if _slant_depth(panel.x, width):
        for label in axes.get_xticklabels():
            label.set(rotation=35, ha="right", rotation_mode="anchor")
    axes.spines[["left", "bottom"]].set_visible(not panel.brushable)
    axes.grid(axis="x" if panel.y.names else "y")
    if not labelled:
        axes.tick_params(labelleft=False, left=False)
        axes.set_ylabel("")
    elif note := panel.y.note or panel.x.note:
        size = min(8, 8 * width / (0.06 * len(note)))
        axes.text(0, 1.02, note, transform=axes.transAxes, color=MUTED, fontsize=size)
    drawn = [(mark.name, _draw_mark(axes, panel, mark)) for mark in panel.marks]
    return {name: artist for name, artist in drawn if name}


def _set_axis(axes: Axes, which: str, axis: Axis, inches: float) -> None:
    line = getattr(axes, f"{which}axis")
    label = literal(axis.label, int(inches / LETTER) + 8)
    axes.set(**{f"{which}lim": (axis.low, axis.high), f"{which}label": label})
    room = 0.35 if which == "y" else 0.15 + LETTER * _number_length(axis)
    count = int(np.clip(inches / room, 2 if which == "x" else 5, 8))
    if axis.names or axis.kind == "hidden":
        ticks = _named_ticks(axis, inches)
        line.set_ticks(list(ticks), list(ticks.values()))
        line.set_tick_params(length=0)
    elif axis.log:
        log_scale(axes, which, count, axis.kind == "whole")
    else:
        line.set_major_locator(
            MaxNLocator(count, integer=axis.kind == "whole", steps=[1, 2, 5, 10])
        )
        if axis.kind == "percent":
            line.set_major_formatter(PercentFormatter(1))
        elif axis.kind == "whole":
            line.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    line.set_tick_params(labelsize=8.5)


def _draw_mark(axes: Axes, panel: Panel, mark: Mark) -> Artist:
    x, y = panel.x.placed(mark.x), panel.y.placed(mark.y)
    look: dict[str, Any] = {"color": mark.colour, "alpha": mark.opacity, "zorder": 2}
    look["rasterized"] = len(x) > MOST_SHAPES and not isinstance(mark, Line)
    if isinstance(mark, Dots):
        look |= SYMBOLS[mark.symbol] | {"markersize": POINTS_PER_PIXEL * mark.size}
        return axes.plot(x, y, linestyle="", **look)[0]
    if isinstance(mark, Line):
        look |= {"linewidth": POINTS_PER_PIXEL * mark.width, "linestyle": DASHES[mark.dashes]}
        return axes.plot(x, y, drawstyle="steps-post" if mark.steps else "default", **look)[0]
    if isinstance(mark, Bars):
        ends, low, high = x + mark.lengths, y - BAR_THICKNESS / 2, y + BAR_THICKNESS / 2
        corners: Any = np.array([(x, low), (ends, low), (ends, high), (x, high)]).transpose(2, 0, 1)
        return axes.add_collection(PolyCollection(corners, linewidth=0, **look), autolim=False)
    box = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.6}
    look |= {"fontsize": 7.5, "va": "center", "bbox": box, "rasterized": False}
    places = zip(x, y, mark.texts or (), strict=True)
    return [axes.text(left, up, literal(text, 14), **look) for left, up, text in places][-1]

"""Plots of a comparison of searchers."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoray.errors import InputError
from evoray.reports.charts.description import drawable
from evoray.reports.colours import INK, MUTED
from evoray.reports.figures import NotebookFigure, canvas, legend, literal, log_scale
from evoray.reports.style import WIDE, line_styles, styled
from evoray.studies.comparison.result import Comparison
from evoray.studies.comparison.runs import HYPERVOLUME

LEGEND_COLUMNS = 4


@styled
def plot_critical_difference(comparison: Comparison) -> Figure:
    """Mean ranks on a line; a bar joins searchers that the Wilcoxon tests cannot tell apart."""
    ranks = dict(zip(comparison.ranks["searcher"], comparison.ranks["mean_rank"], strict=True))
    colours = dict(zip(comparison.searchers, line_styles(), strict=False))
    count, groups = len(ranks), comparison.tied_groups
    on_left, span = math.ceil(count / 2), max(count - 1, 1)
    first_row = 0.9 + 0.45 * len(groups)
    depth = first_row + on_left
    figure = NotebookFigure((WIDE, 0.26 * (depth + 2.6)))
    axes = figure.add_axes((0.27, 0, 0.46, 1), xlim=(1, 1 + span), ylim=(depth - 0.4, -3))
    axes.set_axis_off()

    axes.plot([1, 1 + span], [0, 0], color=INK, linewidth=1, clip_on=False)
    for tick in range(1, span + 2, math.ceil(count / 16)):
        axes.plot([tick, tick], [0, -0.25], color=INK, linewidth=1, clip_on=False)
        axes.text(tick, -0.4, str(tick), ha="center", va="bottom")
    if count > 1:
        length = comparison.critical_difference
        label = f"Nemenyi's critical difference: {length:.2f}"
        axes.text(1, -2.05, label, va="bottom", color=MUTED, fontsize=8.5)
        axes.plot([1, 1 + length], [-1.7, -1.7], "|-", color=MUTED, linewidth=1, clip_on=False)

    for position, (name, rank) in enumerate(ranks.items()):
        left = position < on_left
        row = first_row + (position if left else count - 1 - position)
        edge = 1 - 0.03 * span if left else 1 + 1.03 * span
        colour = colours[name]["color"]
        axes.plot([rank, rank, edge], [0, row, row], color=colour, linewidth=1.4, clip_on=False)
        label = f"{literal(name, 27)} ({rank:.2f})"
        outside = edge + span * (-0.015 if left else 0.015)
        axes.text(outside, row, label, ha="right" if left else "left", va="center")
    for row, group in enumerate(groups):
        ends = [ranks[group[0]] - 0.008 * span, ranks[group[-1]] + 0.008 * span]
        axes.plot(ends, [0.5 + 0.45 * row] * 2, color=INK, linewidth=3.5, clip_on=False)
    return figure


@styled
def plot_ecdf(comparison: Comparison) -> Figure:
    """The share of targets that each searcher has reached, against evaluations or time."""
    figure, axes = canvas(WIDE, max(3.4, 0.22 * len(comparison.searchers)))
    curves = comparison.ecdf.groupby("searcher", sort=False)
    for (_, curve), style in zip(curves, line_styles(), strict=False):
        axes.plot(curve[comparison.axis], curve["share"], linewidth=1.8, **style)
    axes.set(ylabel="Share of targets reached", ylim=(0, None), xmargin=0)
    axes.set_xlabel(comparison.axis.capitalize())
    log_scale(axes, "x")
    axes.grid()
    legend(axes, axes.lines, comparison.searchers, loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


@styled
def plot_anytime(comparison: Comparison, problems: Sequence[str] | None = None) -> Figure:
    """For each problem, the median best so far, in a band from the first to the third quartile.

    Args:
        comparison: The result of `er.compare`.
        problems: The names of the problems to show. The default is all.
    """
    entries = {entry.name: entry for entry in comparison.entries}
    names = [problems] if isinstance(problems, str) else list(problems or entries)
    if unknown := [name for name in names if name not in entries]:
        raise InputError(f"no problem is named {unknown[0]!r}; there are {', '.join(entries)}")
    columns = min(len(names), 3 if len(names) <= 9 else 4)
    rows = math.ceil(len(names) / columns)
    row_height = {1: 3.4, 2: 2.9, 3: 2.3, 4: 1.8}[columns]
    top = 0.4 + 0.24 * math.ceil(len(comparison.searchers) / LEGEND_COLUMNS)
    height = top + rows * row_height
    # Fixed margins, because an automatic layout of two dozen plots takes a second.
    figure = NotebookFigure((WIDE, height))
    grid = figure.add_gridspec(rows, columns, left=0.09, right=0.975, wspace=0.09 * columns)
    grid.update(top=1 - top / height, bottom=0.5 / height, hspace=0.55 / (row_height - 0.55))
    curves = comparison.curves.groupby("problem")
    for position, name in enumerate(names):
        axes = figure.add_subplot(grid[position])
        _draw_curves(axes, curves.get_group(name), comparison.axis, entries[name].measure)
        axes.set_title(literal(name, 108 // columns), fontsize=9)
        if position % columns == 0:
            row = (entries[name] for name in names[position : position + columns])
            shown = {"value" if entry.judged else entry.measure for entry in row}
            axes.set_ylabel(" or ".join(sorted(map(str.capitalize, shown), reverse=True)))
        if position >= len(names) - columns:
            axes.set_xlabel(comparison.axis.capitalize())
    lines = figure.axes[0].lines
    legend(figure, lines, comparison.searchers, loc="upper center", ncols=LEGEND_COLUMNS)
    return figure


def _draw_curves(axes: Axes, curves: pd.DataFrame, along: str, measure: str) -> None:
    for (_, curve), style in zip(curves.groupby("searcher", sort=False), line_styles()):  # noqa: B905
        spent, median, low, high = drawable(curve[[along, "median", "q1", "q3"]]).T
        axes.plot(spent, median, linewidth=1.3, **style)
        axes.fill_between(spent, low, high, color=style["color"], alpha=0.16, linewidth=0)
    axes.set_xlim(curves[along].min(), max(curves[along].max(), 2 * curves[along].min()))
    axes.tick_params(labelsize=8)
    log_scale(axes, "x", ticks=4)
    lowest, highest = curves["q1"].min(), curves["median"].max()
    is_wide = 0 < lowest < highest / 100 and measure != HYPERVOLUME
    if np.isfinite(highest) and (measure == "error" or is_wide):
        log_scale(axes, "y", ticks=5)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(4))

"""Plots of one search. A long search is drawn from a sample of its evaluations."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from evoray.errors import InputError
from evoray.reports.figures import (
    canvas,
    drawable,
    legend,
    literal,
    log_scale,
    name_columns,
    name_rows,
)
from evoray.reports.style import ACCENT, MUTED, WARM, WIDE, styled
from evoray.reports.tables import display
from evoray.search.analysis.importance import MOST_PARAMETERS
from evoray.search.digest import SearchDigest
from evoray.search.result import Result
from evoray.spaces import Subset

MAX_PARAMETERS, MAX_OPTIONS, MAX_FRONT_POINTS = 9, 8, 5000
# Thousands of dots are far smaller as pixels than as shapes.
DOTS = {"marker": ".", "linestyle": "", "markeredgewidth": 0, "rasterized": True}
CURVE_NAMES = {"ok": "Finished", "stopped": "Stopped"}
CURVE_STYLES: dict[str, dict] = {
    "Best": {"color": ACCENT, "linewidth": 2, "zorder": 3},
    "Finished": {"color": ACCENT, "linewidth": 0.6, "alpha": 0.4},
    "Stopped": {"color": MUTED, "linewidth": 0.6, "marker": "."},
    "Failed": {"color": WARM, "linewidth": 0.6, "marker": "x"},
}


def _digest(result: Result | SearchDigest) -> SearchDigest:
    return result if isinstance(result, SearchDigest) else SearchDigest(result)


def _value_label(digest: SearchDigest) -> str:
    return "Value" if digest.name in ("value", "value_0") else literal(digest.name)


@styled
def plot_convergence(result: Result | SearchDigest) -> Figure:
    """Each evaluation's value, the best so far, and where evaluations failed."""
    digest = _digest(result)
    figure, axes = canvas(WIDE, 3.3)
    ids, steps = digest.sample.index.to_numpy(), digest.improvements
    values = drawable(digest.values_of(ids))
    axes.plot(ids, values, color=MUTED, **_dots(len(ids)))
    positions = np.append(steps["evaluation"], digest.result.ids[-1])
    best = drawable([*steps["value"], steps["value"].iloc[-1] if len(steps) else np.nan])
    axes.plot(positions, best, drawstyle="steps-post", color=ACCENT, linewidth=2)
    failed = ids[~digest.sample["status"].isin(["ok", "stopped"])]
    if len(failed):
        top, transform = np.full(len(failed), 0.98), axes.get_xaxis_transform()
        axes.plot(failed, top, "|", transform=transform, color=WARM, rasterized=True)
    names = ["Evaluation", "Best so far", "Failure"][: len(axes.lines)]
    legend(axes, axes.lines, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    axes.set(xlabel="Evaluation", ylabel=_value_label(digest), xmargin=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    _fit_values(axes, np.append(values, best), digest.result.maximize)
    return figure


@styled
def plot_curves(result: Result | SearchDigest) -> Figure:
    """What evaluations reported on their way, with a dot where one was stopped."""
    digest = _digest(result)
    if digest.curves.empty:
        raise InputError("this search has no curves: its objective never called `report`")
    figure, axes = canvas(WIDE, 3.3)
    best, lines, ends = digest.best.index[:1], {}, []
    statuses = digest.result.rows(digest.curves["evaluation"].unique())["status"]
    for evaluation, curve in digest.curves.groupby("evaluation"):
        name = "Best" if evaluation in best else CURVE_NAMES.get(statuses[evaluation], "Failed")
        steps, values = curve["step"].to_numpy(), drawable(curve["value"])
        [lines[name]] = axes.plot(steps, values, markevery=[-1], **CURVE_STYLES[name])
        ends.append(values[-1])
    legend(axes, [*lines.values()], [*lines], loc="lower left", bbox_to_anchor=(0, 1), ncols=4)
    axes.set(xlabel="Step", ylabel="Reported value", xmargin=0.01)
    _fit_values(axes, np.array(ends), digest.result.maximize)
    return figure


@styled
def plot_parameters(result: Result | SearchDigest, names: Sequence[str] | None = None) -> Figure:
    """Value against each parameter; by default the nine that matter most."""
    digest = _digest(result)
    names = [names] if isinstance(names, str) else names or digest.parameters[:MAX_PARAMETERS]
    if unknown := set(names) - set(digest.parameters):
        raise InputError(f"the search has no parameter named {unknown.pop()!r}")
    rows = pd.concat([digest.best.head(1), digest.sample])
    values = drawable(digest.values_of(rows.index.to_numpy()))
    rows, values = rows[np.isfinite(values)], values[np.isfinite(values)]
    columns = 2 if len(names) == 4 else min(len(names), 3)
    height = 0.15 + 2.4 * math.ceil(len(names) / columns)
    figure = Figure((WIDE, height))
    margins = {"left": 0.09, "right": 0.98, "top": 1 - 0.15 / height, "bottom": 0.55 / height}
    grid = figure.add_gridspec(math.ceil(len(names) / columns), columns, hspace=0.35, **margins)
    for position, name in enumerate(names):
        axes = figure.add_subplot(grid[position], sharey=next(iter(figure.axes), None))
        _draw_parameter(axes, digest.as_plotted(rows[name]), values)
        _fit_values(axes, values, digest.result.maximize)
        axes.tick_params(labelsize=8, labelleft=position % columns == 0)
        axes.set_ylabel("" if position % columns else _value_label(digest))
    grid.update(wspace=0.1)
    return figure


def _draw_parameter(axes: Axes, column: pd.Series, values: np.ndarray) -> None:
    column = column.infer_objects()
    if column.dtype.kind in "iuf":
        x = column.to_numpy(float)
    else:
        texts = column.map(display)
        options = sorted(texts.value_counts().index[:MAX_OPTIONS])
        codes = texts.map({option: code for code, option in enumerate(options)}).to_numpy(float)
        x = codes + np.random.default_rng(0).uniform(-0.2, 0.2, len(codes))
        labels = [literal(option or "(none)", 36 // len(options) + 2) for option in options]
        axes.set_xticks(range(len(options)), labels)
    axes.plot(x, values, color=ACCENT, **_dots(len(x)))
    axes.plot(x[:1], values[:1], "*", color=WARM, markersize=11, markeredgecolor="white")
    axes.set_xlabel(literal(column.name))
    if column.dtype.kind in "iuf":
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=bool((column.dropna() % 1 == 0).all())))
        if _spans_decades(x, 300) and np.nanquantile(x, 0.2) < np.nanmax(x) / 30:
            log_scale(axes, "x", ticks=5)


@styled
def plot_importances(result: Result | SearchDigest) -> Figure:
    """The shares of the twenty parameters that matter most."""
    table = _digest(result).importances.head(20)
    if table.empty:
        raise InputError(
            f"importances need 2 to {MOST_PARAMETERS} parameters, and values that vary"
        )
    figure, axes = canvas(WIDE, 0.8 + 0.22 * len(table))
    axes.barh(range(len(table)), table["importance"], height=0.72, color=ACCENT)
    name_rows(axes, table.index)
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel="Importance")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
    return figure


@styled
def plot_items(result: Result | SearchDigest, name: str = "subset") -> Figure:
    """The items that the hundred best subsets hold most often."""
    digest = _digest(result)
    if name not in (known := subset_parameters(digest)):
        raise InputError(f"the search has no subset named {name!r}, but {known or 'none'}")
    subsets = digest.best[name].dropna()
    counts = Counter(item for subset in subsets for item in subset).most_common(20)
    figure, axes = canvas(WIDE, 2.4)
    axes.bar(range(len(counts)), [count for _, count in counts], width=0.72, color=ACCENT)
    name_columns(axes, [item for item, _ in counts])
    axes.set(xlabel="Item", ylabel=f"Of the {len(subsets)} best subsets", xmargin=0.01)
    return figure


def subset_parameters(digest: SearchDigest) -> list[str]:
    return [name for name in digest.parameters if isinstance(digest.spaces[name], Subset)]


@styled
def plot_front(result: Result) -> Figure:
    """The Pareto front in the first two objectives; colour gives the third."""
    if result.values.ndim == 1:
        raise InputError("a Pareto front needs a search with several objectives")
    figure, axes = canvas(WIDE, 4.0)
    front = drawable(result.front_values)
    front = front[:: 1 + len(front) // MAX_FRONT_POINTS]
    others = result.values[result.violations == 0]
    others = drawable(others[:: 1 + len(others) // MAX_FRONT_POINTS])
    axes.plot(others[:, 0], others[:, 1], color=MUTED, **_dots(len(others)))
    colours = front[:, 2] if front.shape[1] > 2 else ACCENT
    dots = axes.scatter(front[:, 0], front[:, 1], 14, colours, lw=0, zorder=3, rasterized=True)
    names = [f"{literal(name)} ({way})" for name, way in result.objectives.items()]
    if front.shape[1] > 2:
        figure.colorbar(dots, label=names[2])
    axes.set(xlabel=names[0], ylabel=names[1])
    return figure


@styled
def plot_workers(result: Result | SearchDigest) -> Figure:
    """How many workers were evaluating, over time."""
    digest = _digest(result)
    figure, axes = canvas(WIDE, 2.2)
    activity = digest.activity
    edges = np.append(0, activity["seconds"])
    axes.stairs(activity["workers"], edges, fill=True, color=ACCENT, alpha=0.75)
    top = max(math.ceil(activity["workers"].max() - 0.01), 1)
    axes.set(xlabel="Seconds", ylabel="Busy workers", xlim=(0, edges[-1]), ylim=(0, 1.05 * top))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.grid(axis="y")
    return figure


def _dots(count: int) -> dict:
    return {**DOTS, "markersize": 7 if count < 300 else 4.5, "alpha": 0.6 if count < 300 else 0.35}


def _spans_decades(values: np.ndarray, ratio: float) -> bool:
    finite = values[np.isfinite(values)]
    return len(finite) > 0 and 0 < finite.min() < finite.max() / ratio


def _fit_values(axes: Axes, values: np.ndarray, maximize: bool) -> None:
    """Leave penalties off the axis, and use a log axis for values that span decades."""
    usual = _without_penalties(values[np.isfinite(values)], maximize)
    logarithmic = not (usual < 0).any() and _spans_decades(usual[usual > 0], 300)
    if len(usual) < np.isfinite(values).sum():
        low, high = usual[usual > 0].min() if logarithmic else usual.min(), usual.max()
        margin = 0.05 * (high - low)
        axes.set_ylim((low / 2, high * 2) if logarithmic else (low - margin, high + margin))
        note = "far worse values are not shown"
        axes.text(1, 1, note, transform=axes.transAxes, ha="right", color=MUTED, fontsize=8)
    if logarithmic:
        log_scale(axes, "y", ticks=6)
    axes.grid(axis="y")


def _without_penalties(values: np.ndarray, maximize: bool) -> np.ndarray:
    """Drop the few distinct values, such as 1e9, that are a thousand times worse than the rest."""
    losses = -values if maximize else values
    distinct = np.unique(losses)
    distances = distinct - distinct[:1]
    jumps = np.flatnonzero(distances[1:] > 1000 * distances[:-1])
    jumps = jumps[jumps >= max(len(distinct) - 4, 10)]
    return values[losses <= distinct[jumps[0]]] if len(jumps) else values

"""Plots of the headline score: balanced accuracy, R² or concordance."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evoray.errors import InputError
from evoray.reports.colours import ACCENT, MUTED
from evoray.reports.figures import canvas, literal
from evoray.reports.outcomes.views import view_of
from evoray.reports.style import GUIDE, WIDE, styled
from evoray.studies.panels.result import PanelStudy
from evoray.studies.validation.classification.result import Classification
from evoray.studies.validation.results import Evaluation


@styled
def plot_accuracy(result: Evaluation | PanelStudy | Classification) -> Figure:
    """The headline score with its interval, beside chance and any other models of the study."""
    if isinstance(result, PanelStudy):
        table = result.comparison.dropna(subset="low").set_index("model")
        return plot_scores(table, result.evaluation)
    if isinstance(result, Classification):
        return plot_scores(result.table, result.evaluations[result.best])
    columns = [result.metric, "low", "high"]
    return plot_scores(pd.DataFrame([result.headline], [result.model], columns), result)


@styled
def plot_cohorts(evaluation: Evaluation) -> Figure:
    """The headline score over all cohorts, and in each as it was left out."""
    if not evaluation.cohorts:
        raise InputError("this evaluation did not leave out one cohort at a time")
    table = evaluation.by_cohort.set_index("cohort").drop(columns="samples")
    overall = pd.DataFrame([evaluation.headline], ["all cohorts"], table.columns)
    return plot_scores(pd.concat([overall, table]).dropna(), evaluation)


@styled
def plot_scores(table: pd.DataFrame, evaluation: Evaluation) -> Figure:
    """A row for each of `table`'s, which has the evaluation's metric, low and high."""
    figure, axes = canvas(WIDE, 1.0 + 0.3 * len(table))
    style, chance = view_of(evaluation).style, evaluation.chance
    for row, (value, low, high) in enumerate(table[[evaluation.metric, "low", "high"]].to_numpy()):
        colour = MUTED if row else ACCENT
        axes.hlines(row, low, high, color=colour, linewidth=5, alpha=0.3)
        axes.plot(value, row, "o", color=colour, clip_on=bool(value < 0))
        axes.text(1.015, row, f"{value:{style}}", transform=axes.get_yaxis_transform(), va="center")
    axes.axvline(chance, **GUIDE)
    axes.text(chance, 1, "chance", transform=axes.get_xaxis_transform(), ha="center", va="bottom")
    axes.set_yticks(range(len(table)), [literal(name, 44) for name in table.index])
    axes.set(ylim=(len(table) - 0.5, -0.6))
    score_axis(axes, "x", evaluation, table["low"].min())
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


def score_axis(axes: Axes, which: str, evaluation: Evaluation, least: float) -> None:
    """Make the axis one of the headline score, from below chance and `least` up to 1."""
    view = view_of(evaluation)
    start = max(min(evaluation.chance, least) - 0.05, view.lowest)
    axes.set(**{f"{which}lim": (start, 1), f"{which}label": view.label})
    if view.style.endswith("%"):
        getattr(axes, f"{which}axis").set_major_formatter(PercentFormatter(1, 0))

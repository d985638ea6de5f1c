"""Plots of a classifier's results on unseen samples."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evoray.errors import InputError
from evoray.reports.figures import FEW_CLASSES, canvas, legend, literal, name_columns, name_rows
from evoray.reports.style import ACCENT, HALF, INK, MUTED, WIDE, line_styles, styled
from evoray.studies.panels.result import PanelStudy
from evoray.studies.validation.classification_result import Classification
from evoray.studies.validation.evaluation_result import Evaluation


@styled
def plot_accuracy(result: Evaluation | PanelStudy | Classification) -> Figure:
    """Balanced accuracy with its interval, beside chance and any other models of the study."""
    table, chance = _accuracies(result)
    figure, axes = canvas(WIDE, 1.0 + 0.3 * len(table))
    for row, model in enumerate(table.itertuples()):
        colour = MUTED if row else ACCENT
        axes.hlines(row, model.low, model.high, color=colour, linewidth=5, alpha=0.3)
        axes.plot(model.balanced_accuracy, row, "o", color=colour, clip_on=False)
        value = f"{model.balanced_accuracy:.1%}"
        axes.text(1.015, row, value, transform=axes.get_yaxis_transform(), va="center")
    axes.axvline(chance, color=MUTED, linestyle="--", linewidth=1)
    axes.text(chance, 1, "chance", transform=axes.get_xaxis_transform(), ha="center", va="bottom")
    axes.set_yticks(range(len(table)), [literal(name, 44) for name in table["model"]])
    left = max(min(chance, table["low"].min()) - 0.05, 0)
    axes.set(xlim=(left, 1), ylim=(len(table) - 0.5, -0.6), xlabel="Balanced accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


def _accuracies(result: Evaluation | PanelStudy | Classification) -> tuple[pd.DataFrame, float]:
    if isinstance(result, PanelStudy):
        return result.comparison.dropna(subset="low"), result.evaluation.chance
    if isinstance(result, Classification):
        return result.table.rename_axis("model").reset_index(), result.chance
    row = result.table.loc[["balanced_accuracy"]].rename(columns={"value": "balanced_accuracy"})
    return row.assign(model=result.model), result.chance


@styled
def plot_roc(evaluation: Evaluation) -> Figure:
    """The ROC curve of the positive class, or of each class against the rest."""
    if evaluation.class_scores is None:
        raise InputError("a ROC curve needs a model that gives probabilities or decision values")
    curves = dict(list(evaluation.roc.groupby("class", sort=False)))
    few = len(curves) <= FEW_CLASSES
    figure, axes = canvas(HALF, 3.7) if few else canvas(WIDE, 4.6)
    for curve, style in zip(curves.values(), line_styles(), strict=False):
        rates = curve["false_positive_rate"], curve["true_positive_rate"]
        axes.plot(*rates, linewidth=1.6, clip_on=False, **style)
    if few:
        legend(axes, axes.lines, curves, 28, loc="lower right")
    elif len(curves) <= 20:
        legend(axes, axes.lines, curves, 44, loc="upper left", bbox_to_anchor=(1.03, 1))
    axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=0.8)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="1 - specificity", ylabel="Sensitivity")
    return figure


@styled
def plot_confusion(evaluation: Evaluation) -> Figure:
    """Samples by true and predicted class, shaded by their share of the true class."""
    return plot_counts(evaluation.confusion, "True class", "Predicted class")


@styled
def plot_counts(counts: pd.DataFrame, rows: str, columns: str) -> Figure:
    """A table of counts, each cell shaded by its share of its row."""
    size = max(counts.shape)
    few = size <= FEW_CLASSES
    figure, axes = canvas(HALF, 3.7) if few else canvas(WIDE, 6.5)
    values = counts.to_numpy(float)
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-12)
    axes.imshow(shares, "Blues", vmin=0, vmax=1.1, aspect="auto", interpolation="none")
    for (row, column), count in np.ndenumerate(values):
        if size <= 4 or (count and size <= 20):
            colour = "white" if shares[row, column] > 0.55 else INK
            axes.text(column, row, f"{round(count, 1):g}", color=colour, ha="center", va="center")
    name_rows(axes, counts.index, 18 if few else 36)
    name_columns(axes, counts.columns, 18 if few else 36)
    axes.set(xlabel=columns, ylabel=rows)
    axes.spines[:].set_visible(False)
    return figure

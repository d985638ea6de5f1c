"""Plots of a classifier's results on unseen samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evoray.errors import InputError
from evoray.reports.colours import INK
from evoray.reports.figures import FEW_CLASSES, canvas, legend, name_columns, name_rows
from evoray.reports.style import GUIDE, HALF, WIDE, line_styles, styled
from evoray.studies.validation.results import ClassEvaluation


@styled
def plot_roc(evaluation: ClassEvaluation) -> Figure:
    """The ROC curve of the positive class, or of each class against the rest."""
    if getattr(evaluation, "class_scores", None) is None:
        raise InputError("a ROC curve needs a model that gives probabilities or decision values")
    figure, axes = _curves(
        evaluation.roc, "false_positive_rate", "true_positive_rate", "lower right"
    )
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    return figure


@styled
def plot_precision_recall(evaluation: ClassEvaluation) -> Figure:
    """Precision against recall, for the positive class or for each class against the rest."""
    if getattr(evaluation, "class_scores", None) is None:
        raise InputError("a precision-recall curve needs probabilities or decision values")
    points = evaluation.precision_recall
    figure, axes = _curves(points, "recall", "precision", "lower left", drawstyle="steps-post")
    if evaluation.positive is not None:
        axes.axhline(evaluation.class_sizes[evaluation.positive] / len(evaluation.samples), **GUIDE)
    axes.set(xlabel="Recall (sensitivity)", ylabel="Precision")
    return figure


@styled
def plot_calibration(evaluation: ClassEvaluation) -> Figure:
    """How often a class occurs among the samples that were given some probability of it."""
    if not getattr(evaluation, "has_probabilities", False):
        raise InputError("a calibration plot needs a model that gives probabilities")
    bins = evaluation.calibration
    figure, axes = _curves(bins, "probability", "observed", "upper left", marker="o", ms=4)
    for (_, part), style in _by_class(bins):
        axes.vlines(part["probability"], part["low"], part["high"], style["color"], alpha=0.35)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="Predicted probability", ylabel="Observed share")
    return figure


def _by_class(points: pd.DataFrame) -> Iterator[tuple[Any, dict[str, Any]]]:
    return zip(points.groupby("class", sort=False), line_styles(), strict=False)


def _curves(points: pd.DataFrame, x: str, y: str, corner: str, **look: Any) -> tuple[Figure, Axes]:
    """A curve for each class, in the unit square."""
    names = points["class"].unique()
    few = len(names) <= FEW_CLASSES
    figure, axes = canvas(HALF, 3.7) if few else canvas(WIDE, 4.6)
    for (_, curve), style in _by_class(points):
        axes.plot(curve[x], curve[y], linewidth=1.6, clip_on=False, **style, **look)
    if few:
        legend(axes, axes.lines, names, 28, loc=corner)
    elif len(names) <= 20:
        legend(axes, axes.lines, names, 44, loc="upper left", bbox_to_anchor=(1.03, 1))
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return figure, axes


@styled
def plot_confusion(evaluation: ClassEvaluation) -> Figure:
    """Samples by true and predicted class, shaded by their share of the true class."""
    if evaluation.outcome != "classes":
        raise InputError(f"a confusion matrix needs classes, not {evaluation.outcome}")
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

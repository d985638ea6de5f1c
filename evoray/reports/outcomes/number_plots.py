"""Plots of predicted numbers beside the observed ones."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evoray.errors import InputError
from evoray.reports.colours import COLOURS
from evoray.reports.figures import FEW_CLASSES, canvas, legend, literal
from evoray.reports.style import GUIDE, HALF, styled
from evoray.studies.validation.results import NumberEvaluation

MOST_VECTOR_POINTS = 3000


@styled
def plot_predictions(evaluation: NumberEvaluation) -> Figure:
    """Each sample's observed value against its prediction in the first repeat."""
    figure, axes = _scatter(evaluation, evaluation.truth)
    ends = [end([*axes.get_xlim(), *axes.get_ylim()]) for end in (min, max)]
    axes.plot(ends, ends, **GUIDE)
    axes.set(xlim=ends, ylim=ends, ylabel=f"Observed {_name(evaluation)}")
    return figure


@styled
def plot_residuals(evaluation: NumberEvaluation) -> Figure:
    """Each sample's error against its prediction in the first repeat."""
    figure, axes = _scatter(evaluation, evaluation.truth - evaluation.predicted[0])
    axes.axhline(0, **GUIDE)
    axes.set(ylabel="Observed - predicted")
    return figure


def _scatter(evaluation: NumberEvaluation, values: np.ndarray) -> tuple[Figure, Axes]:
    if evaluation.outcome != "numbers":
        raise InputError(f"this plot needs predicted numbers, not {evaluation.outcome}")
    figure, axes = canvas(HALF, 3.7)
    cohorts = evaluation.cohorts if len(evaluation.cohorts or ()) <= FEW_CLASSES else None
    sets = evaluation.fold_of[0] * bool(cohorts)
    for each in np.unique(sets):
        points = evaluation.predicted[0, sets == each], values[sets == each]
        many = len(values) > MOST_VECTOR_POINTS
        axes.plot(*points, "o", color=COLOURS[each], ms=4, mew=0, alpha=0.65, rasterized=many)
    if cohorts:
        legend(axes, axes.lines, cohorts, 24, loc="upper left")
    axes.set(xlabel=f"Predicted {_name(evaluation)}")
    return figure, axes


def _name(evaluation: NumberEvaluation) -> str:
    return literal(evaluation.outcome_name or "value")

"""Scores of a classifier on unseen samples, with intervals.

Classes are indices. Predictions may be repeated, as (repeats, samples): scores are then means
over the repeats, and intervals still count each sample, or each group, once.
"""

import numpy as np
import pandas as pd

from evoray.studies.validation.metrics.intervals import Estimate, count_units, proportion

METRICS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1", "auc")


def estimate_metrics(
    truth: np.ndarray,
    predicted: np.ndarray,
    class_scores: np.ndarray | None,
    classes: int,
    positive: int | None = None,
    groups: np.ndarray | None = None,
    inflation: float = 1.0,
) -> dict[str, Estimate]:
    """Each of METRICS with its 95% interval; NaN where it is undefined.

    `class_scores` is ([repeats,] samples, classes). With `positive`, the last five metrics are
    that class's; without, they are means over the classes present, each against the rest.
    `inflation` multiplies the variances, for outcomes that are not independent.
    """
    tables = confusion_counts(truth, predicted, classes)
    hits = np.diagonal(tables, axis1=1, axis2=2)
    actual, called, total = tables[0].sum(axis=1), tables.sum(axis=1), len(truth)
    present = np.flatnonzero(actual)
    shown = present if positive is None else np.array([positive])
    inside = np.array([count_units(truth == k, groups) for k in range(classes)])
    outside = np.array([count_units(truth != k, groups) for k in range(classes)])
    units = count_units(np.ones(total, dtype=bool), groups)
    with np.errstate(invalid="ignore", divide="ignore"):
        recall = (hits / actual).mean(axis=0)
        specificity = 1 - ((called - hits) / (total - actual)).mean(axis=0)
        precision = np.nan_to_num(hits / called).mean(axis=0)
        f1 = (2 * hits / (actual + called)).mean(axis=0)
        auc = _areas(truth, class_scores, classes)
        # The sizes of the binomial samples whose variances equal those of F1 and the AUC
        # (by the delta method, and by Hanley and McNeil's formula as Newcombe modified it).
        f1_size = (actual + called - hits).mean(axis=0) * units / total * 2 / (2 - f1) ** 2
        overlap = (1 - auc) / (2 - auc) + auc / (1 + auc)
        auc_size = inside * outside / (1 + ((inside + outside) / 2 - 1) * overlap)
    if len(shown) > 1:  # A mistake lowers these for two classes, and counts once in their mean.
        f1_size, auc_size = f1_size / 2, auc_size / 2
    proportions = {
        "accuracy": (np.array([hits.sum(axis=1).mean() / total]), np.array([units])),
        "balanced_accuracy": (recall[present], inside[present]),
        "sensitivity": (recall[shown], inside[shown]),
        "specificity": (specificity[shown], outside[shown]),
        "precision": (precision[shown], called.mean(axis=0)[shown] * units / total),
        "f1": (f1[shown], f1_size[shown]),
        "auc": (auc[shown], auc_size[shown]),
    }
    return {
        name: _estimate(shares, sizes / inflation) for name, (shares, sizes) in proportions.items()
    }


def confusion_counts(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts as (repeats, true class, predicted class)."""
    cells = truth * classes + np.atleast_2d(predicted)
    counts = [np.bincount(row, minlength=classes**2) for row in cells]
    return np.reshape(counts, (-1, classes, classes))


def _areas(truth: np.ndarray, class_scores: np.ndarray | None, classes: int) -> np.ndarray:
    if class_scores is None:
        return np.full(classes, np.nan)
    columns = np.hstack(list(class_scores.reshape(-1, len(truth), classes)))
    ranks = pd.DataFrame(columns).rank().to_numpy().reshape(len(truth), -1, classes).mean(axis=1)
    member = truth[:, None] == np.arange(classes)
    size = member.sum(axis=0)
    return ((ranks * member).sum(axis=0) - size * (size + 1) / 2) / (size * (len(truth) - size))


def _estimate(shares: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The mean of proportions, with an interval at its effective sample size."""
    value, sizes = float(shares.mean()), np.maximum(sizes, 1)
    size = len(shares) ** 2 / (1 / sizes).sum()
    variance = (shares * (1 - shares) / sizes).sum() / len(shares) ** 2
    if variance > 0:
        size = min(size, value * (1 - value) / variance)
    return proportion(value, size)


def balanced_accuracy_influence(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    hits = (predicted == truth).mean(axis=0)
    _, member, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    recall = np.bincount(member, hits) / sizes
    return (hits - recall[member]) / sizes[member] / len(sizes)

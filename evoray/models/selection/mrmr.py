"""Minimum-redundancy maximum-relevance selection (Ding and Peng, 2005)."""

from typing import Any, Self

import numpy as np

from evoray.compiled import kernel
from evoray.errors import check_choice, check_count
from evoray.models.base import parameters_as_fields
from evoray.models.checks import check_training, varying_columns
from evoray.models.selection.filter import FilterSelector
from evoray.models.selection.information import InformationTable

METHODS = ("MID", "MIQ", "FCQ")
LEAST_CORRELATION = 0.001  # keeps the quotient finite for uncorrelated features


@parameters_as_fields
class MRMR(FilterSelector):
    """Picks features one by one, for maximum relevance to the class and minimum redundancy.

    Args:
        n_features: How many to pick. Constant columns are never picked.
        method: "MID" is mutual information with the class minus its mean with the picked features,
            and "MIQ" their quotient. "FCQ" is the F statistic over the mean absolute correlation.
        bins: For MID and MIQ, the number of equal-frequency states that a feature is cut into, or
            "mdl" for Fayyad and Irani's supervised cuts (3 states if those leave too few features).
            A feature with no more values than `bins` is used as it is.

    Attributes:
        selected_: The picked columns, in the order picked.
        relevance_: Every column's mutual information with the class in bits, or its F statistic.

    Examples:
        >>> from sklearn.datasets import load_wine
        >>> MRMR(n_features=3).fit(*load_wine(return_X_y=True)).selected_.shape
        (3,)
    """

    n_features: int = 20
    method: str = "MID"
    bins: int | str = 3

    def fit(self, X: Any, y: Any) -> Self:
        count = check_count("n_features", self.n_features)
        method = check_choice("method", str(self.method).upper(), METHODS)
        values, _, labels = check_training(self, X, y, gaps=False, smallest=1)
        if method == "FCQ":
            features = np.flatnonzero(varying_columns(values))
            relevance, picked = _pick_by_correlation(values.T[features], labels, count)
        else:
            table = InformationTable(values, labels, self.bins)
            if len(table.features) < count and self.bins == "mdl":  # too few cuts pay
                table = InformationTable(values, labels, 3)
            features, relevance = table.features, table.relevance
            picked = _pick_by_information(table, count, quotient=method == "MIQ")
        self._keep(features, picked, relevance)
        return self


def _pick_by_information(table: InformationTable, count: int, quotient: bool) -> list[int]:
    picked = [int(table.relevance.argmax())]
    redundancy = np.zeros_like(table.relevance)
    while len(picked) < min(count, len(redundancy)):
        redundancy += table.shared_with(picked[-1])
        mean = redundancy / len(picked)
        scores = table.relevance / (mean + 1e-9) if quotient else table.relevance - mean
        scores[picked] = -np.inf
        picked.append(int(scores.argmax()))
    return picked


def _pick_by_correlation(
    rows: np.ndarray, labels: np.ndarray, count: int
) -> tuple[np.ndarray, list[int]]:
    """Returns each row's F statistic and the picked rows. Overwrites `rows`."""
    rows = np.ascontiguousarray(rows)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    sizes = np.bincount(labels)
    between = (rows @ np.eye(len(sizes))[labels]) ** 2 @ (1 / sizes)  # the total is now 1
    freedom = max(len(labels) - len(sizes), 1) / (len(sizes) - 1)
    relevance = freedom * between / np.maximum(1 - between, 1e-12)
    picked = np.empty(min(count, len(rows)), np.int64)
    _pick_lazily(rows, relevance, np.argsort(-relevance, kind="stable"), picked)
    return relevance, picked.tolist()


@kernel(nogil=True, fastmath=True)
def _pick_lazily(
    rows: np.ndarray, relevance: np.ndarray, order: np.ndarray, picked: np.ndarray
) -> None:
    """Redundancy only grows, so a row's sum is brought up to date only while it could still win."""
    redundancy, counted = np.zeros(len(rows)), np.zeros(len(rows), np.int64)
    picked[0] = order[0]
    for step in range(1, len(picked)):
        counted[picked[step - 1]] = -1
        best = -1.0
        for row in order:
            while 0 <= counted[row] < step and relevance[row] > best * redundancy[row]:
                other, correlation = rows[picked[counted[row]]], 0.0
                for i in range(len(other)):
                    correlation += rows[row, i] * other[i]
                redundancy[row] += max(abs(correlation), LEAST_CORRELATION)
                counted[row] += 1
            if counted[row] == step and relevance[row] / redundancy[row] > best:
                best, picked[step] = relevance[row] / redundancy[row], row

"""Correlation-based feature selection (Hall, 1999)."""

import heapq
from itertools import count
from typing import Any, Self

import numpy as np

from evoray.errors import check_count
from evoray.models.base import parameters_as_fields
from evoray.models.checks import check_training
from evoray.models.selection.filter import FilterSelector
from evoray.models.selection.information import InformationTable


@parameters_as_fields
class CFS(FilterSelector):
    """Correlation-based feature selection, which also chooses how many features to keep.

    It seeks features that predict the class and not one another. The merit of k features is `k r_cf
    / sqrt(k + k (k - 1) r_ff)`, where `r_cf` and `r_ff` are the mean symmetrical uncertainties with
    the class and among the features.

    Args:
        bins: "mdl" cuts features by Fayyad and Irani's supervised rule, as Hall did. A number gives
            that many equal-frequency states; a feature with no more values is used as it is.
        patience: The best-first search stops after this many subsets in a row bring no gain.
        max_features: The largest subset tried. With many features and few samples, merit can go on
            creeping up on noise.

    Attributes:
        selected_: The chosen columns, in rising order.
        merit_: Their merit.
        relevance_: Every column's symmetrical uncertainty with the class.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> CFS().fit(*load_iris(return_X_y=True)).selected_.tolist()
        [2, 3]
    """

    bins: int | str = "mdl"
    patience: int = 5
    max_features: int = 500

    def fit(self, X: Any, y: Any) -> Self:
        patience = check_count("patience", self.patience)
        largest = check_count("max_features", self.max_features)
        values, _, labels = check_training(self, X, y, gaps=False, smallest=1)
        table = InformationTable(values, labels, self.bins)
        relevance = 2 * table.relevance / (table.entropy + table.class_entropy)
        subset, self.merit_ = _best_first(table, relevance, patience, largest)
        self._keep(table.features, sorted(subset), relevance)
        return self


def _best_first(
    table: InformationTable, relevance: np.ndarray, patience: int, largest: int
) -> tuple[frozenset[int], float]:
    """Forward best-first search. An expanded subset keeps only its best unvisited child queued."""

    def uncertainty(feature: int) -> np.ndarray:
        return 2 * table.shared_with(feature) / (table.entropy + table.entropy[feature])

    queue: list[tuple] = []
    tickets = count()

    def offer(subset: frozenset[int], merits: np.ndarray, *sums: Any) -> None:
        feature = int(merits.argmax())
        if merits[feature] >= 0:
            heapq.heappush(queue, (-merits[feature], next(tickets), feature, subset, merits, sums))
            merits[feature] = -1

    offer(frozenset(), relevance.copy(), 0.0, 0.0, np.zeros_like(relevance))
    visited: set[frozenset[int]] = set()
    best, best_merit, stale = frozenset[int](), -1.0, 0
    while queue and stale < patience:
        negative_merit, _, feature, parent, siblings, sums = heapq.heappop(queue)
        offer(parent, siblings, *sums)
        subset = parent | {feature}
        if subset in visited:
            continue
        visited.add(subset)
        if -negative_merit > best_merit + 1e-12:
            best, best_merit, stale = subset, float(-negative_merit), 0
        else:
            stale += 1
        if len(subset) < largest:
            # Sums of uncertainty: with the class, within the subset, and each feature's with it.
            with_class, within, with_subset = sums
            with_class, within = with_class + relevance[feature], within + with_subset[feature]
            with_subset = with_subset + uncertainty(feature)
            merits = (with_class + relevance) / np.sqrt(
                len(subset) + 1 + 2 * (within + with_subset)
            )
            merits[list(subset)] = -1
            offer(subset, merits, with_class, within, with_subset)
    return best, best_merit

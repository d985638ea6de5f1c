"""Cross-validated k-nearest neighbours for a batch of subsets, compiled.

Non-negative floats sort as their bits do. With a row number in the lowest bits of a distance,
integer min and max keep the nearest rows in order, with no branch.
"""

import numpy as np
from numba import njit

from evoray.compiled import kernel

QUERIES_AT_ONCE = 96
FARTHEST = np.iinfo(np.int64).max


@kernel(fastmath={"reassoc", "contract"})
def knn_scores(
    columns: np.ndarray,
    subsets: np.ndarray,
    codes: np.ndarray,
    fold_of: np.ndarray,
    credit: np.ndarray,
    classes: int,
    neighbours: int,
) -> np.ndarray:
    """For each subset, the summed `credit` of samples voted right, and of their shares of votes.

    Rows are taken in runs. A query's k nearest rows lie in the k runs that come nearest to it.
    """
    count, row_bits = len(codes), 1
    while row_bits < count:
        row_bits = 2 * row_bits + 1
    run = 1 if count < 60 * neighbours else 8  # Runs pay only on long tables.
    scores, norms = np.zeros((len(subsets), 2)), np.empty(count)
    votes, nearest = np.empty(classes, np.int64), np.empty(neighbours, np.int64)
    keys = np.empty(QUERIES_AT_ONCE, np.int64)
    runs = np.empty((neighbours, QUERIES_AT_ONCE), np.int64)
    for index in range(len(subsets)):
        size = subsets.shape[1]
        while subsets[index, size - 1] < 0:
            size -= 1
        values = np.empty((count, size))
        for row in range(count):
            norm = 0.0
            for i in range(size):
                values[row, i] = columns[subsets[index, i], row]
                norm += values[row, i] ** 2
            norms[row] = norm
        for first in range(0, count, QUERIES_AT_ONCE):
            width = min(QUERIES_AT_ONCE, count - first)
            products = np.dot(values, values[first : first + width].T)
            query_norms, query_folds = norms[first:], fold_of[first:]
            runs[:] = FARTHEST
            for start in range(0, count, run):
                keys[:] = FARTHEST
                for row in range(start, min(start + run, count)):
                    norm, fold = norms[row], fold_of[row]
                    for query in range(width):
                        key = _bits(norm + query_norms[query], products[row, query]) & ~row_bits
                        key = FARTHEST if query_folds[query] == fold else key | row
                        keys[query] = min(keys[query], key)
                for rank in range(neighbours):
                    for query in range(width):
                        kept, key = runs[rank, query], keys[query]
                        runs[rank, query], keys[query] = min(kept, key), max(kept, key)
            for query in range(width):
                for rank in range(neighbours):
                    nearest[rank] = runs[rank, query]
                # No other row of the farthest run can be among the nearest.
                for place in range(neighbours - 1 if run > 1 else 0):
                    best = runs[place, query] & row_bits
                    for row in range(best - best % run, min(best - best % run + run, count)):
                        key = _bits(norms[row] + query_norms[query], products[row, query])
                        key = key & ~row_bits | row
                        if key < nearest[-1] and row != best and fold_of[row] != query_folds[query]:
                            for rank in range(neighbours):
                                kept = nearest[rank]
                                nearest[rank], key = min(kept, key), max(kept, key)
                votes[:] = 0
                for rank in range(neighbours):
                    votes[codes[nearest[rank] & row_bits]] += 1
                predicted, truth = 0, codes[first + query]
                for label in range(classes):
                    if votes[label] > votes[predicted]:
                        predicted = label
                scores[index, 0] += credit[first + query] * (predicted == truth)
                scores[index, 1] += credit[first + query] * votes[truth] / neighbours
    return scores


@njit(inline="always")
def _bits(norms: float, product: float) -> np.int64:
    """The bits of a squared distance."""
    return np.float64(abs(norms - 2 * product)).view(np.int64)

"""Cross-validated k-nearest neighbours for a batch of subsets, compiled."""

import numpy as np
from numba import njit

QUERIES_AT_ONCE = 128
FARTHEST = np.iinfo(np.int64).max


@njit(cache=True, fastmath={"reassoc", "contract"})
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

    Non-negative floats sort as their bits do. With a sample's row in the lowest bits, integer
    min and max keep each query's nearest samples in order, with no branch.
    """
    count, row_bits = len(codes), 1
    while row_bits < count:
        row_bits = 2 * row_bits + 1
    scores, norms = np.zeros((len(subsets), 2)), np.empty(count)
    distances, votes = np.empty(QUERIES_AT_ONCE), np.empty(classes, dtype=np.int64)
    keys, nearest = distances.view(np.int64), np.empty((neighbours, QUERIES_AT_ONCE), np.int64)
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
            nearest[:] = FARTHEST
            for row in range(count):
                norm, fold = norms[row], fold_of[row]
                for query in range(width):
                    distances[query] = abs(norm + query_norms[query] - 2 * products[row, query])
                for query in range(width):
                    key = keys[query] & ~row_bits | row
                    keys[query] = FARTHEST if query_folds[query] == fold else key
                for rank in range(neighbours):
                    for query in range(width):
                        kept, key = nearest[rank, query], keys[query]
                        nearest[rank, query], keys[query] = min(kept, key), max(kept, key)
            for query in range(width):
                votes[:] = 0
                for rank in range(neighbours):
                    votes[codes[nearest[rank, query] & row_bits]] += 1
                predicted, truth = 0, codes[first + query]
                for label in range(classes):
                    if votes[label] > votes[predicted]:
                        predicted = label
                scores[index, 0] += credit[first + query] * (predicted == truth)
                scores[index, 1] += credit[first + query] * votes[truth] / neighbours
    return scores

"""The compiled linear algebra that the linear fitness kernels share."""

import numpy as np

from evoray.models.selection.kernels.common import subroutine, unpadded


@subroutine
def subset_design(columns: np.ndarray, subset: np.ndarray) -> np.ndarray:
    """The subset's values as (samples, features + 1), ending in a column of ones."""
    count, size = columns.shape[1], len(unpadded(subset))
    design = np.empty((count, size + 1))
    for row in range(count):
        for i in range(size):
            design[row, i] = columns[subset[i], row]
        design[row, size] = size <= count
    if size <= count:
        return design
    # Both models see only inner products, which a factor with a column a sample reproduces.
    gram = np.empty((count, count))
    np.dot(design, design.T, gram)
    factorise(gram)
    design = np.zeros((count, count + 1))
    for row in range(count):
        for i in range(row):
            design[row, i] = gram[row, i]
        design[row, row] = 1 / gram[row, row] if gram[row, row] else 0.0
        design[row, count] = 1
    return design


@subroutine
def factorise(matrix: np.ndarray) -> None:
    """Cholesky in place, with reciprocals on the diagonal; a dependent column gets 0 there."""
    for j in range(len(matrix)):
        pivot = matrix[j, j]
        for k in range(j):
            pivot -= matrix[j, k] * matrix[j, k]
        inverse = 1 / np.sqrt(pivot) if pivot > 1e-14 * matrix[j, j] else 0.0
        matrix[j, j] = inverse
        for i in range(j + 1, len(matrix)):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value * inverse


@subroutine
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        value = vector[i]
        for k in range(i):
            value -= factor[i, k] * vector[k]
        vector[i] = value * factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * value


@subroutine
def tally(
    design: np.ndarray,
    weights: np.ndarray,
    first: int,
    last: int,
    codes: np.ndarray,
    credit: np.ndarray,
    score: np.ndarray,
) -> None:
    binary = len(weights) == 1
    for row in range(first, last):
        best, predicted, loss = 0.0 if binary else -np.inf, 0, 0.0
        for output in range(len(weights)):
            value, label = 0.0, 1 if binary else output
            for i in range(design.shape[1]):
                value += design[row, i] * weights[output, i]
            if value > best:
                best, predicted = value, label
            loss += max(1 - (value if codes[row] == label else -value), 0.0) ** 2
        score[0] += credit[row] * (predicted == codes[row])
        score[1] += credit[row] / (1 + loss)

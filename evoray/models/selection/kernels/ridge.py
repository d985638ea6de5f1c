"""Cross-validated ridge classifiers and regression for a batch of subsets, compiled.

`columns` is (features, samples); a subset is a row of feature indices padded with -1. Samples are
sorted by fold, then class: `cells[fold * classes + c]` is where such a run starts. A classifier
gives, for each subset, the sum of `credit` over the samples that it gets right, and a smooth
stand-in for that score.
"""

import numpy as np

from evoray.compiled import kernel
from evoray.models.selection.kernels.common import FAST
from evoray.models.selection.kernels.least_squares import factorise, solve, subset_design, tally


@kernel(fastmath=FAST)
def ridge_scores(
    columns: np.ndarray,
    subsets: np.ndarray,
    codes: np.ndarray,
    cells: np.ndarray,
    credit: np.ndarray,
    class_weights: np.ndarray,
    alpha: float,
) -> np.ndarray:
    folds, classes = class_weights.shape
    scores = np.zeros((len(subsets), 2))
    for index in range(len(subsets)):
        design = subset_design(columns, subsets[index])
        width = design.shape[1]
        # One Gram matrix a cell serves all folds; its last row holds the cell's sums.
        grams = np.zeros((folds, width * width))
        sums = np.zeros((folds, classes, width))
        gram = np.empty((width, width))
        flat = gram.reshape(width * width)
        for cell in range(folds * classes):
            if cells[cell] == cells[cell + 1]:
                continue
            rows, label = design[cells[cell] : cells[cell + 1]], cell % classes
            np.dot(rows.T, rows, gram)
            for fold in range(folds):
                if fold != cell // classes:
                    weight = class_weights[fold, label]
                    for i in range(width * width):
                        grams[fold, i] += weight * flat[i]
                    for i in range(width):
                        sums[fold, label, i] += weight * gram[width - 1, i]
        weights = np.empty((1 if classes == 2 else classes, width))
        for fold in range(folds):
            matrix = grams[fold].reshape(width, width)
            for i in range(width - 1):
                matrix[i, i] += alpha
            for output in range(len(weights)):
                label = 1 if classes == 2 else output
                for i in range(width):
                    weights[output, i] = 2 * sums[fold, label, i] - matrix[width - 1, i]
            factorise(matrix)
            for output in range(len(weights)):
                solve(matrix, weights[output])
            first, last = cells[fold * classes], cells[(fold + 1) * classes]
            tally(design, weights, first, last, codes, credit, scores[index])
    return scores


@kernel(fastmath=FAST)
def ridge_regression_scores(
    columns: np.ndarray,
    subsets: np.ndarray,
    y: np.ndarray,
    starts: np.ndarray,
    bases: np.ndarray,
    scales: np.ndarray,
    power: float,
    alpha: float,
) -> np.ndarray:
    """Samples are sorted by fold. The second column, for breaking ties, stays 0."""
    folds = len(bases)
    scores = np.zeros((len(subsets), 2))
    for index in range(len(subsets)):
        design = subset_design(columns, subsets[index])
        width = design.shape[1]
        # A training set's sums are those of all folds less one.
        grams, products = np.empty((folds, width, width)), np.zeros((folds, width))
        gram, product = np.zeros((width, width)), np.zeros(width)
        for fold in range(folds):
            rows = design[starts[fold] : starts[fold + 1]]
            np.dot(rows.T, rows, grams[fold])
            for row in range(starts[fold], starts[fold + 1]):
                for i in range(width):
                    products[fold, i] += design[row, i] * y[row]
            for i in range(width):
                product[i] += products[fold, i]
                for j in range(i + 1):
                    gram[i, j] += grams[fold, i, j]
        for fold in range(folds):
            matrix, weights = grams[fold], products[fold]
            for i in range(width):
                weights[i] = product[i] - weights[i]
                for j in range(i + 1):
                    matrix[i, j] = gram[i, j] - matrix[i, j]
                matrix[i, i] += alpha * (i < width - 1)
            factorise(matrix)
            solve(matrix, weights)
            squares = 0.0
            for row in range(starts[fold], starts[fold + 1]):
                error = y[row]
                for i in range(width):
                    error -= design[row, i] * weights[i]
                squares += error * error
            scores[index, 0] += (bases[fold] - (scales[fold] * squares) ** power) / folds
    return scores

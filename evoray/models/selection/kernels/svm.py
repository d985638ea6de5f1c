"""Cross-validated linear SVMs for a batch of subsets, compiled. The arguments are as for ridge.

Keerthi and DeCoste's finite Newton method: ridge fits to the rows inside the margin, until those
rows stay the same. Their Gram matrices, one for each sign, are carried from step to step and from
fold to fold, so that only rows which cross the margin cost more than a product with the weights.
"""

import numpy as np

from evoray.compiled import kernel
from evoray.models.selection.kernels.common import FAST, subroutine
from evoray.models.selection.kernels.least_squares import factorise, solve, subset_design, tally
from evoray.models.selection.kernels.margin_gram import update_gram
from evoray.models.selection.kernels.simd import LANES, load, store


@kernel(fastmath=FAST)
def svm_scores(
    columns: np.ndarray,
    subsets: np.ndarray,
    codes: np.ndarray,
    cells: np.ndarray,
    credit: np.ndarray,
    class_weights: np.ndarray,
    penalty: float,
) -> np.ndarray:
    (folds, classes), count = class_weights.shape, len(codes)
    outputs, blocks = 1 if classes == 2 else classes, -(-count // LANES)
    scores, costs, signs = np.zeros((len(subsets), 2)), np.empty(2), np.empty(count)
    for index in range(len(subsets)):
        design = subset_design(columns, subsets[index])
        width = design.shape[1]
        chunks, solutions = -(-width // LANES), np.empty((folds, outputs, width))
        points, rows = np.zeros((blocks, width, LANES)), np.zeros((count, chunks, LANES))
        for row in range(count):
            for i in range(width):
                points[row // LANES, i, row % LANES] = design[row, i]
                rows[row, i // LANES, i % LANES] = design[row, i]
        for output in range(outputs):
            label = 1 if classes == 2 else output
            # Each fold starts from the last one's solution; the optimum does not depend on that.
            weights, values = np.zeros(width), np.zeros(blocks * LANES)
            grams = np.zeros((2, width + 1, chunks, LANES))
            margin = np.zeros((2, blocks * LANES), np.int8), grams, np.zeros((2, width))
            for fold in range(folds):
                first, last = cells[fold * classes], cells[(fold + 1) * classes]
                for row in range(count):
                    sign = 1.0 if codes[row] == label else -1.0
                    signs[row] = 0.0 if first <= row < last else sign
                # As in liblinear, "the rest" of three or more classes is not weighted.
                costs[0] = 2 * penalty * (class_weights[fold, 0] if classes == 2 else 1.0)
                costs[1] = 2 * penalty * class_weights[fold, label]
                _minimise(rows, points, signs, costs, weights, values, margin)
                for i in range(width):
                    solutions[fold, output, i] = weights[i]
        for fold in range(folds):
            first, last = cells[fold * classes], cells[(fold + 1) * classes]
            tally(design, solutions[fold], first, last, codes, credit, scores[index])
    return scores


@subroutine
def _minimise(
    rows: np.ndarray,
    points: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    margin: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Moves `weights`, and `values = design @ weights`, to the least squared hinge loss.

    `rows` is the design as `update_gram` wants it, and `points` as (block, feature, lane). A
    held-out row has the sign 0. `costs` and the state in `margin` are for the signs -1 and 1.
    """
    count, width, (counted, grams, peaks) = len(signs), len(weights), margin
    matrix, target = np.empty((width, width)), np.empty(width)
    inside, blocked = np.zeros((2, len(values)), np.int8), np.empty((len(points), LANES))
    aimed = blocked.reshape(blocked.size)
    for _ in range(200):
        for row in range(count):
            inside[0, row] = (signs[row] < 0) & (values[row] > -1)
            inside[1, row] = (signs[row] > 0) & (values[row] < 1)
        for side in range(2):
            update_gram(rows, inside[side], counted[side], grams[side], peaks[side])
        for i in range(width):
            for j in range(i + 1):
                rest = costs[0] * grams[0, i, j // LANES, j % LANES]
                own = costs[1] * grams[1, i, j // LANES, j % LANES]
                # The last row, that of the column of ones, leaves its sums in `target`.
                matrix[i, j], target[j] = own + rest + (i == j), own - rest
        factorise(matrix)
        solve(matrix, target)
        for block in range(len(points)):
            total = load(points, (block, 0)) * target[0]
            for i in range(1, width):
                total = total + load(points, (block, i)) * target[i]
            store(blocked, block, total)
        crossed = 0
        for row in range(count):
            crossed += (signs[row] * values[row] < 1) != (signs[row] * aimed[row] < 1)
        step = _line_search(weights, target, values, aimed, signs, costs) if crossed else 1.0
        for i in range(width):
            weights[i] += step * (target[i] - weights[i])
        for row in range(count):
            values[row] += step * (aimed[row] - values[row])
        if not crossed or step < 1e-12:
            return


@subroutine
def _line_search(
    weights: np.ndarray,
    target: np.ndarray,
    values: np.ndarray,
    aimed: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
) -> float:
    """The best step towards `target`: a root of a piecewise linear slope, by guarded Newton."""
    along = length = 0.0
    for i in range(len(weights)):
        along += weights[i] * (target[i] - weights[i])
        length += (target[i] - weights[i]) * (target[i] - weights[i])
    step, low, high, rest, own = 1.0, 0.0, np.inf, costs[0], costs[1]
    for _ in range(50):
        slope, curvature = along + step * length, length + 1e-300
        for row in range(len(signs)):
            change = signs[row] * (aimed[row] - values[row])
            excess = signs[row] * values[row] + step * change - 1
            cost = own if signs[row] > 0 else rest
            pull = cost * change if excess < 0 else 0.0
            slope += pull * excess
            curvature += pull * change
        low, high = (low, step) if slope > 0 else (step, high)
        if abs(slope) <= 1e-9 * curvature * step:
            break
        step -= slope / curvature
        if not low < step < high:
            step = (low + high) / 2
    return step

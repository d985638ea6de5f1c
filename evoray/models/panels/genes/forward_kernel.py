"""Forward selection on a `GeneModel`, compiled. Arrays have a row or a value for each gene."""

import numpy as np

from evoray.compiled import kernel

FAST = {"reassoc", "contract"}
CLOSEST_PAIRS = 200


@kernel(fastmath=FAST)
def forward_path(
    residuals: np.ndarray,
    products: np.ndarray,
    means: np.ndarray,
    variance: np.ndarray,
    noise: np.ndarray,
    required: int,
    costs: np.ndarray,
    max_cost: float,
    by_value: bool,
    chosen: np.ndarray,
    factor: np.ndarray,
    distances: np.ndarray,
) -> int:
    """Fill `chosen`, and return how many genes `max_cost` allowed. See `GeneModel.paths`.

    `products` keeps rows of the residuals' Gram matrix, NaN on its diagonal until they are known.
    `means`, `variance` and `distances`, between classes, are conditioned on each chosen gene.
    """
    genes, classes = means.shape
    pairs, margins = np.empty((CLOSEST_PAIRS, 2), np.int64), np.empty(CLOSEST_PAIRS)
    for step in range(len(chosen)):
        count, nearest = _closest_pairs(distances, pairs, margins)
        near, far = pairs[nearest, 0], pairs[nearest, 1]
        now = _bound(means[0], 0.0, pairs, margins[:count], np.inf) if by_value else 0.0
        gene, best = -1, np.inf
        for other in range(required if step < required else genes):
            if variance[other] == np.inf or costs[other] > max_cost + 1e-9:
                continue
            precision = 1 / variance[other]
            loss = -((means[other, near] - means[other, far]) ** 2) * precision / 8
            # The closest pair alone bounds the sum from below, and rules most genes out.
            if classes > 2 and (by_value or loss < best):
                enough = np.inf if by_value else best
                loss = _bound(means[other], precision, pairs, margins[:count], enough)
            if by_value:
                loss = (loss - now) / max(costs[other], 1e-9)
            if loss < best:
                gene, best = other, loss
        if gene < 0:
            return step
        chosen[step], max_cost = gene, max_cost - costs[gene]
        if np.isnan(products[gene, gene]):
            for other in range(genes):
                total = 0.0
                for sample in range(residuals.shape[1]):
                    total += residuals[other, sample] * residuals[gene, sample]
                products[gene, other] = total
        # One more column of a Cholesky factor conditions every other gene on this one.
        column, scale = factor[step], 1 / np.sqrt(variance[gene])
        for other in range(genes):
            column[other] = products[gene, other] * scale
        for earlier in range(step):
            shared = factor[earlier, gene] * scale
            for other in range(genes):
                column[other] -= shared * factor[earlier, other]
        column[gene], variance[gene] = 0.0, np.inf
        for a in range(classes):
            shift = means[gene, a] * scale
            for b in range(a):
                distances[a, b] += (shift - means[gene, b] * scale) ** 2
            for other in range(genes):
                means[other, a] -= column[other] * shift
        for other in range(genes):
            variance[other] = max(variance[other] - column[other] ** 2, noise[other])
    return len(chosen)


@kernel(fastmath=FAST)
def _closest_pairs(
    distances: np.ndarray, pairs: np.ndarray, margins: np.ndarray
) -> tuple[int, int]:
    """Fill in the pairs of classes that matter, and how much further apart than the closest.

    Returns their number, and which is the closest.
    """
    count = farthest = nearest = 0
    for a in range(len(distances)):
        for b in range(a):
            if count == len(pairs) and distances[a, b] >= margins[farthest]:
                continue
            slot = count if count < len(pairs) else farthest
            pairs[slot, 0], pairs[slot, 1], margins[slot] = a, b, distances[a, b]
            count = max(count, slot + 1)
            for other in range(count if count == len(pairs) else 0):
                farthest = other if margins[other] > margins[farthest] else farthest
    for other in range(count):
        nearest = other if margins[other] < margins[nearest] else nearest
    least = margins[nearest]
    for other in range(count):
        margins[other] -= least
    return count, nearest


@kernel(fastmath=FAST)
def _bound(
    means: np.ndarray, precision: float, pairs: np.ndarray, margins: np.ndarray, enough: float
) -> float:
    """The log of the error bound with one more gene, less a constant. It stops at `enough`."""
    total, limit = 1e-300, np.exp(enough)
    for pair in range(len(margins)):
        gap = means[pairs[pair, 0]] - means[pairs[pair, 1]]
        total += np.exp(-(margins[pair] + gap * gap * precision) / 8)
        if total > limit:
            break
    return np.log(total)

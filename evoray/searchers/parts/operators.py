"""Steps that population searchers share."""

import numpy as np

BLOCK = 16_384


def fittest(points: np.ndarray, losses: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The best `count` distinct points, best first. Earlier rows win ties."""
    order = losses.argsort(kind="stable")
    ranked = losses[order]
    if (ranked[1:] == ranked[:-1]).any():
        # Copies would crowd out variety. Equal sums of coordinates find them cheaply.
        sums = points.sum(axis=1)
        order = np.lexsort((sums, losses))
        sums = sums[order]
        copies = np.zeros(len(order), dtype=bool)
        copies[order[1:]] = sums[1:] == sums[:-1]
        order = np.lexsort((losses, copies))
    order = order[:count]
    return points[order], losses[order]


def keep_better(
    points: np.ndarray, losses: np.ndarray, trials: np.ndarray, trial_losses: np.ndarray
) -> None:
    """Replace in place each point whose trial is no worse: ties cross plateaus."""
    better = (trial_losses <= losses).nonzero()[0]
    points[better] = trials.take(better, axis=0)
    np.minimum(losses, trial_losses, out=losses)


def others(rng: np.random.Generator, count: int) -> np.ndarray:
    """For each of `count` members, the index of a different one."""
    return (np.arange(count) + rng.integers(1, count, count)) % count


def has_collapsed(points: np.ndarray, tolerance: float = 1e-11) -> bool:
    """Whether the members have met in one point, so that only a restart finds anything new."""
    first = points[0]
    if abs(first[0] - points[-1, 0]) > tolerance:
        return False
    return bool(np.abs(points - first).max() <= tolerance)


def blocks(points: np.ndarray) -> list[slice]:
    """Runs of rows small enough for a chain of array steps to stay in the processor's cache."""
    rows = max(BLOCK // points.shape[1], 1)
    return [slice(first, first + rows) for first in range(0, len(points), rows)]

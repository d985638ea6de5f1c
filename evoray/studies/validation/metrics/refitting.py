"""Room in an interval for the final model, which has more samples than the folds' models.

Where those disagree, it is better than they are, by about what averaging them would gain. It also
differs from its expectation by about as much. So only an interval's better end moves.
"""

from collections.abc import Callable

import numpy as np

from evoray.studies.validation.metrics.intervals import Estimate, Z

# The least headroom, as shares of an interval's width. They were set by simulation.
LEAST_FOR_CONCORDANCE = 1 / 7
STEADY, UNKNOWN, ERRATIC = 1 / 10, 1 / 4, 1 / 3
ROOM_FOR_GAINS = 2
"""A gain has no least headroom, so it gets this multiple of the measured one."""


def least_for_numbers(predicted: np.ndarray) -> float:
    """The repeats' share of the predictions' variance, which shrinking them does not hide."""
    if len(predicted) == 1 or not predicted.var():
        return UNKNOWN
    return float(np.clip(predicted.var(axis=0, ddof=1).mean() / predicted.var(), STEADY, ERRATIC))


def headroom(
    score: Callable[[np.ndarray], Estimate], predicted: np.ndarray, least: float, sign: int = 1
) -> float:
    """How much better the mean of endless repeats would score. `sign` is -1 for an error."""
    repeats, (value, low, high) = len(predicted), score(predicted)
    averaged = score(np.broadcast_to(predicted.mean(axis=0), predicted.shape)).value
    return max(for_endless(sign * (averaged - value), repeats), least * (high - low))


def for_endless(gain: float, repeats: int) -> float:
    """The gain from averaging endless repeats, given that from averaging a few."""
    return gain * repeats / max(repeats - 1, 1)


def extended(estimate: Estimate, room: float, best: float) -> Estimate:
    """With its end on the side of `best` moved for `room`, but not past `best`."""
    value, low, high = estimate
    if not room > 0:
        return estimate
    if best >= value:
        return Estimate(
            value, low, min(value + room + float(np.hypot(high - value, Z * room)), best)
        )
    return Estimate(value, max(value - room - float(np.hypot(value - low, Z * room)), best), high)

"""How good runs are at every budget: best-so-far curves and times to reach targets."""

import numpy as np

from evoray.search.trace import Trace

ERROR_TARGETS = np.logspace(2, -8, 51)
"""Distances from a known optimum, as in the COCO platform. The last one counts as solved."""
GRID_POINTS = 80
TICKS = 1000
"""By the clock, a trace counts these parts of the deadline in place of evaluations."""


def log_grid(budget: int) -> np.ndarray:
    """Numbers of evaluations from 1 to `budget`, evenly spread on a log axis."""
    return np.unique(np.rint(np.geomspace(1, budget, GRID_POINTS)).astype(int))


def relative_targets(traces: list[Trace]) -> np.ndarray:
    """Targets where no optimum is known: 100% down to 0.1% of the way from the best loss that
    any run found to the median first loss."""
    found = [trace.losses for trace in traces if len(trace.losses)]
    if not found:
        return np.zeros(len(ERROR_TARGETS))
    first = quartiles(np.array([losses[0] for losses in found]))[1]
    best = min(losses[-1] for losses in found)
    return best + (first - best) * np.logspace(0, -3, len(ERROR_TARGETS))


def quartiles(losses: np.ndarray) -> np.ndarray:
    """The three quartiles along the first axis, where a run with no result is infinitely bad."""
    ordered = np.sort(losses, axis=0)
    positions = (len(ordered) - 1) * np.array([0.25, 0.5, 0.75])
    below, above = ordered[np.floor(positions).astype(int)], ordered[np.ceil(positions).astype(int)]
    weights = (positions % 1).reshape(-1, *[1] * (ordered.ndim - 1))
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(above), above, below + (above - below) * weights)


def area(hits: np.ndarray, budget: int) -> float:
    """The mean share of targets reached, over log(evaluations) from 1 to `budget`."""
    if budget == 1:
        return float(np.mean(hits <= 1))
    return float(np.mean(1 - np.log(np.minimum(hits, budget)) / np.log(budget)))

"""What stopped evaluations would have come to, for those who learn from a whole history."""

from collections import defaultdict

import numpy as np

from evoray.search.history import History
from evoray.search.outcomes import OK, STOPPED

MOST_CURVES = 2000


def with_estimates(history: History, ids: np.ndarray) -> np.ndarray:
    """`history.signed(ids)`, with a loss for each stopped evaluation that has a curve.

    That is its forecast. One that another rule stopped has none, and gets its last report plus
    what finished evaluations usually gained from that step on. Neither beats the best.
    """
    signed, status = history.signed(ids), history.status[ids]
    stopped = np.flatnonzero(status == STOPPED).tolist()
    if not stopped or signed.shape[1] > 1:
        return signed
    losses = [history.forecasts.get(ids[row], (np.inf,))[0] for row in stopped]
    usual = _usual_gains(history, ids[status == OK]) if np.inf in losses else {}
    [sign] = history.turned(np.ones(1)).tolist()
    for at, row in enumerate(stopped):
        if losses[at] == np.inf and (steps := history.steps.get(ids[row])):
            step, value = steps[-1]
            losses[at] = sign * (value + usual.get(step, 0))
    worse = np.maximum(losses, np.nextafter(history.best_loss, np.inf))
    signed[stopped, 0] = np.fmin(worse, np.inf)
    return signed


def _usual_gains(history: History, finished: np.ndarray) -> dict[float, float]:
    gains = defaultdict(list)
    for evaluation in finished[:MOST_CURVES].tolist():
        for step, value in history.steps.get(evaluation, ()):
            gains[step].append(history.values[evaluation, 0] - value)
    return {step: float(np.median(gained)) for step, gained in gains.items()}

"""The end of a noisy search: the luckiest points are evaluated again, then the winner alone."""

from collections.abc import Iterator

import numpy as np

from evoray.search.history import History
from evoray.spaces.base import row_keys

MAX_FINALISTS = 10
MAX_RESERVE = 1000
FINALS_SHARE = 0.2


def reserve_for(budget: int) -> int:
    """How many evaluations the finals take."""
    return 0 if budget < 5 else min(max(budget // 5, 3), MAX_RESERVE)


def early_reserve(evaluations: int, timed: bool) -> int:
    """The finals of a search that ends after `evaluations`. Only the clock makes them very few."""
    return max(round(evaluations * FINALS_SHARE / (1 - FINALS_SHARE)), 3 if timed else 45)


def finals(history: History, count: int) -> Iterator[np.ndarray]:
    """Yield the points of each round; the last round repeats the winner.

    Only that round gives the reported mean, since earlier ones chose the winner for its luck.
    """
    last_round = min(max(count // 3, 3), count)
    race = count - last_round
    finalists = _leaders(history, max(min(race // 3, MAX_FINALISTS), 1))
    winner = finalists[:1]
    if race:
        first, entrant = history.admitted, np.arange(race) % len(finalists)
        yield finalists[entrant]
        ids = slice(first, first + race)
        losses = history.losses(ids, history.signed(ids))[:, 0]
        means = [_mean_of_finite(losses[entrant == index]) for index in range(len(finalists))]
        winner = finalists[[np.argmin(means)]]
    yield winner.repeat(last_round, axis=0)


def _mean_of_finite(losses: np.ndarray) -> float:
    finite = losses[np.isfinite(losses)]
    return finite.mean() if len(finite) else np.inf


def _leaders(history: History, count: int) -> np.ndarray:
    """The `count` best points that differ in value."""
    space = history.space
    leaders: dict[bytes, np.ndarray] = {}
    for index in history.order(slice(history.committed))[: 100 * count].tolist():
        point = history.points.take([index])
        leaders.setdefault(row_keys(space.codes(space.scale(point)))[0], point)
        if len(leaders) == count:
            break
    return np.concatenate(list(leaders.values()))

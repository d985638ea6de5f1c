"""The evaluations of a history that stand out."""

from collections.abc import Collection

import numpy as np

from evoray.search.history import History
from evoray.search.outcomes import OK
from evoray.spaces.base import row_keys


def best_ids(history: History, count: int) -> list[int]:
    """The best successes that count, best first."""
    best = history.order(slice(history.committed))
    best = best[history.status[best] == OK]
    if history.values.shape[1] > 1 and len(best):
        from moocore import pareto_rank

        fronts = pareto_rank(history.losses(best, history.signed(best)))
        # Every so many along the fronts, since the first would all lie at one end.
        best = best[fronts <= np.sort(fronts)[:count][-1]]
        best = best[:: max(len(best) // count, 1)]
    return best[:count].tolist()


def ranking(losses: np.ndarray, violations: np.ndarray) -> np.ndarray:
    """Rows from best to worst. With several objectives, front by front, each in a mixed order."""
    violations = np.where(np.isfinite(losses[:, 0]), violations, np.inf)
    if losses.shape[1] == 1 or not (feasible := violations == 0).any():
        return np.lexsort((losses[:, 0], violations))
    from moocore import pareto_rank

    fronts = np.zeros(len(losses))
    fronts[feasible] = pareto_rank(losses[feasible])
    return np.lexsort((np.random.default_rng(0).random(len(losses)), fronts, violations))


class Front:
    """The feasible evaluations that no other beats. It goes on from its last answer."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._forget()

    def _forget(self) -> None:
        self._unbeaten, self._shape = np.empty(0, np.int64), self._history.shape
        self._stop = 0
        self._open: set[int] = set()

    def among(self, stop: int, open_ids: Collection[int]) -> np.ndarray:
        """Of the ids below `stop` that are not open: each point once, best first."""
        history, space = self._history, self._history.space
        is_later = stop >= self._stop and all(i >= self._stop or i in self._open for i in open_ids)
        if not (is_later and history.shape is self._shape and self._feasible(self._unbeaten).all()):
            self._forget()
        new = np.r_[np.array(sorted(self._open), np.int64), self._stop : stop]
        new = new[self._feasible(new) & ~np.isin(new, list(open_ids))]
        ids = np.r_[self._unbeaten, new]
        losses = history.signed(ids)
        unbeaten = _is_unbeaten(losses)
        ids = ids[unbeaten][np.lexsort([ids[unbeaten], *losses[unbeaten].T[::-1]])]
        self._unbeaten, self._stop, self._open = ids, stop, set(open_ids)
        keys = row_keys(space.codes(space.exact(history.points.take(ids))))
        once = dict(zip(reversed(keys), ids[::-1].tolist(), strict=True))
        return ids if len(once) == len(ids) else ids[np.isin(ids, list(once.values()))]

    def _feasible(self, ids: np.ndarray) -> np.ndarray:
        return (self._history.status[ids] == OK) & (self._history.violation[ids] == 0)


def _is_unbeaten(losses: np.ndarray) -> np.ndarray:
    if losses.shape[1] == 1 or not len(losses):
        return losses[:, 0] == losses.min(initial=np.inf)
    from moocore import is_nondominated

    return is_nondominated(losses, keep_weakly=True)

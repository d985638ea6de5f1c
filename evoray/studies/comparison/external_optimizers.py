"""Another library's optimizer, held to the rules that evoray's searchers keep.

Its points are clipped to the space, counted, and answered from the cache in a finite space.
If it stops early it is started again on a new seed; if it runs on it is cut off.
"""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from evoray.errors import InputError, ObjectiveError
from evoray.search.failures import require_usable_answers
from evoray.search.history import History
from evoray.search.objective import Objective
from evoray.search.population import FRUITLESS_POINTS
from evoray.search.settings import Settings
from evoray.spaces import Box
from evoray.spaces.base import row_keys
from evoray.studies.comparison.user_errors import describe_error

SIGNATURE = "(func, lower, upper, budget, seed)"
HOPELESS_AFTER = 100
"""A run ends when this many evaluations gave no value."""
STALE_POINTS = 1000
"""After this many cached points in a row, the optimizer is started again."""


class _Stop(BaseException):
    """Not an Exception, so that an optimizer that skips failed evaluations cannot skip this."""


def evaluate_batch(objective: Objective, history: History, first: int, points: np.ndarray) -> None:
    rows = objective.rows or len(points)
    for start in range(0, len(points), rows):
        history.record(objective(first + start, points[start : start + rows]))
    require_usable_answers(history)


class Allowance:
    """One run's budget. The optimizer sees a Box as it is, and any other space as a unit cube."""

    def __init__(self, objective: Objective, settings: Settings) -> None:
        self._objective, self._space, self._seed = objective, settings.space, settings.seed
        self._limit = min(settings.budget, self._space.size)
        self._history = History(self._space, settings.maximize, settings.constrained)
        cube = Box(np.zeros(self._space.dim), 1.0)
        self._box = self._space if isinstance(self._space, Box) else cube
        self._cache: dict[bytes, int] | None = {} if math.isfinite(self._space.size) else None
        self._proposed = self._stale = 0
        self._stopping = False

    def spend_with(self, run: Callable[..., object]) -> History:
        history, seed, seeds = self._history, self._seed, np.random.default_rng(self._seed)
        while not self._over and self._stale < FRUITLESS_POINTS:
            proposed, self._stopping = self._proposed, False
            bounds = self._box.lower.copy(), self._box.upper.copy()
            try:
                run(self._func(), *bounds, int(self._limit) - history.admitted, seed)
            except _Stop:
                pass
            except (InputError, ObjectiveError):
                raise
            except Exception as error:
                # Compiled libraries turn `_Stop` into an error of their own.
                if not self._stopping:
                    hint = "" if self._proposed else f"; it is called as run{SIGNATURE}"
                    raise InputError(describe_error("the optimizer", error) + hint) from error
            if self._proposed == proposed:
                if history.admitted:
                    break  # What is left is less than it can use, such as a whole generation.
                raise InputError("the optimizer never called func in this process")
            seed = int(seeds.integers(2**31))
        return history

    def _func(self) -> Callable[[Any], Any]:
        # A closure, because libraries that deep-copy their objective leave functions alone.
        # The lock also keeps it from being pickled to a process where nothing would count.
        lock = threading.Lock()

        def func(x: Any) -> Any:
            """The loss of one point, or of each row of a 2-D array."""
            given = np.asarray(x, dtype=float)
            if given.ndim > 2 or np.atleast_1d(given).shape[-1] != self._space.dim:
                expected = f"{self._space.dim} numbers, or rows of them"
                raise InputError(f"func takes {expected}, not the shape {given.shape}")
            with lock:
                losses = self._losses(given.reshape(-1, self._space.dim))
            return losses if given.ndim == 2 else float(losses[0])

        return func

    @property
    def _over(self) -> bool:
        spent = self._history.admitted
        return spent >= self._limit or (spent >= HOPELESS_AFTER and self._history.best is None)

    def _losses(self, rows: np.ndarray) -> np.ndarray:
        history, stale_before = self._history, self._stale
        self._stop_if(self._stopping or self._over)
        self._proposed += len(rows)
        # fmax also takes the NaN of a diverged optimizer to the lower bound.
        points = np.minimum(np.fmax(self._box.unscale(rows), 0.0), 1.0)
        first, room = history.admitted, int(self._limit) - history.admitted
        ids: slice | np.ndarray = slice(first, first + len(points))
        if self._cache is not None:
            ids, points = self._look_up(self._cache, points, first)
            self._stale = 0 if len(points) else self._stale + len(rows)
        if len(points):
            history.admit(points[:room])
            evaluate_batch(self._objective, history, first, points[:room])
        stalled = self._stale // STALE_POINTS > stale_before // STALE_POINTS
        history.commit(history.admitted)
        self._stop_if(len(points) > room or stalled)
        return history.losses(ids, history.signed(ids))[:, 0]

    def _look_up(
        self, cache: dict[bytes, int], points: np.ndarray, first: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The evaluation that answers each point, and the points that are new."""
        keys = row_keys(self._space.codes(self._space.scale(points)))
        ids = np.array([cache.setdefault(key, len(cache)) for key in keys], dtype=np.int64)
        distinct, rows = np.unique(ids, return_index=True)
        return ids, points[rows[distinct >= first]]

    def _stop_if(self, condition: bool) -> None:
        if condition:
            self._stopping = True
            raise _Stop

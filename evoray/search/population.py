"""One searcher's generator, checked at every step and started again when it ends or stalls."""

import math
from dataclasses import dataclass

import numpy as np

from evoray.cluster.threads import limit_threads
from evoray.errors import InputError
from evoray.searchers.protocol import STALE_BATCHES, PopulationState, Proposals, Searcher, Task
from evoray.spaces import Space

FRUITLESS_POINTS = 20_000
"""A population gives up once this many points in a row, over several restarts, were all cached."""
FRUITLESS_RESTARTS = 3


@dataclass(eq=False)
class Population:
    searcher: Searcher
    space: Space
    _seed: np.random.SeedSequence
    state: PopulationState
    _start: np.ndarray | None
    losses: np.ndarray | None = None
    _proposals: Proposals | None = None
    _stale_batches = _stale_points = _stale_restarts = 0

    @property
    def exhausted(self) -> bool:
        return self._stale_restarts > FRUITLESS_RESTARTS and self._stale_points > min(
            FRUITLESS_POINTS, 30 * self.space.size
        )

    def restarted(self, start: np.ndarray) -> "Population":
        return Population(self.searcher, self.space, self._seed, self.state, start)

    def propose(self) -> np.ndarray:
        """The next batch, clipped to the cube, given the `losses` of the last."""
        # Limited anew each time, since a searcher may have imported another BLAS.
        with limit_threads(1):
            return self._step()

    def _step(self) -> np.ndarray:
        if self._proposals is not None and self._stale_batches < self._patience():
            try:
                return self._checked(self._proposals.send(self.losses))  # type: ignore[arg-type]
            except StopIteration:
                pass
        return self._restart()

    def _patience(self) -> int:
        # After a fruitless restart, fresh random points are the quickest way to anything new.
        return 1 if self._stale_restarts > 1 else STALE_BATCHES

    def _restart(self) -> np.ndarray:
        rng = np.random.default_rng(self._seed.spawn(1)[0])
        task, self._start = Task(self.space, rng, self.state, self._start), None
        self._stale_batches = 0
        self._stale_restarts += 1
        self._proposals = self.searcher.run(task)
        if not hasattr(self._proposals, "send"):
            raise InputError(f"{self._name}.run must be a generator that yields points")
        return self._checked(next(self._proposals, None))

    def account(self, proposed: int, new: int) -> None:
        self.state.used += new
        if new:
            self._stale_batches = self._stale_points = self._stale_restarts = 0
        else:
            self._stale_batches += 1
            self._stale_points += proposed

    @property
    def _name(self) -> str:
        return type(self.searcher).__name__

    def _checked(self, proposed: np.ndarray | None) -> np.ndarray:
        points = np.asarray(proposed, dtype=float)
        if points.ndim != 2 or points.shape[1] != self.space.dim or not len(points):
            got = "nothing" if proposed is None else f"the shape {points.shape}"
            raise InputError(f"{self._name} must yield (n, {self.space.dim}) points, not {got}")
        points = points.clip(0.0, 1.0)
        if math.isnan(np.vdot(points, points)):
            raise InputError(f"{self._name} proposed a point that holds NaN")
        return points

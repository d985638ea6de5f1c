"""A simulated cluster: evaluations run at once in this process, and only their time is made up."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from evoray.cluster.chunks import Done
from evoray.cluster.pool import Pool
from evoray.errors import InputError, check_count
from evoray.search.objective import Objective
from evoray.spaces import Space
from evoray.studies.comparison.contenders import name_of
from evoray.studies.comparison.user_errors import naming_errors

USUAL_SPREAD = 0.8
MAX_WORKERS, MAX_EVALUATIONS = 100_000, 10_000_000
TRIAL_POINTS = 300

Durations = Callable[[Any, np.random.Generator], float]


def log_normal(point: Any, rng: np.random.Generator) -> float:
    """With a mean of 1. The slowest of 64 takes about five times that."""
    return rng.lognormal(-(USUAL_SPREAD**2) / 2, USUAL_SPREAD)


@dataclass(frozen=True)
class Measured:
    seconds: np.ndarray

    def __call__(self, point: Any, rng: np.random.Generator) -> float:
        return self.seconds[rng.integers(len(self.seconds))]


@dataclass(frozen=True)
class Clock:
    workers: int
    deadline: float
    durations: Durations
    asynchronous: bool

    def duration(self, point: Any, rng: np.random.Generator) -> float:
        with naming_errors("durations"):
            duration = self.durations(point, rng)
        if not (isinstance(duration, Real) and 0 < float(duration) < math.inf):
            raise InputError(f"`durations=` must give a number above 0, not {duration!r:.80}")
        return float(duration)

    def budget(self, space: Space) -> int:
        """How many evaluations of random points the workers would finish by the deadline."""
        if isinstance(self.durations, Measured):
            mean = self.durations.seconds.mean()
        elif self.durations is log_normal:
            mean = 1.0
        else:
            rng = np.random.default_rng(0)
            points = space.decode(space.sample(rng, TRIAL_POINTS))
            mean = np.mean([self.duration(point, rng) for point in points])
        count = math.ceil(self.workers * self.deadline / mean)
        if count > MAX_EVALUATIONS:
            raise InputError(
                f"{self.workers:,} workers would make {count:,} evaluations by the deadline, and a "
                f"run has at most {MAX_EVALUATIONS:,}; is `deadline=` in the unit of `durations=`?"
            )
        return count

    def describe(self) -> dict[str, Any]:
        if isinstance(self.durations, Measured):
            seconds = self.durations.seconds
            model = f"drawn from {len(seconds):,} with a mean of {seconds.mean():.3g}"
        elif self.durations is log_normal:
            model = f"log-normal with a mean of 1 and a sigma of {USUAL_SPREAD}"
        else:
            model = f"given by {name_of(self.durations)}"
        return {"deadline": self.deadline, "durations": model, "asynchronous": self.asynchronous}


def as_clocks(workers: Any, deadline: Any, durations: Any, asynchronous: bool) -> list[Clock]:
    """One for each number of workers; none for a comparison by evaluations."""
    if workers is None:
        if deadline is not None or durations is not None:
            raise InputError("`deadline=` and `durations=` describe a cluster: give `workers=` too")
        return []
    if not (isinstance(deadline, Real) and 0 < float(deadline) < math.inf):
        raise InputError(
            f"`workers=` needs `deadline=`, a time above 0, not {deadline!r}. Unless `durations=` "
            "is given, its unit is one mean evaluation"
        )
    sizes = list(workers) if isinstance(workers, Iterable) else [workers]
    sizes = [check_count("workers", size, 1, MAX_WORKERS) for size in sizes or [None]]
    model = log_normal if durations is None else durations
    model = model if callable(model) else Measured(_seconds(model))
    return [Clock(size, float(deadline), model, asynchronous) for size in dict.fromkeys(sizes)]


def _seconds(durations: Any) -> np.ndarray:
    try:
        seconds = np.asarray(durations, dtype=float).ravel()
    except (TypeError, ValueError):
        seconds = np.empty(0)
    if not (len(seconds) and np.isfinite(seconds).all() and seconds.min() > 0):
        raise InputError(
            "`durations=` must be times above 0, or a function of a point and a random generator, "
            f"not {durations!r:.80}"
        )
    return seconds


class DeadlinePassed(Exception):
    pass


class SimulatedPool(Pool):
    """An outcome's `finished` is on the simulated clock. A searcher's thinking takes no time."""

    def __init__(self, objective: Objective, clock: Clock, seed: int) -> None:
        super().__init__(objective, "inline", expected=0)
        self._objective, self._clock = objective, clock
        self._rng = np.random.default_rng([seed, 2])  # apart from the searcher's own draws
        self._queued: deque[tuple[int, np.ndarray]] = deque()
        self._running: list[tuple[float, int, float, np.ndarray]] = []
        self._now = self._worked = 0.0

    @property
    def busy(self) -> float:
        """The share of the workers' time until the deadline that went into evaluations."""
        return self._worked / (self._clock.workers * self._clock.deadline)

    def demand(self) -> tuple[int | None, int]:
        workers = self._clock.workers
        return max(workers - len(self._running) - len(self._queued), 0), workers

    def submit(self, first: int, items: Any) -> None:
        self._queued.extend(enumerate(items[:, None], first))

    def collect(self, timeout: float) -> list[Done]:
        clock = self._clock
        while self._queued and len(self._running) < clock.workers:
            evaluation, point = self._queued.popleft()
            duration = clock.duration(self._objective.space.decode(point)[0], self._rng)
            heapq.heappush(self._running, (self._now + duration, evaluation, duration, point))
            self._worked += min(duration, clock.deadline - self._now)
        self._now, evaluation, duration, point = heapq.heappop(self._running)
        if self._now > clock.deadline:
            raise DeadlinePassed
        outcomes = self._objective(evaluation, point)
        outcomes.seconds, outcomes.finished = duration, self._now
        return [Done(evaluation, point, outcomes, duration)]

    def run_apart(self, jobs: Any) -> list[Done]:
        return [Done(first, items, self._objective(first, items), 0.0) for first, items in jobs]

"""Differential evolution with success-history adaptation (L-SHADE; Tanabe and Fukunaga, 2014)."""

from dataclasses import dataclass

import numpy as np

from evoray.searchers.population import has_collapsed, keep_better, others
from evoray.searchers.protocol import Proposals, Task
from evoray.searchers.settings import check_between, check_size
from evoray.searchers.unordered import Unordered

MEMORY = 5
SMALLEST = 6


@dataclass(frozen=True)
class DE:
    """Steps towards one of the best `elite` share and along the difference of two members.

    Step sizes and crossover rates follow those that succeeded lately. A `population` that is
    given stays fixed; otherwise it is set by the budget and shrinks as that is spent.
    """

    population: int | None = None
    elite: float = 0.15

    def __post_init__(self) -> None:
        if self.population is not None:
            check_size("population", self.population, 4)
        check_between("elite", self.elite, 0, 1)

    def run(self, task: Task) -> Proposals:
        rng, unordered = task.rng, Unordered(task)
        first_size = self.population or int(
            np.clip(0.7 * task.budget**0.5, SMALLEST, min(18 * task.dim, 400))
        )
        points = task.first_points(first_size)
        losses = np.array((yield points))
        archive = points.copy()
        memory = np.tile([0.5, 0.8], (MEMORY, 1))
        turn = 0
        while not has_collapsed(points):
            size = len(points)
            order = losses.argsort()
            picks = rng.random((5, size))
            means = memory[(picks[0] * MEMORY).astype(np.intp)]
            # A Cauchy draw, cut off at zero.
            floor = np.arctan(-10 * means[:, 0])
            scales = means[:, 0] + 0.1 * np.tan(floor + picks[1] * (np.pi / 2 - floor))
            scales = np.minimum(scales, 1)
            rates = (means[:, 1] + 0.1 * rng.standard_normal(size)).clip(0, 1)
            leaders = points[order[(picks[2] * max(self.elite * size, 2)).astype(np.intp)]]
            partners = points[others(rng, size)]
            if unordered.everywhere:
                trials = np.empty_like(points)
            else:
                pool = np.concatenate([points, archive])
                trials = leaders - points
                trials += partners
                trials -= pool[(picks[3] * len(pool)).astype(np.intp)]
                crossed = rng.random(points.shape, dtype=np.float32) < rates[:, None]
                crossed[np.arange(size), (picks[4] * task.dim).astype(np.intp)] = True
                trials *= scales[:, None]
                trials *= crossed
                trials += points
                outside = np.flatnonzero((trials < 0) | (trials > 1))
                trials.put(outside, (points.take(outside) + (trials.take(outside) > 1)) / 2)
            unordered.vary(trials, points, leaders, rates[:, None])
            trial_losses = yield trials

            won = np.flatnonzero(trial_losses < losses)
            if len(won):
                with np.errstate(over="ignore"):
                    gains = np.minimum(losses[won] - trial_losses[won], 1e300)
                gains /= gains.max()
                memory[turn] = _lehmer(scales[won], gains), _lehmer(rates[won], gains)
                turn = (turn + 1) % MEMORY
                archive[rng.integers(len(archive), size=len(won))] = points[won]
            keep_better(points, losses, trials, trial_losses)
            if self.population is None:
                size = round(first_size + (SMALLEST - first_size) * task.progress)
                if size < len(points):
                    kept = losses.argsort()[:size]
                    points, losses, archive = points[kept], losses[kept], archive[:size]


def _lehmer(values: np.ndarray, weights: np.ndarray) -> float:
    """A weighted mean that leans towards large values, against selection's drift to small ones."""
    weighted = weights * values
    return float(weighted @ values / max(weighted.sum(), 1e-300))

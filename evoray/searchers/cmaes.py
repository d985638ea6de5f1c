"""CMA-ES, restarted with a growing population (Auger and Hansen, 2005)."""

import math
from dataclasses import dataclass

import numpy as np

from evoray.searchers.gaussian import Gaussian
from evoray.searchers.population import fittest
from evoray.searchers.protocol import Proposals, Task
from evoray.searchers.settings import check_between, check_size
from evoray.searchers.unordered import Unordered

MARGIN = 0.05
MAX_GROWTH = 256


def usual_population(dim: int) -> int:
    return 4 + int(3 * math.log(dim))


@dataclass(frozen=True)
class CMAES:
    """Samples a normal distribution that learns the scale and slant of the landscape.

    `population` defaults to 4 + 3 ln(dim) and is multiplied by `growth` at each restart.
    `sigma` is the first step size, as a share of each range.
    """

    population: int | None = None
    sigma: float = 0.2
    growth: float = 2.0

    def __post_init__(self) -> None:
        if self.population is not None:
            check_size("population", self.population, 4)
        check_between("sigma", self.sigma, 1e-9, 1)
        check_between("growth", self.growth, 1, 10)

    def run(self, task: Task) -> Proposals:
        size = first_size = self.population or usual_population(task.dim)
        if len(task.start):
            losses = yield task.start.copy()
            centre = task.start[losses.argmin()]
            yield from converge(task, centre, self.sigma, size)
            size = int(size * self.growth)
        while True:
            yield from converge(task, random_centre(task), self.sigma, size)
            size = min(int(size * self.growth), MAX_GROWTH * first_size)


def random_centre(task: Task) -> np.ndarray:
    """A random point away from the walls."""
    point = task.space.sample(task.rng, 1)[0]
    return np.where(task.space.unordered, point, 0.1 + 0.8 * point)


def converge(task: Task, centre: np.ndarray, sigma: float, size: int) -> Proposals:
    """One run of CMA-ES from `centre`, until it has nothing more to gain."""
    rng, unordered = task.rng, Unordered(task)
    ordered = np.flatnonzero(~task.space.unordered)
    gaussian = Gaussian(unfold(centre[ordered]), sigma, size) if len(ordered) else None
    levels = task.space.levels[ordered]
    # Without a floor on their spread, integers freeze long before the reals have settled.
    jitter = np.where(levels > 0, 1 / np.maximum(levels, 1), 0) if levels.any() else None
    elite, elite_losses = centre[None], np.array([np.inf])
    points = task.space.sample(rng, size)
    bests: list[float] = []
    while True:
        if gaussian:
            points[:, ordered] = fold(gaussian.sample(rng))
        if jitter is not None:
            moves = rng.choice([-1, 1], (size, len(ordered))) * jitter
            points[:, ordered] += moves * (rng.random(moves.shape) < 0.2 / len(ordered))
        if len(unordered.columns) and bests:
            unordered.vary(points, *elite[rng.integers(len(elite), size=(2, size))])
        losses = yield points.clip(0, 1)
        if len(unordered.columns):
            elite, elite_losses = fittest(
                np.concatenate([points, elite]), np.concatenate([losses, elite_losses]), size // 3
            )
        bests.append(float(losses.min()))
        if gaussian:
            gaussian.update(losses.argsort(kind="stable"))
            deviations = gaussian.deviations
            if not 1e-13 < deviations.max() < 10 or gaussian.scales.min() < 1e-8 * gaussian.scales.max():
                return
        if _stagnant(bests, 10 + 30 * task.dim // size + 20 * len(unordered.columns)):
            return


def _stagnant(bests: list[float], window: int) -> bool:
    """Whether the generations' best losses have gone flat, or stopped falling."""
    if len(bests) < window or len(bests) % 5:
        return False
    recent = bests[-window:]
    low, high = min(recent), max(recent)
    if low == high or high - low <= 1e-13 * abs(low):
        return True
    span = max(2 * window, len(bests) // 5)
    return len(bests) >= 2 * span and bool(
        np.median(bests[-span // 2 :]) >= np.median(bests[-2 * span : -span])
    )


def fold(points: np.ndarray) -> np.ndarray:
    """Mirror all of space into the cube, smoothly, so that an optimum on a wall is a bowl."""
    if points.min() >= MARGIN and points.max() <= 1 - MARGIN:
        return points
    width = 1 + 2 * MARGIN
    mirrored = width - np.abs((points + MARGIN) % (2 * width) - width)
    wall = np.minimum(mirrored, width - mirrored)
    gap = np.where(wall < 2 * MARGIN, wall**2 / (4 * MARGIN), wall - MARGIN)
    return np.where(mirrored < width / 2, gap, 1 - gap)


def unfold(point: np.ndarray) -> np.ndarray:
    """The inverse of `fold`."""
    gap = np.minimum(point, 1 - point)
    gap = np.where(gap < MARGIN, np.sqrt(4 * MARGIN * gap) - MARGIN, gap)
    return np.where(point < 0.5, gap, 1 - gap)

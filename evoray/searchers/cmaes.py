"""CMA-ES, restarted with a growing population (Auger and Hansen, 2005)."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.covariance import Gaussian
from evoray.searchers.parts.operators import fittest
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import MAX_POPULATION, Proposals, Task

LARGEST_GROWN = 2000


def usual_population(dim: int) -> int:
    return 4 + int(3 * math.log(dim))


def grown(size: int, factor: float = 2) -> int:
    return max(size, min(int(size * factor), LARGEST_GROWN))


@dataclass(frozen=True)
class CMAES:
    """Samples a normal distribution that learns the scale and slant of the landscape.

    `population` defaults to 4 + 3 ln(dim) and is multiplied by `growth` at each restart.
    `sigma` is the first step size, as a share of each range.
    """

    population: int | None = None
    sigma: float = 0.15
    growth: float = 2.0

    def __post_init__(self) -> None:
        if self.population is not None:
            check_count("population", self.population, 4, MAX_POPULATION)
        check_between("sigma", self.sigma, 1e-9, 1)
        check_between("growth", self.growth, 1, 10)

    def run(self, task: Task) -> Proposals:
        size = self.population or usual_population(task.dim)
        centre, record = random_centre(task), math.inf
        if len(task.start):
            losses = yield task.start.copy()
            centre = task.start[losses.argmin()]
        while True:
            record = min(record, (yield from converge(task, centre, self.sigma, size, record)))
            centre, size = random_centre(task), grown(size, self.growth)


def random_centre(task: Task) -> np.ndarray:
    """A random point away from the walls."""
    point = task.space.sample(task.rng, 1)[0]
    return np.where(task.space.unordered, point, 0.1 + 0.8 * point)


def converge(
    task: Task, centre: np.ndarray, sigma: float, size: int, record: float = math.inf
) -> Generator[np.ndarray, np.ndarray, float]:
    """One run from `centre`, until it settles or clearly will not beat the loss `record`."""
    rng, unordered = task.rng, Unordered(task)
    ordered = np.flatnonzero(~task.space.unordered)
    gaussian = Gaussian(centre[ordered], sigma, size) if len(ordered) else None
    levels = task.space.levels[ordered]
    level_widths = np.where(levels > 0, 1 / np.maximum(levels, 1), 0)
    elite, elite_losses = centre[None], np.array([math.inf])
    window = 10 + (20 * task.dim + 100 * len(unordered.columns)) // size
    bests: list[float] = []
    sound = task.start[0] if len(task.start) else None
    while not _has_stalled(bests, window, record):
        points = np.empty((size, task.dim))
        if gaussian:
            points[:, ordered] = gaussian.sample(rng)
        if levels.any():
            # Without these hops, integers freeze long before the reals have settled.
            draws = rng.uniform(-1, 1, (size, len(ordered)))
            hops = np.sign(draws) * level_widths * (np.abs(draws) < 0.2 / np.count_nonzero(levels))
            points[:, ordered] = np.clip(points[:, ordered] + hops, 0, 1)
        if len(unordered.columns):
            parents, donors = elite[rng.integers(len(elite), size=(2, size))]
            changes = task.dim if elite_losses[0] == math.inf and not len(task.start) else 1
            losses = yield unordered.vary(points, parents, donors, changes=changes)
            elite, elite_losses = fittest(
                np.concatenate([points, elite]), np.concatenate([losses, elite_losses]), size // 3
            )
        else:
            losses = yield points
        bests.append(float(losses.min()))
        if bests[-1] < math.inf:
            sound = points[losses.argmin()]
        if gaussian and bests[-1] == math.inf and sound is not None:
            # Failures give no direction, so draw back towards a point that worked.
            gaussian.mean, gaussian.sigma = sound[ordered], gaussian.sigma / 2
        elif gaussian:
            gaussian.update(losses)
            if gaussian.is_degenerate:
                break
    return min(bests)


def _has_stalled(bests: list[float], window: int, record: float) -> bool:
    """Whether the generations' best losses have gone flat, or stopped falling."""
    if len(bests) < window or len(bests) % 3:
        return False
    low, high = min(bests[-window:]), max(bests[-window:])
    if low == high or high - low <= max(1e-12 * abs(low), 0.01 * (low - record)):
        return True
    span = max(window, len(bests) // 10)
    if len(bests) < 4 * span:
        return False
    return sorted(bests[-span:])[span // 2] >= sorted(bests[-4 * span : -2 * span])[span]

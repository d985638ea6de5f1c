"""CMA-ES, restarted with a growing population (Auger and Hansen, 2005)."""

import math
from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.covariance import Gaussian
from evoray.searchers.parts.generations import Evolution, Generations
from evoray.searchers.parts.operators import cell_widths, fittest
from evoray.searchers.parts.quadratic import CHEAP_DIM, MOST_DIM, Quadratic
from evoray.searchers.parts.team import Lane, Plan, Team, Turn, look_at
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.parts.warm import spread
from evoray.searchers.protocol import MAX_POPULATION, AsynchronousSearcher, State, Task

LARGEST_GROWN = 2000


def usual_population(dim: int) -> int:
    return 4 + int(3 * math.log(dim))


def population_for(workers: float) -> int:
    """Results arrive workers / population generations late, and only large samples bear that."""
    return int(1.7 * workers**0.75)


def grown(size: int, factor: float = 2) -> int:
    return max(size, min(int(size * factor), LARGEST_GROWN))


@dataclass(frozen=True)
class CMAES(AsynchronousSearcher):
    """Active CMA-ES with restarts: samples a normal distribution whose covariance it adapts.

    Args:
        population: The points per generation. By default 4 + 3 ln(dim).
        sigma: The first step size, as a share of each range.
        growth: The factor by which the population grows at each restart.
    """

    population: int | None = None
    sigma: float = 0.15
    growth: float = 2.0

    def __post_init__(self) -> None:
        if self.population is not None:
            check_count("population", self.population, 4, MAX_POPULATION)
        check_between("sigma", self.sigma, 1e-9, 1)
        check_between("growth", self.growth, 1, 10)

    def start(self, task: Task) -> State:
        team = Team(task, task.start[0] if len(task.start) else random_centre(task))
        team.lanes.append(Lane(self._restarts(task, team)))
        return team

    def _restarts(self, task: Task, team: Team) -> Plan:
        size = self.population or usual_population(task.dim)
        if len(task.start):
            yield look_at(task.start)
        centre, record = team.point, math.inf
        sigma = spread(task, centre, size, self.sigma)
        while True:
            yield (turn := Turn(Generations(converge(task, centre, sigma, size, record))))
            centre, sigma, size = random_centre(task), self.sigma, grown(size, self.growth)
            record = min(record, turn.least)


def random_centre(task: Task) -> np.ndarray:
    """A random point away from the walls."""
    point = task.space.sample(task.rng, 1)[0]
    return np.where(task.space.unordered, point, 0.1 + 0.8 * point)


def converge(
    task: Task,
    centre: np.ndarray,
    sigma: float,
    size: int,
    record: float = math.inf,
    modelled: bool = False,
    width: float = math.inf,
) -> Evolution:
    """One run from `centre`, until it settles or clearly will not beat the loss `record`.

    It plans for `width` workers at most. If `modelled`, a quadratic model guides its samples.
    """
    rng, unordered = task.rng, Unordered(task)
    ordered = ~task.space.unordered if len(unordered.columns) else slice(None)
    gaussian = None if unordered.everywhere else Gaussian(centre[ordered], sigma)
    levels = task.space.levels[ordered]
    level_widths = cell_widths(levels)
    integers = np.count_nonzero(levels)
    elite, elite_losses = centre[None], np.array([math.inf])
    bests: list[float] = []
    sound = task.start[0] if len(task.start) else None
    may_model = modelled and len(levels) <= MOST_DIM and not task.noisy
    model = Quadratic(gaussian) if gaussian and may_model else None
    while True:
        count = max(size, population_for(min(task.workers, width)))
        if _has_stalled(
            bests, 10 + (20 * task.dim + 100 * len(unordered.columns)) // count, record
        ):
            return
        points = np.empty((count, task.dim))
        # A large fit costs more than many quick evaluations, but those are not spread over workers.
        guide = model if task.workers > 1 or len(levels) <= CHEAP_DIM else None
        source = guide or gaussian
        samples = source.sample(rng, count) if source else points[:, :0]
        points[:, ordered] = samples.clip(0, 1)
        if integers:
            # Without these hops, integers freeze long before the reals have settled.
            draws = rng.uniform(-1, 1, (count, len(levels)))
            hops = np.sign(draws) * level_widths * (np.abs(draws) < 0.2 / integers)
            points[:, ordered] = np.clip(points[:, ordered] + hops, 0, 1)
        if len(unordered.columns):
            parents, donors = elite[rng.integers(len(elite), size=(2, count))]
            changes = task.dim if elite_losses[0] == math.inf and not len(task.start) else 1
            unordered.vary(points, parents, donors, changes=changes)
        points, losses, _, [samples], _ = yield points, samples
        if not len(losses):
            continue
        if guide:
            guide.observe(points[:, ordered], losses)
        if len(unordered.columns):
            elite, elite_losses = fittest(
                np.concatenate([points, elite]), np.concatenate([losses, elite_losses]), count // 3
            )
        bests.append(float(losses.min()))
        if bests[-1] < math.inf:
            sound = points[losses.argmin()]
        if gaussian and bests[-1] == math.inf and sound is not None:
            # Failures give no direction, so draw back towards a point that worked.
            gaussian.mean, gaussian.sigma = sound[ordered], gaussian.sigma / 2
        elif gaussian:
            gaussian.update(samples, losses)
            if gaussian.is_degenerate:
                return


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

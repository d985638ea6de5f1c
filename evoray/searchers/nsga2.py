"""NSGA-II, for several objectives (Deb, Pratap, Agarwal and Meyarivan, 2002)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import Task


@dataclass(frozen=True)
class NSGA2(Generational):
    """NSGA-II, for several objectives: the least dominated and least crowded members survive.

    Args:
        population: The number of members.
        crossover_index: A larger value keeps crossed children nearer their parents.
        mutation_index: A larger value makes mutations smaller.
    """

    multi_objective: ClassVar[bool] = True

    population: int = 100
    crossover_index: float = 15.0
    mutation_index: float = 20.0

    def __post_init__(self) -> None:
        check_count("population", self.population, 2, 5000)
        check_between("crossover_index", self.crossover_index, 0, 1000)
        check_between("mutation_index", self.mutation_index, 0, 1000)

    def evolve(self, task: Task) -> Evolution:
        size, rng, unordered = self.population, task.rng, Unordered(task)
        points, losses, *_ = yield (task.first_points(size),)
        while not len(losses):
            points, losses, *_ = yield (task.space.sample(rng, size),)
        losses = losses.reshape(len(points), -1)
        while True:
            order = survivors(losses, min(size, len(losses)))
            points, losses = points[order], losses[order]
            mothers, fathers = points[rng.integers(len(points), size=(2, 2, size)).min(axis=0)]
            if unordered.everywhere:
                children = np.empty_like(mothers)
            else:
                children = self.breed(rng, mothers, fathers)
            arrived = yield (unordered.vary(children, mothers, fathers),)
            if len(arrived.losses):
                points = np.concatenate([arrived.points, points])
                losses = np.concatenate([arrived.losses.reshape(-1, losses.shape[1]), losses])

    def breed(
        self, rng: np.random.Generator, mothers: np.ndarray, fathers: np.ndarray
    ) -> np.ndarray:
        """Simulated binary crossover of half the coordinates, then polynomial mutation."""
        draws, sides = rng.random((2, *mothers.shape))
        spread = np.where(draws < 0.5, 2 * draws, 0.5 / (1 - draws))
        spread = np.copysign(spread ** (1 / (self.crossover_index + 1)), sides - 0.25)
        crossed = (mothers + fathers + spread * (mothers - fathers)) / 2
        children = np.where(sides < 0.5, crossed, mothers)
        draws = rng.uniform(-1, 1, len(children))
        steps = np.copysign(1 - np.abs(draws) ** (1 / (self.mutation_index + 1)), draws)
        children.flat[rng.integers(children.size, size=len(steps))] += steps
        return children.clip(0, 1, out=children)


def survivors(losses: np.ndarray, count: int) -> np.ndarray:
    """The best `count` rows: front by front, and the least crowded first within a front."""
    no_worse = np.ones((len(losses), len(losses)), dtype=bool)
    for column in np.ascontiguousarray(losses.T):
        no_worse &= column[:, None] <= column
    # Of equal rows the first beats the rest, or copies would fill the first front.
    beats = no_worse & (~no_worse.T | ~np.tri(len(losses), dtype=bool))
    defeats, chosen = beats.sum(axis=0, dtype=np.int16), []
    while count > 0:
        front = np.flatnonzero(defeats == 0)
        defeats -= beats[front].sum(axis=0, dtype=np.int16)
        defeats[front] = -1
        if len(front) > 2:
            front = front[np.argsort(-crowding(losses[front]), kind="stable")]
        chosen.append(front[:count])
        count -= len(front)
    return np.concatenate(chosen)


def crowding(losses: np.ndarray) -> np.ndarray:
    """The summed gaps between each row's neighbours, as shares of each objective's range."""
    distances = np.zeros(len(losses))
    for column in losses.T.clip(-1e300, 1e300):
        order = column.argsort(kind="stable")
        ranked = column[order]
        if ranked[-1] > ranked[0]:
            distances[order[1:-1]] += (ranked[2:] - ranked[:-2]) / (ranked[-1] - ranked[0])
            distances[order[[0, -1]]] = np.inf
    return distances

"""Evolutionary programming (Fogel; Yao, Liu and Lin, 1999)."""

from dataclasses import dataclass

import numpy as np

from evoray.errors import check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.parts.operators import founders
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.parts.warm import spread
from evoray.searchers.protocol import MAX_POPULATION, Task


@dataclass(frozen=True)
class EP(Generational):
    """Evolutionary programming: mutation with self-adaptive steps, and no crossover.

    Args:
        population: The number of parents, each of which has one child per generation.
        opponents: How many rivals each parent and child meets in the tournament for survival.
    """

    population: int = 20
    opponents: int = 10

    def __post_init__(self) -> None:
        check_count("population", self.population, 2, MAX_POPULATION)
        check_count("opponents", self.opponents, 1, 100)

    def evolve(self, task: Task) -> Evolution:
        size, rng, unordered = self.population, task.rng, Unordered(task)
        shared_rate, own_rate = (2 * task.dim) ** -0.5, (2 * task.dim**0.5) ** -0.5
        steps = np.full((size, task.dim), spread(task, task.start[:1], size, 0.2))
        points, losses = yield from founders(task, size, steps)
        while steps.max() > 1e-11:
            change = shared_rate * rng.standard_normal((size, 1))
            change = change + own_rate * rng.standard_normal(points.shape)
            child_steps = np.minimum(steps * np.exp(change), 0.5)
            children = np.clip(points + child_steps * rng.standard_normal(points.shape), 0, 1)
            unordered.vary(children, points)
            children, child_losses, _, [child_steps], _ = yield children, child_steps
            losses = np.concatenate([child_losses, losses])
            survivors = self._tournament(rng, losses)
            points = np.concatenate([children, points])[survivors]
            steps = np.concatenate([child_steps, steps])[survivors]
            losses = losses[survivors]

    def _tournament(self, rng: np.random.Generator, losses: np.ndarray) -> np.ndarray:
        rivals = losses[rng.integers(len(losses), size=(len(losses), self.opponents))]
        defeats = (rivals < losses[:, None]).sum(axis=1)
        return np.lexsort((losses, defeats))[: self.population]

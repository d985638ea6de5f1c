"""A genetic algorithm."""

from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.parts.operators import fittest, founders, has_collapsed
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import MAX_POPULATION, Task


@dataclass(frozen=True)
class GA(Generational):
    """A genetic algorithm in which the best of the parents and children survive.

    Args:
        population: The number of members.
        tournament: How many members compete to be each parent.
        mutations: The mean number of a child's coordinates that mutate.
    """

    population: int = 40
    tournament: int = 2
    mutations: float = 1.0

    def __post_init__(self) -> None:
        check_count("population", self.population, 2, MAX_POPULATION)
        check_count("tournament", self.tournament, 1, MAX_POPULATION)
        check_between("mutations", self.mutations, 0, 1000)

    def evolve(self, task: Task) -> Evolution:
        size, rng, unordered = self.population, task.rng, Unordered(task)
        points, losses = fittest(*(yield from founders(task, size)), size)
        while not has_collapsed(points):
            # Members are sorted, so a tournament's winner is the least of uniform ranks.
            winners = size * (1 - (1 - rng.random((2, size))) ** (1 / self.tournament))
            mothers, fathers = points[winners.astype(np.intp)]
            if unordered.everywhere:
                children = np.empty_like(mothers)
            else:
                children = self._blend(rng, mothers, fathers)
            unordered.vary(children, mothers, fathers, changes=self.mutations)
            children, child_losses, *_ = yield (children,)
            points, losses = fittest(
                np.concatenate([children, points]), np.concatenate([child_losses, losses]), size
            )

    def _blend(
        self, rng: np.random.Generator, mothers: np.ndarray, fathers: np.ndarray
    ) -> np.ndarray:
        """Blend crossover, then mutation by steps of every size."""
        size = len(mothers)
        weights = rng.uniform(-0.5, 1.5, mothers.shape)
        # Half the children stay on the line through their parents, which follows slanted valleys.
        weights[: size // 2] = rng.uniform(-1, 2, (size // 2, 1))
        children = mothers + weights * (fathers - mothers)
        count = rng.poisson(size * self.mutations)
        steps = rng.standard_normal(count) * 10 ** rng.uniform(-4, 0, count)
        children.flat[rng.integers(children.size, size=count)] += steps
        return children.clip(0, 1, out=children)

"""Random search, the baseline."""

from dataclasses import dataclass
from typing import ClassVar

from evoray.errors import check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.protocol import MAX_POPULATION, Task


@dataclass(frozen=True)
class Random(Generational):
    """Random search: independent draws from the space, `population` at a time."""

    any_objectives: ClassVar[bool] = True

    population: int = 100

    def __post_init__(self) -> None:
        check_count("population", self.population, 1, MAX_POPULATION)

    def evolve(self, task: Task) -> Evolution:
        yield (task.first_points(self.population),)
        while True:
            yield (task.space.sample(task.rng, self.population),)

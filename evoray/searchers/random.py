"""Random search, the baseline."""

from dataclasses import dataclass

from evoray.searchers.protocol import Proposals, Task
from evoray.searchers.settings import check_size


@dataclass(frozen=True)
class Random:
    """Independent draws from the space, `population` at a time."""

    population: int = 100

    def __post_init__(self) -> None:
        check_size("population", self.population)

    def run(self, task: Task) -> Proposals:
        yield task.first_points(self.population)
        while True:
            yield task.space.sample(task.rng, self.population)

"""The default searcher."""

from dataclasses import dataclass

from evoray.searchers.ga import GA
from evoray.searchers.protocol import Proposals, Task


@dataclass(frozen=True)
class Auto:
    """Chooses a method from the space and the budget."""

    def run(self, task: Task) -> Proposals:
        return GA(population=min(max(task.budget // 12, 4), 40)).run(task)

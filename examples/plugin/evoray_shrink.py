"""An evoray plugin. After `pip install .`, searcher="shrink" works everywhere."""

from dataclasses import dataclass

import numpy as np

from evoray.searchers import Proposals, Task, Unordered


@dataclass(frozen=True)
class Shrink:
    """Samples around the best point, with steps that shrink as the budget is spent."""

    population: int = 20

    def run(self, task: Task) -> Proposals:
        unordered = Unordered(task)
        points = task.first_points(self.population)
        best, best_loss = points[0], np.inf
        while True:
            losses = yield points
            if losses.min() <= best_loss:
                best, best_loss = points[losses.argmin()], losses.min()
            parents = np.tile(best, (self.population, 1))
            points = task.rng.normal(parents, 0.2 * (1 - task.progress) ** 2).clip(0, 1)
            unordered.vary(points, parents)

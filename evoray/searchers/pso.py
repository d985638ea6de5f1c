"""Particle swarm optimization (Kennedy and Eberhart, 1995)."""

from dataclasses import dataclass

import numpy as np

from evoray.searchers.population import has_collapsed, keep_better
from evoray.searchers.protocol import Proposals, Task
from evoray.searchers.settings import check_between, check_size
from evoray.searchers.unordered import Unordered


@dataclass(frozen=True)
class PSO:
    """Each particle is drawn to its own best point (`cognitive`) and the swarm's (`social`)."""

    population: int = 40
    inertia: float = 0.6
    cognitive: float = 1.7
    social: float = 1.5

    def __post_init__(self) -> None:
        check_size("population", self.population, 2)
        check_between("inertia", self.inertia, 0, 1)
        check_between("cognitive", self.cognitive, 0, 4)
        check_between("social", self.social, 0, 4)

    def run(self, task: Task) -> Proposals:
        rng, unordered = task.rng, Unordered(task)
        points = task.first_points(self.population)
        bests, best_losses = points.copy(), np.array((yield points))
        velocities = np.zeros_like(points)
        while not has_collapsed(bests):
            leader = bests[best_losses.argmin()]
            if not unordered.everywhere:
                pulls = rng.random((2, *points.shape))
                velocities *= self.inertia
                velocities += self.cognitive * pulls[0] * (bests - points)
                velocities += self.social * pulls[1] * (leader - points)
                moved = np.clip(points + velocities, 0, 1)
                points, velocities = moved, moved - points
            unordered.vary(points, bests, leader)
            keep_better(bests, best_losses, points, (yield points))

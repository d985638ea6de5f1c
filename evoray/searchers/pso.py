"""Particle swarm optimization (Kennedy and Eberhart, 1995)."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from evoray.searchers.population import (
    DRAW_LEVELS,
    blocks,
    coarse_draws,
    has_collapsed,
    keep_better,
)
from evoray.searchers.protocol import Proposals, Task
from evoray.searchers.settings import check_between, check_size
from evoray.searchers.unordered import Unordered

TURNS = 5


@dataclass(frozen=True)
class PSO:
    """Each particle is drawn to its own best point (`cognitive`) and the swarm's (`social`).

    A fifth of the swarm, in turn, tries the swarm's best with one coordinate changed instead,
    which frees it from local minima (the elitist learning of Zhan and others, 2009).
    """

    population: int = 20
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
        points, velocities = points.copy(), np.zeros_like(points)
        for generation in count():
            if has_collapsed(bests):
                return
            leader = bests[best_losses.argmin()]
            if unordered.everywhere:
                trials = np.empty_like(points)
            else:
                self._fly(rng, points, velocities, bests, leader)
                trials = points.copy()
                _probe(rng, trials[generation % TURNS :: TURNS], leader)
            unordered.vary(trials, bests, leader)
            keep_better(bests, best_losses, trials, (yield trials))

    def _fly(
        self,
        rng: np.random.Generator,
        points: np.ndarray,
        velocities: np.ndarray,
        bests: np.ndarray,
        leader: np.ndarray,
    ) -> None:
        velocities *= self.inertia
        for rows in blocks(points):
            place, velocity = points[rows], velocities[rows]
            pulls = coarse_draws(rng, (2, *place.shape))
            for pull, goal, strength in zip(
                pulls, (bests[rows], leader), (self.cognitive, self.social), strict=True
            ):
                push = goal - place
                push *= pull
                push *= strength / DRAW_LEVELS
                velocity += push
            place += velocity
            # Bouncing, since a particle that stops at a wall tends to stay there.
            outside = np.flatnonzero((place < 0) | (place > 1))
            if len(outside):
                velocity.ravel()[outside] *= -0.5
                place.clip(0, 1, out=place)


def _probe(rng: np.random.Generator, trials: np.ndarray, leader: np.ndarray) -> None:
    columns, sizes = rng.random((2, len(trials)))
    columns = (columns * len(leader)).astype(np.intp)
    steps = rng.standard_normal(len(trials)) * 0.5 * 0.06**sizes
    trials[:] = leader
    trials[np.arange(len(trials)), columns] = (leader[columns] + steps).clip(0, 1)

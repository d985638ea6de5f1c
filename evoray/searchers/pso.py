"""Particle swarm optimization (Kennedy and Eberhart, 1995)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.parts.operators import blocks, founders, has_collapsed, keep_better
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import MAX_POPULATION, Task

TURNS = 5


@dataclass(frozen=True)
class PSO(Generational):
    """Particle swarm optimization.

    A fifth of the swarm, in turn, tries the swarm's best point with one coordinate changed, which
    frees it from local minima (the elitist learning of Zhan and others, 2009).

    Args:
        population: The number of particles.
        inertia: The share of its velocity that a particle keeps.
        cognitive: The pull towards the particle's own best point.
        social: The pull towards the swarm's best point.
    """

    population: int = 20
    inertia: float = 0.6
    cognitive: float = 1.7
    social: float = 1.5

    def __post_init__(self) -> None:
        check_count("population", self.population, 2, MAX_POPULATION)
        check_between("inertia", self.inertia, 0, 1)
        check_between("cognitive", self.cognitive, 0, 4)
        check_between("social", self.social, 0, 4)

    def evolve(self, task: Task) -> Evolution:
        rng, unordered = task.rng, Unordered(task)
        bests, best_losses = yield from founders(task, self.population)
        points, velocities = bests.copy(), np.zeros_like(bests)
        parts = [(points[b], velocities[b], bests[b]) for b in blocks(points)]
        pulls, gaps = np.empty((2, *parts[0][0].shape))
        probes = _probes(rng, *points.shape)
        while not has_collapsed(bests):
            leader = bests[best_losses.argmin()]
            for place, velocity, best in () if unordered.everywhere else parts:
                velocity *= self.inertia
                for goal, weight in (best, self.cognitive), (leader, self.social):
                    pull = np.subtract(goal, place, out=gaps[: len(place)])
                    pull *= rng.random(out=pulls[: len(place)])
                    pull *= weight
                    velocity += pull
                place += velocity
                if place.min() < 0 or place.max() > 1:
                    _bounce(place, velocity)
            trials = points.copy()
            if not unordered.everywhere:
                scouts, cells, steps = next(probes)
                trials[scouts] = leader
                trials.put(cells, _inside(trials.take(cells) + steps))
            arrived = yield (unordered.vary(trials, bests, leader),)
            keep_better(bests, best_losses, arrived.rows, arrived)


def _inside(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, 0.0), 1.0)


def _bounce(points: np.ndarray, velocities: np.ndarray) -> None:
    """A particle that only stopped at a wall would tend to stay there."""
    cells = ((points < 0) | (points > 1)).ravel().nonzero()[0]
    points.put(cells, points.take(cells) > 1)
    velocities.put(cells, velocities.take(cells) * -0.5)


def _probes(
    rng: np.random.Generator, size: int, dim: int
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each generation: the rows whose turn it is, a flat index in each, and its step."""
    turns = [slice(turn, None, TURNS) for turn in range(TURNS)]
    while True:
        shape = 8, size
        cells = rng.integers(dim, size=shape) + dim * np.arange(size)
        steps = rng.standard_normal(shape) * 0.5 * 0.06 ** rng.random(shape)
        for round_cells, round_steps in zip(cells, steps, strict=True):
            for rows in turns:
                yield rows, round_cells[rows], round_steps[rows]

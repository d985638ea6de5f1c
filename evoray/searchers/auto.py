"""The default searcher: a chain of methods chosen from the space and the budget."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from evoray.errors import check_count
from evoray.searchers.cmaes import CMAES, converge, grown, random_centre, usual_population
from evoray.searchers.de import DE
from evoray.searchers.ga import GA
from evoray.searchers.parts.coordinate_search import is_additive, search_axes
from evoray.searchers.parts.quasi_newton import QuasiNewton
from evoray.searchers.parts.unordered import MAX_CHOICES
from evoray.searchers.protocol import Proposals, Task

MODEL_BUDGET = 300
MODEL_DIM = 24
MODEL_BATCH = 4
GRADIENT_DIM = 2000
AMPLE = 300
"""Evaluations a coordinate from which population methods have time to converge."""


@dataclass(frozen=True)
class Auto:
    """Chooses and chains methods by the space, the budget, noise and constraints.

    Set `batch` to the number of evaluations that can run at once: steps that would propose
    fewer points, such as line searches, then widen to fill the workers.
    """

    batch: int = 1

    def __post_init__(self) -> None:
        check_count("batch", self.batch, 1, 256)

    def run(self, task: Task) -> Proposals:
        return Chain(task, self.batch).run()


class Chain:
    """One run of `Auto`, and the best point that its methods have found."""

    def __init__(self, task: Task, batch: int) -> None:
        self.task, self.batch = task, batch
        # Populations that began at one point would all take the same descent.
        anywhere = task.space.unordered | bool(task.population)
        self.point = np.where(anywhere, random_centre(task), 0.5)
        self.loss = math.inf
        self.may_descend = (
            not (task.space.levels.any() or task.noisy or task.constrained)
            and task.dim <= GRADIENT_DIM
            and task.budget >= 2 * task.dim + 6
        )

    def run(self) -> Proposals:
        task, levels, unordered = self.task, self.task.space.levels, self.task.space.unordered
        has_subset = unordered.sum() > MODEL_DIM // 2 or (levels[unordered] > MAX_CHOICES).any()
        if not has_subset and task.budget <= MODEL_BUDGET and task.dim <= MODEL_DIM:
            yield from self._model_based()
        if unordered.all():
            size = max(int(np.clip(0.8 * task.budget**0.5, 8, 100)), self.batch)
            yield from GA(size, mutations=0.7).run(self._child())
            return
        if levels.any() and not has_subset and task.budget >= AMPLE * task.dim:
            population = self.batch if self.batch > 16 else None
            yield from self._follow(DE(population).run(self._child(0.8)), 0.8)
        if len(task.start) and self.loss == math.inf and not (task.population and self.may_descend):
            yield from self._follow(_once(task.start.copy()))
        if self.may_descend:
            yield from self._first_descent()
        yield from self._restarts()

    def _model_based(self) -> Proposals:
        from evoray.searchers.parts.bayesian import Bayesian  # SciPy is slow to import

        task = self.task
        model = Bayesian(task, max(self.batch, MODEL_BATCH), self.point)
        if self.may_descend:
            # The more coordinates, the less a look at the whole space tells.
            yield from self._follow(model.search(max(int(task.budget / (1 + task.dim / 2)), 1)))
            yield from self._follow(self._descent().descend())
            model.observe(self.point[None], np.array([self.loss]))
        yield from self._follow(model.search(task.budget))

    def _first_descent(self) -> Proposals:
        task, descent = self.task, self._descent()
        self.may_descend = yield from descent.step()
        self.point, self.loss = descent.point, descent.loss
        if not self.may_descend:
            return
        if task.budget >= 30 * task.dim and (yield from is_additive(task, self.point, self.loss)):
            yield from self._follow(search_axes(self.point, self.loss), 0.6)
            descent = self._descent()
        yield from self._follow(descent.descend(), max(0.25, 250 * task.dim / task.budget))

    def _restarts(self) -> Proposals:
        """Ever larger CMA-ES runs, taking turns with fresh descents while those do best."""
        task, size, sigma = self.task, usual_population(self.task.dim), CMAES.sigma
        if task.budget >= AMPLE * task.dim:
            size = grown(size)
        else:
            sigma = min(sigma, task.dim**-0.5)
        size = max(size, self.batch, min(int(task.budget**0.5), 500) if task.noisy else 0)
        descents_best, descents_cost, sampling_cost = self.loss, task.used, 0
        while True:
            used = task.used
            ahead = descents_best <= self.loss + 1e-8 * abs(self.loss)
            allowance = min(sampling_cost * (1 if ahead else 0.1), 10 * AMPLE * task.dim)
            if self.may_descend and descents_cost < allowance:
                descent = QuasiNewton(random_centre(task), width=self.batch).descend()
                descents_best = min(descents_best, (yield from self._follow(descent, 0.1)))
                descents_cost += task.used - used
            else:
                centre = random_centre(task) if sampling_cost else self.point
                record = self.loss if sampling_cost else math.inf
                yield from self._follow(converge(task, centre, sigma, size, record))
                sampling_cost += max(task.used - used, 1)
                size = grown(size)

    def _descent(self) -> QuasiNewton:
        return QuasiNewton(self.point, self.loss if self.loss < math.inf else None, self.batch)

    def _child(self, share: float = 1) -> Task:
        return self.task.child(share, self.task.start if self.loss == math.inf else self.point)

    def _follow(
        self, proposals: Proposals, share: float = math.inf
    ) -> Generator[np.ndarray, np.ndarray, float]:
        """Run a method for at most `share` of the budget, and return its least loss."""
        task = self.task
        point, least = yield from task.follow(proposals, task.used + share * task.budget)
        if point is not None and least < self.loss:
            self.point, self.loss = point, least
        return least


def _once(points: np.ndarray) -> Proposals:
    yield points

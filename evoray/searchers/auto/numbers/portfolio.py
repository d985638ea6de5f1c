"""`auto` for one objective: a model opens, then descents, two populations and nudges race."""

import math

import numpy as np

from evoray.searchers.auto import discrete
from evoray.searchers.auto.numbers.bayesian import Bayesian
from evoray.searchers.auto.numbers.descents import Descents, may_descend
from evoray.searchers.auto.numbers.nudges import nudges
from evoray.searchers.auto.numbers.race import Race, Runner
from evoray.searchers.cmaes import CMAES, converge, grown, random_centre, usual_population
from evoray.searchers.de import DE, SMALLEST, planned_population
from evoray.searchers.parts.generations import Generations
from evoray.searchers.parts.team import Lane, Plan, Turn, look_at
from evoray.searchers.parts.unordered import MAX_CHOICES
from evoray.searchers.parts.warm import has_narrowed, spread
from evoray.searchers.protocol import Task

MODEL_BATCH = 4
MOST_UNORDERED = 12
MODELLED_TRAININGS = 600


def modelled_evaluations(task: Task) -> int:
    """A model's share fades as its cost grows and as other methods get the time to converge."""
    levels, unordered = task.space.levels, task.space.unordered
    has_subset = unordered.sum() > MOST_UNORDERED or (levels[unordered] > MAX_CHOICES).any()
    if has_subset or task.space.orders:
        return 0
    in_turn = task.budget / max(task.workers / 10, 1)
    share = _fading(in_turn, 100, 600) * _fading(task.budget, 600, 1800)
    share = 1 if task.by_hand else share  # Beside an experiment, no fit is costly.
    # Beside a training a model costs nothing, and most trainings will be cut short.
    count = max(share * task.budget, min(task.budget, MODELLED_TRAININGS) * task.has_curves)
    return round(count * _fading(task.dim, 20, 32))


def _fading(number: float, whole: float, none: float) -> float:
    return min(max(math.log(none / number) / math.log(none / whole), 0), 1)


def is_modelled(task: Task) -> bool:
    return modelled_evaluations(task) > 0


class Portfolio(Race):
    """A method that waits for its results leaves the free workers to the others."""

    def __init__(self, task: Task, batch: int) -> None:
        # Populations that began at one point would all take the same descent.
        anywhere = task.space.unordered | bool(task.population)
        super().__init__(task, np.where(anywhere, random_centre(task), 0.5))
        if len(task.start) and not task.population:
            self.point = task.start[0]
        self._batch, self._modelled = batch, modelled_evaluations(task)
        self._has_narrowed = has_narrowed(task)
        if self._has_narrowed:  # The model has had its say.
            self._modelled = round(
                self._modelled * max(1 - task.head_start / task.budget / 2, 0.15)
            )
        self._model: Bayesian | None = None
        self._early_results: list[tuple[np.ndarray, np.ndarray]] = []
        self._opening = Lane(self._first_turns())
        self.lanes.append(self._opening)
        if task.space.unordered.all():
            return
        self.lanes.append(Lane(self._side_runs()))
        # With its model, CMA-ES makes the best use of many workers.
        floor = 0.1 + 3 * (1 - task.workers**-0.5)
        self.enter(Runner(self._restarts(), floor=floor, closing=1.8, is_independent=True))
        if task.noisy:  # The others would chase lucky draws.
            return
        # On a large cluster it has workers to spare, and rugged problems need the breadth.
        floor = 0.1 + 3 * max(1 - (16 / task.workers) ** 0.5, 0)
        evolution = Runner(self._evolution(), floor=floor, is_independent=True)
        self.enter(evolution)
        if may_descend(task):
            descents = Descents(self, batch, self._before_descents(), evolution)
            self.enter(descents.polishing, descents.hopping)
        self.enter(Runner(self._nudges(), floor=0.04, reward=0.35))

    def _first_turns(self) -> Plan:
        task = self.task
        if not self._modelled and (len(task.start) or may_descend(task)):
            yield look_at(task.start if len(task.start) else self.point[None])
        while not (self._modelled or task.space.unordered.all()):
            yield None
        if self._modelled:
            self._model = Bayesian(task, max(self._batch, MODEL_BATCH), self)
            self._model.take_over(self._early_results, task.used)
            yield Turn(self._model, self._modelled)
        while task.space.unordered.all():
            start = task.start if self.loss == math.inf else self.point
            yield Turn(discrete.start(task.child(1, start), self._batch))

    def _tell(self, turn: Turn, points: np.ndarray, ids: np.ndarray, losses: np.ndarray) -> None:
        super()._tell(turn, points, ids, losses)
        if not self.task.has_curves:
            return
        self._modelled, opening = modelled_evaluations(self.task), self._opening.turn
        if opening and opening.state is self._model:
            opening.limit = self._modelled
        if self._model is None and self._modelled:
            self._early_results.append((points, losses))
        elif self._model and turn.state is not self._model:
            self._model.overhear(points, losses)

    def _before_descents(self) -> Plan:
        """The more coordinates, the less a model's look at the whole space tells. But among
        integers, choices or tied losses a descent does little, and waits until it ends."""
        task = self.task
        yield None
        while task.workers > 1 and self.loss == math.inf:
            yield None  # The first results may bring learning curves.
        while task.used < self._modelled / (1 + task.dim / 2) and not self._has_narrowed:
            yield None
        if self._model and (task.space.levels.any() or self._model.has_ties):
            while task.used < self._modelled:
                yield None
        while len(task.start) > 1 and (turn := self._opening.turn) and turn.running:
            yield None

    def _restarts(self) -> Plan:
        """Ever larger CMA-ES runs. The first is as wide as it has time for."""
        task, usual = self.task, usual_population(self.task.dim)
        ample = task.budget / (300 * task.dim)
        size = round(usual * min(max(ample / task.workers, 1), 3))
        size = max(size, self._batch, min(int(task.budget**0.5), 500) if task.noisy else 0)
        sigma = min(CMAES.sigma, max(ample, 1) * task.dim**-0.5)
        centre, record = self.point, math.inf
        first_sigma = spread(task, centre, size, sigma)
        if not (len(task.start) or self._modelled or task.noisy):
            # Away from the first descent; less so with many dimensions, or few rounds to return in.
            reach = min(3 / task.dim**0.5, 1) / task.workers
            aside = 0.5 + (random_centre(task) - 0.5) * reach
            centre = np.where(task.space.unordered, centre, aside)
        while True:
            yield Turn(Generations(converge(task, centre, first_sigma, size, record, True)))
            centre, record, size, first_sigma = random_centre(task), self.loss, grown(size), sigma

    def _side_runs(self) -> Plan:
        """On a large cluster a narrow run goes beside the wide one, which settles slowly."""
        task, usual = self.task, usual_population(self.task.dim)
        while True:
            width = task.workers / 4
            if width < 2 * usual:
                yield None
                continue
            run = converge(task, random_centre(task), CMAES.sigma, 4, self.loss, True, width)
            yield Turn(Generations(run), width=width)

    def _evolution(self) -> Plan:
        """It converges in time for its best point to be polished."""
        task, fewest = self.task, max(self._batch, SMALLEST)
        start = task.start if task.prior else None
        while True:
            rest, start = task.child(1, start), None
            size = max(planned_population(rest), fewest)
            yield Turn(Generations(DE().shrinking(rest, size, fewest, 0.8, self)))

    def _nudges(self) -> Plan:
        while True:
            yield Turn(Generations(nudges(self, max(self._batch, 6))))

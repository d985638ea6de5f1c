"""Any evoray searcher as an Optuna sampler."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from evoray.errors import check_count
from evoray.integrations.open_ended import OpenEnded, TrialOutcome, searcher_for
from evoray.integrations.optuna_outcomes import TrialLosses
from evoray.integrations.optuna_parameters import Parameter, random_number, space_of, value_of
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve

Point = dict[str, Any]


class OptunaSampler(BaseSampler):
    """An Optuna sampler that proposes trials with an evoray searcher.

    It learns the space from the trials' own `suggest` calls.

    Args:
        searcher: A searcher's name, or a configured searcher.
        budget: The number of trials that you expect. Searchers plan for it, and can go beyond it.
        seed: The searcher's seed.

    Examples:
        >>> study = optuna.create_study(sampler=OptunaSampler("cmaes", budget=200, seed=0))
    """

    def __init__(
        self, searcher: str | Searcher = "auto", budget: int = 100, seed: int | None = None
    ) -> None:
        resolve(searcher)
        seed = None if seed is None else check_count("seed", seed, 0)
        self.__setstate__((searcher, check_count("budget", budget), np.random.SeedSequence(seed)))

    # A copy picks the search up from the study's trials.
    def __getstate__(self) -> tuple[Any, ...]:
        return self._searcher, self._budget, self._seed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._searcher, self._budget, self._seed = state
        self._lock = threading.RLock()
        self._searches: dict[str, _StudySearch] = {}

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        # A trial's point is chosen whole and handed over value by value, which suits any space.
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        with self._lock:
            return self._search(study, trial).value(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            self._search(study, trial).finish(trial, state, values)

    def _search(self, study: Study, trial: FrozenTrial) -> "_StudySearch":
        search = self._searches.get(study.study_name)
        if search is None or trial.number in search.finished:
            # Processes that share a study and a seed start at different trials, and so differ.
            rng = np.random.default_rng([self._seed.entropy, trial.number])
            search = _StudySearch(study, self._searcher, self._budget, rng)
            self._searches[study.study_name] = search
        return search


class _StudySearch:
    """The search behind one study. It starts anew, from the best trials, when the space grows."""

    def __init__(
        self, study: Study, searcher: str | Searcher, budget: int, rng: np.random.Generator
    ) -> None:
        self._objectives = len(study.directions)
        self._searcher = searcher_for(searcher, self._objectives)
        self._budget, self._rng = budget, rng
        self._losses = TrialLosses(study.directions)
        self._parameters: dict[str, Parameter] = {}
        self._engine: OpenEnded | None = None
        self._running: dict[int, tuple[Point, OpenEnded | None]] = {}
        self.finished: dict[int, tuple[Point, TrialOutcome]] = {}

    def value(self, study: Study, trial: FrozenTrial, name: str, distribution: Any) -> Any:
        self._learn(name, distribution)
        if trial.number not in self._running:
            self._catch_up(study, trial)
            self._running[trial.number] = self._choose(trial)
        point, _ = self._running[trial.number]
        if name in point:
            return self._parameters[name].value(point[name], distribution)
        return value_of(random_number(space_of(distribution), self._rng), distribution)

    def finish(self, trial: FrozenTrial, state: TrialState, values: Any) -> None:
        proposed, source = self._running.pop(trial.number, ({}, None))
        point = dict(proposed)
        for name, distribution in trial.distributions.items():
            self._learn(name, distribution)
            if name in self._parameters and name not in proposed:
                point[name] = self._parameters[name].number(trial.params[name], distribution)
        outcome = self._losses.outcome(trial, state, values)
        self.finished[trial.number] = point, outcome
        if self._engine is None:
            return
        if source is self._engine:
            self._engine.tell(trial.number, outcome)
        else:
            self._engine.add(self._whole(point), outcome)
            if _is_enqueued(trial):
                self._engine.restart()

    def _learn(self, name: str, distribution: BaseDistribution) -> None:
        if name not in self._parameters and not distribution.single():
            self._parameters[name], self._engine = Parameter(distribution), None

    def _catch_up(self, study: Study, trial: FrozenTrial) -> None:
        """Take in the trials that finished earlier or in other processes."""
        if len(self.finished) + len(self._running) < trial.number:
            for other in study.get_trials(deepcopy=False):
                if other.state.is_finished() and other.number not in self.finished:
                    self.finish(other, other.state, other.values)

    def _choose(self, trial: FrozenTrial) -> tuple[Point, OpenEnded | None]:
        # The first trial shows what the space is, and an enqueued one has its own values.
        if _is_enqueued(trial) or not self._parameters or not (self.finished or self._running):
            return {}, None
        if self._engine is None:
            space = {name: parameter.space for name, parameter in self._parameters.items()}
            seed = int(self._rng.integers(2**63))
            self._engine = OpenEnded(space, self._searcher, self._budget, seed, self._objectives)
            for point, outcome in self.finished.values():
                self._engine.add(self._whole(point), outcome)
            self._engine.restart()
        point = self._engine.ask(trial.number)
        return ({}, None) if point is None else (point, self._engine)

    def _whole(self, point: Point) -> Point:
        """A parameter that a trial never asked for might have had any value."""
        for name, parameter in self._parameters.items():
            if name not in point:
                point[name] = random_number(parameter.space, self._rng)
        return point


def _is_enqueued(trial: FrozenTrial) -> bool:
    return bool(trial.system_attrs.get("fixed_params"))

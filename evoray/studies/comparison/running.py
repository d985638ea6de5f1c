"""One run of a comparison: one searcher on one problem, with that repeat's seed."""

import math
import time
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoray.cluster.pool import Pool
from evoray.cluster.threads import limit_threads
from evoray.errors import InputError, ObjectiveError
from evoray.search.history import History
from evoray.search.loop.asynchronous import AsynchronousEngine
from evoray.search.loop.driver import Driver, Watch
from evoray.search.loop.failures import require_usable_answers
from evoray.search.loop.ordered import OrderedEngine
from evoray.search.objective import Objective
from evoray.search.outcomes import OK
from evoray.search.result import Result
from evoray.search.settings import Settings
from evoray.search.trace import Trace
from evoray.searchers.protocol import Searcher
from evoray.spaces.mixed import as_space
from evoray.studies.comparison.anytime import ERROR_TARGETS, TICKS
from evoray.studies.comparison.clock import Clock, DeadlinePassed, SimulatedPool
from evoray.studies.comparison.contenders import Contender
from evoray.studies.comparison.external_optimizers import ExternalOptimizer, NothingToPropose
from evoray.studies.comparison.problems import Factory, Problem, build
from evoray.studies.comparison.runs import Entry, Position, Run
from evoray.studies.comparison.user_errors import naming_errors


def paired_seed(seed: int, problem: str, repeat: int) -> int:
    """It goes by the problem's name, so adding or reordering problems changes no other run."""
    entropy = [seed, zlib.crc32(problem.encode()), repeat]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)


@dataclass(frozen=True)
class Runner:
    """Makes the run at a position."""

    contenders: list[tuple[str, Contender]]
    clocks: list[Clock | None]
    """Each contender's simulated cluster."""
    factories: list[Factory]
    entries: list[Entry]
    budgets: list[list[int]]
    """For each problem, each contender's."""
    study_seed: int

    def _problem(self, position: Position) -> tuple[Problem, int]:
        index, _, repeat = position
        seed = paired_seed(self.study_seed, self.entries[index].name, repeat)
        return build(self.factories[index], repeat, seed), seed

    def __call__(self, position: Position) -> Run:
        (name, contender), entry = self.contenders[position[1]], self.entries[position[0]]
        problem, seed = self._problem(position)
        budget, clock = self.budgets[position[0]][position[1]], self.clocks[position[1]]
        started = time.perf_counter()
        try:
            history, busy = _search(contender, problem, budget, seed, clock)
            # Later on this is one run's bad luck; at the start, more likely a broken objective.
            if history.best is None and history.errors and position[2] == 0:
                reason = history.errors[min(history.errors)]
                raise ObjectiveError(f"all evaluations failed. The first: {reason}")
            run = _scored(problem, history, seed, time.perf_counter() - started, clock)
        except (InputError, ObjectiveError) as error:
            raise type(error)(f"{name} on {entry.name}: {error}") from error
        has_landmarks = position[2] == 0 and history.best is not None
        return run._replace(
            busy=busy, landmarks=_landmarks(problem, history, run) if has_landmarks else None
        )

    def measure_again(
        self, position: Position, evaluation: int, point: np.ndarray, judged: bool
    ) -> np.ndarray:
        """A landmark's violation, value and verdict, as the problem now gives them."""
        problem, seed = self._problem(position)
        objective, settings = _prepared("random", problem, 1, seed)
        outcome = objective(evaluation, point[None])
        best = settings.space.decode(point[None])[0]
        return np.hstack(
            [outcome.violation, outcome.values[0, 0], _verdict(problem, best) if judged else np.nan]
        )


def _landmarks(problem: Problem, history: History, run: Run) -> np.ndarray:
    first_success = np.argmax(history.status[: history.committed] == OK)
    ids = np.array([history.best, first_success])
    verdicts = np.array([run.score if problem.judge else np.nan, np.nan])
    outcomes = history.violation[ids], history.values[ids, 0]
    return np.column_stack([ids, *outcomes, verdicts, history.points.take(ids)])


def _prepared(
    contender: Contender | str, problem: Problem, budget: int, seed: int
) -> tuple[Objective, Settings]:
    given = problem.constraints
    constraints = [given] if callable(given) else list(given or [])
    space = as_space(problem.space)
    if not isinstance(contender, Searcher | str):
        contender = ExternalOptimizer(contender, space, seed)
    settings = Settings(space, contender, budget, seed, problem.maximize)
    settings.constrained = bool(constraints)
    return Objective(problem.objective, settings, problem.vectorized, constraints, ()), settings


def _search(
    contender: Contender, problem: Problem, budget: int, seed: int, clock: Clock | None
) -> tuple[History, float]:
    """The run that `minimize` makes with this seed, and how busy it kept a simulated cluster."""
    objective, settings = _prepared(contender, problem, budget, seed)
    engine = (AsynchronousEngine if clock and clock.asynchronous else OrderedEngine)(settings)
    if clock:
        pool: Pool = SimulatedPool(objective, clock, seed)
    else:
        pool = Pool(objective, "inline", expected=budget, fixed_chunk=objective.rows)
    try:
        with (
            pool,
            limit_threads(1),
            naming_errors("the searcher", (DeadlinePassed, NothingToPropose)),
        ):
            Driver(engine, pool, None, Watch()).run()
    except (DeadlinePassed, NothingToPropose, ObjectiveError):  # The history says what failed.
        require_usable_answers(engine.history)
        engine.halt("max_time")
    finally:
        if isinstance(settings.searcher, ExternalOptimizer):
            settings.searcher.close(engine.populations[0].losses if engine.populations else None)
    return engine.history, getattr(pool, "busy", math.nan)


def _scored(
    problem: Problem, history: History, seed: int, seconds: float, clock: Clock | None
) -> Run:
    result = Result(history, "", seed, "budget")
    if result.values.ndim > 1:
        raise InputError("a comparison takes problems with one objective")
    sign = -1 if problem.maximize else 1
    losses = np.where(result.violations == 0, sign * result.values, np.nan)
    value = score = result.value if result.feasible else math.nan
    if problem.optimum is not None:
        losses = np.maximum(losses - sign * problem.optimum, ERROR_TARGETS[-1])
        score = float(np.maximum(sign * (value - problem.optimum), ERROR_TARGETS[-1]))
        if sign * (value - problem.optimum) < -1e-3 * max(1, abs(problem.optimum)):
            raise InputError(f"it found {value:g}, which beats the optimum {problem.optimum:g}")
    elif problem.judge is not None and result.feasible:
        score = _verdict(problem, result.best)
    trace = (
        _by_ticks(losses, history.finished[result.ids] / clock.deadline)
        if clock
        else Trace.of(losses)
    )
    return Run(seed, value, score, result.evaluations, result.failures, seconds, trace)


def _by_ticks(losses: np.ndarray, times: np.ndarray) -> Trace:
    """`times` are shares of the deadline."""
    least = np.full(TICKS, np.inf)
    np.fmin.at(least, np.ceil(times * TICKS).astype(int).clip(1, TICKS) - 1, losses)
    return Trace.of(least)


def _verdict(problem: Problem, best: Any) -> float:
    with naming_errors("the judge"):
        verdict = problem.judge(best) if problem.judge else math.nan
    try:
        return float(verdict)
    except (TypeError, ValueError):
        raise InputError(f"the judge must return a number, not {verdict!r:.80}") from None

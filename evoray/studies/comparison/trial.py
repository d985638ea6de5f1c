"""One run of a comparison: one searcher on one problem, with that repeat's seed."""

import math
import time
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoray.errors import InputError, ObjectiveError
from evoray.search.engine import Engine
from evoray.search.history import History
from evoray.search.objective import Objective
from evoray.search.outcomes import OK, STATUS, VALUES, VIOLATION
from evoray.search.result import Result
from evoray.search.settings import Settings
from evoray.search.trace import Trace
from evoray.searchers.protocol import Searcher
from evoray.studies.comparison.anytime import ERROR_TARGETS
from evoray.studies.comparison.contenders import Contender
from evoray.studies.comparison.external_optimizers import Allowance, evaluate_batch
from evoray.studies.comparison.problems import Factory, Problem, build
from evoray.studies.comparison.runs import Entry, Position, Run
from evoray.studies.comparison.user_errors import naming_errors


def paired_seed(seed: int, problem: str, repeat: int) -> int:
    """It goes by the problem's name, so adding or reordering problems changes no other run."""
    entropy = [seed, zlib.crc32(problem.encode()), repeat]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)


@dataclass(frozen=True)
class Trials:
    """Makes the run at a position."""

    contenders: list[tuple[str, Contender]]
    factories: list[Factory]
    entries: list[Entry]
    study_seed: int

    def _problem(self, position: Position) -> tuple[Problem, int]:
        index, _, repeat = position
        seed = paired_seed(self.study_seed, self.entries[index].name, repeat)
        return build(self.factories[index], repeat, seed), seed

    def __call__(self, position: Position) -> Run:
        (name, contender), entry = self.contenders[position[1]], self.entries[position[0]]
        problem, seed = self._problem(position)
        started = time.perf_counter()
        try:
            history = _search(contender, problem, entry.budget, seed)
            # Later on this is one run's bad luck; at the start, more likely a broken objective.
            if history.best is None and position[2] == 0:
                raise ObjectiveError(f"all evaluations failed. The first: {history.errors[0]}")
            run = _scored(problem, history, seed, time.perf_counter() - started)
        except (InputError, ObjectiveError) as error:
            raise type(error)(f"{name} on {entry.name}: {error}") from error
        return run if position[2] else run._replace(landmarks=_landmarks(problem, history, run))

    def measure_again(
        self, position: Position, evaluation: int, point: np.ndarray, judged: bool
    ) -> np.ndarray:
        """A landmark's violation, value and verdict, as the problem now gives them."""
        problem, seed = self._problem(position)
        objective, settings = _prepared("random", problem, 1, seed)
        outcome = objective(evaluation, point[None]).table[0, VIOLATION : VALUES + 1]
        best = settings.space.decode(point[None])[0]
        return np.append(outcome, _verdict(problem, best) if judged else np.nan)


def _landmarks(problem: Problem, history: History, run: Run) -> np.ndarray:
    first_success = np.argmax(history.table[: history.committed, STATUS] == OK)
    ids = np.array([history.best, first_success])
    verdicts = np.array([run.score if problem.judge else np.nan, np.nan])
    outcomes = history.table[ids, VIOLATION : VALUES + 1]
    return np.column_stack([ids, outcomes, verdicts, history.points.take(ids)])


def _prepared(
    contender: Contender | str, problem: Problem, budget: int, seed: int
) -> tuple[Objective, Settings]:
    given = problem.constraints
    constraints = [given] if callable(given) else list(given or [])
    searcher = contender if isinstance(contender, Searcher) else "random"  # a stand-in, never run
    settings = Settings(problem.space, searcher, budget, seed, problem.maximize)
    settings.constrained = bool(constraints)
    return Objective(problem.objective, settings, problem.vectorized, constraints, ()), settings


def _search(contender: Contender, problem: Problem, budget: int, seed: int) -> History:
    """The run that `minimize` makes with this seed, less its workers, journal and progress bar."""
    objective, settings = _prepared(contender, problem, budget, seed)
    if not isinstance(contender, Searcher):
        return Allowance(objective, settings).spend_with(contender)
    engine = Engine(settings)
    while not engine.stopped:
        try:
            engine.commit()
            with naming_errors("the searcher"):
                batches = engine.propose()
        except ObjectiveError:  # Nothing gave a value; the history says why.
            break
        for first, points in batches:
            evaluate_batch(objective, engine.history, first, points)
    return engine.history


def _scored(problem: Problem, history: History, seed: int, seconds: float) -> Run:
    result = Result(history, "", seed, "budget")
    if result.values.ndim > 1:
        raise InputError("a comparison takes problems with one objective")
    sign = -1 if problem.maximize else 1
    feasible = history.table[: result.evaluations, VIOLATION] == 0
    losses = np.where(feasible, sign * result.values, np.nan)
    value = score = result.value if result.feasible else math.nan
    if problem.optimum is not None:
        losses = np.maximum(losses - sign * problem.optimum, ERROR_TARGETS[-1])
        score = float(np.maximum(sign * (value - problem.optimum), ERROR_TARGETS[-1]))
        if sign * (value - problem.optimum) < -1e-3 * max(1, abs(problem.optimum)):
            raise InputError(f"it found {value:g}, which beats the optimum {problem.optimum:g}")
    elif problem.judge is not None and result.feasible:
        score = _verdict(problem, result.best)
    return Run(seed, value, score, result.evaluations, result.failures, seconds, Trace.of(losses))


def _verdict(problem: Problem, best: Any) -> float:
    with naming_errors("the judge"):
        verdict = problem.judge(best) if problem.judge else math.nan
    try:
        return float(verdict)
    except (TypeError, ValueError):
        raise InputError(f"the judge must return a number, not {verdict!r:.80}") from None

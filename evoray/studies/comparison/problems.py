"""What searchers are compared on: the user's own objectives, and the BBOB suite."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from evoray.errors import InputError, check_count, import_extra
from evoray.searchers.protocol import TOLERANCE
from evoray.spaces import Box
from evoray.studies.comparison.user_errors import naming_errors

BBOB_FUNCTIONS = range(1, 25)
MAX_BBOB_DIM = 1000
"""Each function holds dim x dim rotations, and takes time in dim cubed to set up."""
ONE_OBJECTIVE = "an optimum or a judge scores one objective; several are scored by hypervolume"


@dataclass(frozen=True)
class Problem:
    """A problem for `compare`: an objective, its space, and how a run on it is scored.

    `objective`, `space`, `vectorized`, `constraints`, `objectives`, `noisy`, `allowed` and
    `tolerance` are as in `minimize`.

    Args:
        name: The problem's name in the tables.
        maximize: Look for the highest value.
        optimum: The best possible value. Runs are then scored by their distance from it.
        judge: A function that scores a run by its best point, where larger is better: for example
            the accuracy on samples that the objective never saw.
        judged_by: The name of that score in the tables.
        reference: The worst value of interest in each of several objectives. It bounds the
            hypervolume by which a run is scored. By default it is taken from all of the runs.
    """

    objective: Callable[..., Any]
    space: Any
    name: str | None = None
    _: KW_ONLY
    maximize: bool = False
    optimum: float | None = None
    vectorized: bool | int = False
    constraints: Any = None
    judge: Callable[[Any], float] | None = None
    judged_by: str = "judge"
    objectives: Mapping[str, str] | Sequence[str] | None = None
    reference: Any = None
    noisy: bool = False
    allowed: Callable[[Any], Any] | None = None
    tolerance: float = TOLERANCE

    def __post_init__(self) -> None:
        if not callable(self.objective):
            raise InputError(
                f"a problem's objective must be a function, not {self.objective!r:.80}"
            )
        if not (self.judge is None or callable(self.judge)):
            raise InputError(f"a judge is a function of the best point, not {self.judge!r:.80}")
        if self.judged_by in ("value", "error"):
            raise InputError(f"judged_by needs a name of its own, not {self.judged_by!r}")
        if self.optimum is not None:
            if not isinstance(self.optimum, Real) or not math.isfinite(self.optimum):
                raise InputError(f"optimum must be the best value, a number, not {self.optimum!r}")
            if self.judge is not None:
                raise InputError("give a problem an optimum or a judge, not both")
        if self.reference is not None:
            if self.optimum is not None or self.judge is not None:
                raise InputError(ONE_OBJECTIVE)
            self.reference_values()

    def reference_values(self) -> list[float]:
        """In the order of the objectives; empty if there is no reference."""
        given, names = self.reference, self.objectives
        if given is None:
            return []
        if isinstance(given, Mapping):
            if not names or set(given) != set(names):
                raise InputError(f"the reference names {list(given)}, and the objectives {names}")
            given = [given[name] for name in names]
        values = list(given) if isinstance(given, Iterable) else []
        if len(values) < 2 or not all(isinstance(v, Real) and math.isfinite(v) for v in values):
            raise InputError(
                f"a reference is a number for each of several objectives, not {given!r:.80}"
            )
        return [float(value) for value in values]

    @property
    def named_objectives(self) -> int:
        """How many its names or its reference announce; only a run shows any others."""
        names = self.objectives if isinstance(self.objectives, Mapping | list | tuple) else ()
        return len(names or self.reference_values())

    @property
    def options(self) -> dict[str, Any]:
        """Those of a search that differ from the usual."""
        names = "objectives", "noisy", "allowed", "tolerance"
        given = {name: getattr(self, name) for name in names}
        return {name: value for name, value in given.items() if value != getattr(Problem, name)}

    @property
    def measure(self) -> str:
        if self.judge is not None:
            return self.judged_by
        return "value" if self.optimum is None else "error"

    def build(self, repeat: int, seed: int) -> "Problem":
        return self


@runtime_checkable
class Factory(Protocol):
    """Makes its problem where the run happens, so the problem need not pickle.

    Every searcher gets the same `repeat` and `seed`, and so the same problem.
    """

    def build(self, repeat: int, seed: int) -> Problem: ...


@dataclass(frozen=True)
class BBOB:
    """One noiseless BBOB function. Repeats take turns over `instances`; by default 1, 2, 3, ..."""

    function: int
    dim: int = 10
    instances: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if check_count("a BBOB function", self.function) not in BBOB_FUNCTIONS:
            raise InputError(f"BBOB's functions are numbered 1 to 24, not {self.function}")
        if check_count("the dimension of a BBOB function", self.dim, 2) > MAX_BBOB_DIM:
            raise InputError(f"BBOB functions can have at most {MAX_BBOB_DIM:,} dimensions")
        for instance in self.instances or ():
            check_count("a BBOB instance", instance)

    def build(self, repeat: int, seed: int) -> Problem:
        ioh = import_extra("ioh", "bbob")
        instance = self.instances[repeat % len(self.instances)] if self.instances else repeat + 1
        function = ioh.get_problem(self.function, instance, self.dim, ioh.ProblemClass.BBOB)
        return Problem(
            lambda points: function(points),  # ioh's own signature cannot be inspected
            Box(function.bounds.lb, function.bounds.ub),
            f"f{self.function} {function.meta_data.name} {self.dim}D",
            optimum=function.optimum.y,
            vectorized=True,
        )


def bbob(
    functions: int | Iterable[int] = BBOB_FUNCTIONS,
    dim: int | Iterable[int] = 10,
    instances: int | Iterable[int] | None = None,
) -> list[BBOB]:
    """Return BBOB's test functions as problems for `compare`. It needs the `bbob` extra.

    Args:
        functions: A function's number, from 1 to 24, or several.
        dim: A dimension, or several.
        instances: The instances that the repeats take in turn; by default 1, 2, 3 and so on.
    """
    chosen = None if instances is None else _several(instances)
    return [BBOB(number, size, chosen) for size in _several(dim) for number in _several(functions)]


def _several(numbers: Any) -> tuple:
    return tuple(numbers) if isinstance(numbers, Iterable) else (numbers,)


def as_factories(problems: Any) -> list[tuple[str | None, Factory]]:
    """Problems with the names that the user gave them, from one problem, a dict or nested lists."""
    if isinstance(problems, Mapping):
        return [(str(name), _as_factory(problem)) for name, problem in problems.items()]
    is_data = isinstance(problems, str) or hasattr(problems, "shape")
    if isinstance(problems, Iterable) and not (is_data or _is_pair(problems)):
        return [named for problem in problems for named in as_factories(problem)]
    return [(None, _as_factory(problems))]


def _is_pair(problem: Any) -> bool:
    return isinstance(problem, tuple | list) and len(problem) == 2 and callable(problem[0])


def _as_factory(problem: Any) -> Factory:
    if _is_pair(problem):
        return Problem(*problem)
    if not isinstance(problem, Factory):
        raise InputError(
            "a problem must be an (objective, space) pair, a Problem, a GeneSelection or one of "
            f"er.studies.bbob(), not {problem!r:.80}"
        )
    return problem


def build(factory: Factory, repeat: int, seed: int) -> Problem:
    with naming_errors(f"{type(factory).__name__}.build"):
        problem = factory.build(repeat, seed)
    if not isinstance(problem, Problem):
        raise InputError(f"{type(factory).__name__}.build must return a Problem, not {problem!r}")
    return problem

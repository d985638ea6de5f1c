"""`minimize` and `maximize`: check the arguments, then wire the loop together."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from numbers import Real
from typing import Any, TypedDict, Unpack

from evoray.cluster.cleanup import marking_programs
from evoray.cluster.placement import stays_here
from evoray.cluster.pool import Pool
from evoray.cluster.temporary import using_temporary_files
from evoray.cluster.threads import limit_threads
from evoray.errors import InputError, check_count
from evoray.progress import log
from evoray.search.command.program import Program
from evoray.search.loop.asynchronous import AsynchronousEngine
from evoray.search.loop.driver import Driver, Watch, evaluate_apart
from evoray.search.loop.ordered import OrderedEngine
from evoray.search.objective import Objective
from evoray.search.prior.adopting import adopt_prior
from evoray.search.result import Result
from evoray.search.resume.opening import resumed
from evoray.search.resume.playback import Diverged
from evoray.search.resume.recording import CONSTRAINT_NAMES, Recording
from evoray.search.settings import Settings
from evoray.search.workdirs import salvage
from evoray.searchers.protocol import Searcher
from evoray.storage.files import Location


class Options(TypedDict, total=False):
    asynchronous: bool | None
    vectorized: bool | int
    start: Any
    prior: Any
    noisy: bool
    constraints: Callable[..., Any] | Sequence[Callable[..., Any]] | None
    tolerance: float
    allowed: Callable[[Any], Any] | None
    objectives: Mapping[str, str] | Sequence[str] | None
    early_stopping: bool
    stop_at: float | None
    max_time: float | None
    callback: Callable[[Result], object] | None
    show_progress: bool | None
    cluster: str
    resources: Mapping[str, float] | None
    populations: int
    evaluation_timeout: float | None
    setup: Callable[[], Any] | None
    run_dir: Location | None
    keep: str | Sequence[str]
    accept_edits: bool
    accept_data: bool


def minimize(
    objective: Callable[..., Any],
    space: Any,
    searcher: str | Searcher = "auto",
    budget: int = 1000,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Search `space` for the point at which `objective` is lowest.

    Args:
        objective: A function of one point. It returns a number, several values for several
            objectives, or an `Outcome`. If it has parameters of these names, it also gets a `seed`,
            a new `workdir`, the `context` from `setup`, and `report(step, value)`, which ends a
            hopeless evaluation.
        space: A space such as `Box`, or a dict of spaces by parameter name.
        searcher: A searcher's name, or a configured searcher such as `PSO(population=100)`.
        budget: How many points to evaluate.
        seed: Makes the search ordered, so that it gives the same history on any number of workers.

    Keyword Args:
        asynchronous: Give a free worker a new point at once. This is the default without a seed.
        vectorized: True if the objective takes up to 256 points at a time, or another limit.
        start: A point, a list of points or rows of a history, to evaluate first and search from.
        prior: Earlier results, which cost no budget: a result, a run folder, a DataFrame, a CSV
            file or an Optuna study. The space and the searcher may have changed since.
        noisy: Turn the cache off, and confirm the best point by evaluating it again.
        constraints: Functions of a point that return values <= 0 where it is feasible.
        tolerance: How far from 0 an `Outcome`'s equalities may be; 1e-4 by default.
        allowed: A cheap test of one point. A point that fails it is not evaluated, and is free.
        objectives: "min" or "max" by name, for an objective that returns a dict or a sequence.
        early_stopping: False records what `report` gets, but stops no evaluation.
        stop_at: Stop after the batch that reaches this value.
        max_time: Stop after this many seconds.
        callback: Gets the result so far after each batch, and returns True to stop the search.
        show_progress: By default, a terminal gets a bar after one second, and a log gets a line
            now and then. False shows nothing, and True shows the bar at once.
        cluster: Where work runs: "auto", "inline", "local" (an embedded Ray) or an address.
        resources: What one evaluation needs, such as `{"CPU": 2, "GPU": 0.5}`.
        populations: How many independent populations share the budget.
        evaluation_timeout: The seconds after which an evaluation is killed and counts as failed.
        setup: A function that each worker calls once, outside `evaluation_timeout`.
        run_dir: A folder or storage URL that records the run. An existing run there is resumed.
        keep: Patterns of the files in each evaluation's `workdir` to copy into `run_dir`.
        accept_edits: Resume although the objective now gives other values.
        accept_data: Resume although its values have moved a little, as with unseeded weights.

    Returns:
        The best point, its value and the history of the search.

    Raises:
        ObjectiveError: If the objective gives no usable values, or stops giving them.
    """
    return _search(objective, space, searcher, budget, seed, options, maximize=False)


def maximize(
    objective: Callable[..., Any],
    space: Any,
    searcher: str | Searcher = "auto",
    budget: int = 1000,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Search for the highest value. The arguments are those of `minimize`."""
    return _search(objective, space, searcher, budget, seed, options, maximize=True)


def _search(
    function: Callable[..., Any],
    space: Any,
    searcher: str | Searcher,
    budget: int,
    seed: int | None,
    options: Options,
    maximize: bool,
) -> Result:
    _check(options)
    constraints, keep = _listed(options.get("constraints")), _listed(options.get("keep"))
    run_dir = options.get("run_dir")
    names = "populations", "noisy", "start", "objectives", "tolerance", "allowed"
    given: Any = {name: value for name, value in options.items() if name in names}
    run, seed, order = resumed(run_dir, seed, options.get("asynchronous"))
    given |= {"constrained": bool(constraints), "asynchronous": order}
    settings = Settings(space, searcher, budget, seed, maximize, **given)
    vectorized, setup = options.get("vectorized", False), options.get("setup")
    objective = Objective(function, settings, vectorized, constraints, keep, setup)
    if run and constraints:
        objective.keep_columns(run.settings.get(CONSTRAINT_NAMES))
    if isinstance(objective.function, Program) and stays_here(options.get("cluster", "auto")):
        objective.function.require_installed()  # On a cluster, only its workers need the program.
    settings.reports = objective.takes_report and options.get("early_stopping", True)
    _ = settings.allowed_space  # A mistake in the test shows before a folder or a cluster is made.
    adopt_prior(settings, options.get("prior"), run, objective.constraint_names)
    watch = Watch(
        options.get("stop_at"),
        time.monotonic(),
        options.get("max_time") or math.inf,
        options.get("callback"),
        options.get("show_progress"),
    )
    with ExitStack() as stack:
        pool = Pool(
            objective,
            options.get("cluster", "auto"),
            expected=settings.budget,
            resources=options.get("resources"),
            timeout=options.get("evaluation_timeout"),
            fixed_chunk=objective.rows,
            report_each=run_dir is not None,
            salvage=partial(salvage, keep) if objective.takes_workdir else None,
        )
        stack.enter_context(limit_threads(1))
        with using_temporary_files():
            stack.enter_context(marking_programs())
        recording = None
        if run_dir is not None:
            accepted = options.get("accept_edits", False), options.get("accept_data", False)
            evaluate = partial(evaluate_apart, pool)
            recording = stack.enter_context(
                Recording(run_dir, settings, objective.constraint_names, evaluate, *accepted)
            )
        # Inline nothing waits, and whole batches are quicker.
        asynchronous = settings.asynchronous and pool.on_ray
        while True:
            try:
                if recording:
                    engine = recording.engine(asynchronous)
                else:
                    engine = (AsynchronousEngine if asynchronous else OrderedEngine)(settings)
                with pool:
                    result = Driver(engine, pool, recording, watch).run()
                break
            except Diverged as error:
                assert recording is not None
                recording.go_on_from_the_best(error.evaluation)
    if result.best is not None and not result.feasible:
        log.warning("evoray: no point met the constraints; `best` is the one that came closest")
    if lacking := engine.history.first_lacking:
        log.warning(f"evoray: some evaluations count as failed, since {lacking}")
    return result


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _check(options: Options) -> None:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(
            f"unknown option {name!r}; choose from {', '.join(Options.__annotations__)}"
        )
    for name, least in ("max_time", 0), ("evaluation_timeout", 0), ("stop_at", -math.inf):
        value = options.get(name)
        if value is not None and not (isinstance(value, Real) and float(value) > least):
            raise InputError(f"{name} must be a number above {least}, not {value!r}")
    if not isinstance(options.get("vectorized", False), bool):
        check_count("vectorized", options["vectorized"])
    for name in "callback", "setup":
        if options.get(name) is not None and not callable(options.get(name)):
            raise InputError(f"{name} must be a function, not {options.get(name)!r}")
    for pattern in _listed(options.get("keep")):
        if not pattern or pattern.startswith("/") or ".." in pattern.split("/"):
            raise InputError(f"keep= takes patterns inside the workdir, not {pattern!r}")
        if options.get("run_dir") is None:
            raise InputError("keep= needs a run_dir to keep the files in")

"""Run searchers on problems with equal budgets and paired seeds."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy

from evoray._version import __version__
from evoray.cluster import run_tasks
from evoray.cluster.shipping.user_code import holds_code
from evoray.errors import InputError, check_count
from evoray.search.settings import check_budget
from evoray.spaces.mixed import as_space
from evoray.storage import fingerprint
from evoray.storage.folder import open_run
from evoray.studies.comparison import bias
from evoray.studies.comparison.clock import Clock, as_clocks
from evoray.studies.comparison.contenders import (
    Contender,
    as_contenders,
    describe,
    name_of,
    require_suited,
)
from evoray.studies.comparison.problems import Factory, as_factories, build
from evoray.studies.comparison.rechecking import adopt_plan
from evoray.studies.comparison.result import Comparison
from evoray.studies.comparison.running import Runner
from evoray.studies.comparison.runs import RUNS, Entry

MAX_RUNS = 1_000_000
USUAL_BUDGET = 1000

Budget = int | Callable[[int], int] | None


def compare(
    searchers: Any,
    problems: Any,
    budget: Budget = None,
    repeats: int = 20,
    seed: int = 0,
    *,
    workers: int | Sequence[int] | None = None,
    deadline: float | None = None,
    durations: Any = None,
    asynchronous: bool = True,
    alpha: float = 0.05,
    check_bias: bool = False,
    cluster: str = "auto",
    run_dir: Any = None,
) -> Comparison:
    """Run every searcher on every problem several times, and rank the searchers.

    Args:
        searchers: Names, configured searchers, or other libraries' optimizers as functions
            `run(func, lower, upper, budget, seed)`. A dict sets their names.
        problems: One problem or a list. A problem is an `(objective, space)` pair, a `Problem`, a
            `GeneSelection` or a member of a suite such as `bbob()`. A dict sets their names.
        budget: Evaluations per run, or a function of a problem's dimension. By default 1,000, or
            with `workers`, what they would finish by the deadline.
        repeats: How many times each searcher runs on each problem.
        seed: The source of the runs' seeds. All searchers get the same ones.
        workers: The size of a simulated cluster, or a list of sizes. Runs are then scored by what
            they have found by `deadline`.
        deadline: The simulated time that a run has, in the unit of `durations`.
        durations: How long evaluations take: a list of measured times, or a function of a point and
            a random generator. By default they are log-normal with a mean of 1.
        asynchronous: Whether the runs on a simulated cluster are asynchronous.
        alpha: The significance level of the tests.
        check_bias: Also run `origin_bias`.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.
        run_dir: A folder that records each finished run. The same call resumes the comparison, and
            may raise `repeats`.

    Returns:
        The ranks, tests and curves. Problems with several objectives are ranked by hypervolume.
    """
    check_count("repeats", repeats)
    seed = check_count("seed", seed, 0)
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise InputError(f"alpha is the tests' level, between 0 and 1, not {alpha!r}")
    given, factories = _distinct("searcher", as_contenders(searchers)), as_factories(problems)
    clocks = as_clocks(workers, deadline, durations, bool(asynchronous))
    contenders, own_clocks = _on_each(given, clocks)
    if len(contenders) * len(factories) * repeats > MAX_RUNS:
        raise InputError(f"a comparison has at most {MAX_RUNS:,} runs; lower repeats")
    planned = [_entry(name, factory, budget, clocks, given) for name, factory in factories]
    named = _distinct("problem", [(entry.name, entry) for entry, _ in planned])
    entries = [entry._replace(name=name) for name, entry in named.items()]
    descriptions = [describe(contender) for contender in contenders.values()]
    plan = Comparison(
        [*contenders], entries, int(repeats), seed, {}, float(alpha), descriptions, _versions()
    )
    if clocks:
        plan.clock = clocks[0].describe() | {"workers": [c.workers for c in clocks] * len(given)}
    makers = [factory for _, factory in factories]
    budgets = [by_clock * len(given) for _, by_clock in planned]
    runner = Runner([*contenders.items()], own_clocks, makers, entries, budgets, seed)

    # Whole repeats finish first, so that an interrupted study can already be read.
    order = np.ndindex(repeats, len(entries), len(contenders))
    positions = [(problem, searcher, repeat) for repeat, problem, searcher in order]
    with open_run(run_dir, plan.kind, partial(_settings, plan, makers)) as run:
        compute = partial(run_tasks, runner, cluster=cluster, progress="runs", total=len(positions))
        results = RUNS.complete(run, positions, compute, partial(adopt_plan, plan, runner))
        comparison = replace(plan, results=results)
        if check_bias:
            where = run and run.sub("bias")
            comparison.bias = origin_bias(given, seed=seed, cluster=cluster, run_dir=where)
        if run:
            comparison.store(run)
    return comparison


def origin_bias(
    searchers: Any,
    budget: int = bias.BUDGET,
    seed: int = 0,
    *,
    cluster: str = "auto",
    run_dir: Any = None,
) -> pd.DataFrame:
    """Test whether searchers do better when the optimum is at the origin or the box's centre.

    `budget` is the number of evaluations per run. The other arguments are as in `compare`.

    Returns:
        A table with a `verdict` for each searcher.
    """
    study = partial(compare, budget=budget, repeats=bias.REPEATS, seed=seed, cluster=cluster)
    probed = [
        study(searchers, bias.probes(place), run_dir=run_dir and f"{run_dir}/{place}")
        for place in bias.PLACES
    ]
    return bias.bias_table(probed)


def _on_each(
    contenders: dict[str, Contender], clocks: list[Clock]
) -> tuple[dict[str, Contender], list[Clock | None]]:
    """Each searcher on each size of cluster is a contender of its own."""
    own_clocks: list[Clock | None] = [*clocks] or [None]
    own_clocks *= len(contenders)
    if len(clocks) > 1:
        contenders = {
            f"{name} on {clock.workers:,}": contender
            for name, contender in contenders.items()
            for clock in clocks
        }
    return contenders, own_clocks


def _entry(
    name: str | None,
    factory: Factory,
    budget: Budget,
    clocks: list[Clock],
    contenders: dict[str, Contender],
) -> tuple[Entry, list[int]]:
    """The problem's entry, and its budget on each size of cluster."""
    problem = build(factory, 0, 0)
    space = as_space(problem.space)
    if budget is None:
        budgets = [clock.budget(space) for clock in clocks] or [USUAL_BUDGET]
    else:
        budgets = [check_budget(budget(space.dim) if callable(budget) else budget)]
        budgets *= max(len(clocks), 1)
    name = str(name or problem.name or name_of(problem.objective))
    require_suited(contenders, name, problem.named_objectives)
    return Entry(name, space.dim, max(budgets), bool(problem.maximize), problem.measure), budgets


def _distinct(what: str, named: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Number the names that come again."""
    if not named:
        raise InputError(f"there is no {what} to compare")
    distinct: dict[str, Any] = {}
    for name, item in named:
        options = chain([name], (f"{name} ({number})" for number in count(2)))
        distinct[next(option for option in options if option not in distinct)] = item
    return distinct


def _settings(plan: Comparison, factories: list[Factory]) -> dict[str, Any]:
    names = [entry.name for entry in plan.entries]
    return {
        "list of searchers": plan.searchers,
        "list of problems": names,
        "problem": dict(zip(names, map(_problem_fingerprint, factories), strict=True)),
        "budget": [entry.budget for entry in plan.entries] + ([plan.clock] if plan.clock else []),
        "seed": plan.seed,
    }


def _problem_fingerprint(factory: Factory) -> str:
    problem = build(factory, 0, 0)
    scoring: tuple = problem.maximize, problem.optimum, problem.measure
    if problem.options or problem.reference is not None:
        scoring += problem.options | {"allowed": bool(problem.allowed)}, problem.reference_values()
    settings = None if holds_code(factory) else factory
    return fingerprint(as_space(problem.space).describe(), scoring, settings)


def _versions() -> dict[str, str]:
    libraries = {"NumPy": np.__version__, "SciPy": scipy.__version__}
    return {"evoray": __version__, "Python": platform.python_version(), **libraries}

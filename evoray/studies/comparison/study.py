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
from evoray.studies.comparison.contenders import as_contenders, describe, name_of
from evoray.studies.comparison.problems import Factory, as_factories, build
from evoray.studies.comparison.rechecking import adopt_plan
from evoray.studies.comparison.result import Comparison
from evoray.studies.comparison.runs import RUNS, Entry
from evoray.studies.comparison.trial import Trials

MAX_RUNS = 1_000_000


def compare(
    searchers: Any,
    problems: Any,
    budget: int | Callable[[int], int] = 1000,
    repeats: int = 20,
    seed: int = 0,
    *,
    alpha: float = 0.05,
    check_bias: bool = False,
    cluster: str = "auto",
    run_dir: Any = None,
) -> Comparison:
    """Run every searcher on every problem `repeats` times, with `budget` evaluations a run.

    A searcher is a name, a configured object, or another library's optimizer as a function
    `run(func, lower, upper, budget, seed)`. A problem is an `(objective, space)` pair, a
    `Problem`, a `GeneSelection` or one of `bbob()`. Give either as a dict to choose the names.
    `budget` may be a function of a problem's dimension. `check_bias` adds `origin_bias`.

    With `run_dir`, each finished run is kept: the same call resumes, and may raise `repeats`.
    """
    check_count("repeats", repeats)
    seed = check_count("seed", seed, 0)
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise InputError(f"alpha is the tests' level, between 0 and 1, not {alpha!r}")
    contenders, factories = _distinct("searcher", as_contenders(searchers)), as_factories(problems)
    if len(contenders) * len(factories) * repeats > MAX_RUNS:
        raise InputError(f"a comparison has at most {MAX_RUNS:,} runs; lower repeats")
    given = [_entry(name, factory, budget) for name, factory in factories]
    named = _distinct("problem", [(entry.name, entry) for entry in given])
    entries = [entry._replace(name=name) for name, entry in named.items()]
    descriptions = [describe(contender) for contender in contenders.values()]
    plan = Comparison(
        [*contenders], entries, int(repeats), seed, {}, float(alpha), descriptions, _versions()
    )
    makers = [factory for _, factory in factories]
    trial = Trials([*contenders.items()], makers, entries, seed)

    # Whole repeats finish first, so that an interrupted study can already be read.
    order = np.ndindex(repeats, len(entries), len(contenders))
    positions = [(problem, searcher, repeat) for repeat, problem, searcher in order]
    with open_run(run_dir, plan.kind, partial(_settings, plan, makers)) as run:
        compute = partial(run_tasks, trial, cluster=cluster, progress="runs")
        results = RUNS.complete(run, positions, compute, partial(adopt_plan, plan, trial))
        comparison = replace(plan, results=results)
        if check_bias:
            where = run and run.sub("bias")
            comparison.bias = origin_bias(contenders, seed=seed, cluster=cluster, run_dir=where)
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
    """Whether each searcher does better when the optimum is at the origin or the box's centre."""
    study = partial(compare, budget=budget, repeats=bias.REPEATS, seed=seed, cluster=cluster)
    probed = [
        study(searchers, bias.probes(place), run_dir=run_dir and f"{run_dir}/{place}")
        for place in bias.PLACES
    ]
    return bias.bias_table(probed)


def _entry(name: str | None, factory: Factory, budget: int | Callable[[int], int]) -> Entry:
    problem = build(factory, 0, 0)
    dim = as_space(problem.space).dim
    evaluations = check_budget(budget(dim) if callable(budget) else budget)
    name = name or problem.name or name_of(problem.objective)
    return Entry(str(name), dim, evaluations, bool(problem.maximize), problem.measure)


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
        "budget": [entry.budget for entry in plan.entries],
        "seed": plan.seed,
    }


def _problem_fingerprint(factory: Factory) -> str:
    problem = build(factory, 0, 0)
    scoring = problem.maximize, problem.optimum, problem.measure
    settings = None if holds_code(factory) else factory
    return fingerprint(as_space(problem.space).describe(), scoring, settings)


def _versions() -> dict[str, str]:
    libraries = {"NumPy": np.__version__, "SciPy": scipy.__version__}
    return {"evoray": __version__, "Python": platform.python_version(), **libraries}

"""A search as an Optuna study, for Optuna's plots, importances and dashboard."""

import math
import os
import warnings
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.study import StudyDirection
from optuna.trial import TrialState

from evoray.errors import InputError
from evoray.search.result import Result, load_run
from evoray.spaces import (
    Bits,
    Box,
    Choice,
    Constant,
    Integer,
    Mixed,
    Permutation,
    Real,
    Space,
    Subset,
)
from evoray.storage.fingerprints import label
from evoray.storage.plain import plain

DIRECTIONS = {"min": StudyDirection.MINIMIZE, "max": StudyDirection.MAXIMIZE}
STATES = {"ok": TrialState.COMPLETE, "stopped": TrialState.PRUNED}
PLAIN_CHOICES = (type(None), bool, int, float, str)


def to_optuna(
    run: Result | str | os.PathLike[str],
    *,
    storage: Any = None,
    study_name: str | None = None,
    sampler: optuna.samplers.BaseSampler | None = None,
) -> optuna.Study:
    """Export a search as a new Optuna study, with one trial per evaluation.

    A subset becomes the parameter `NAME.size`, and its items the user attribute `NAME`. Bits become
    `NAME.x0` and so on. A permutation, a constant or a metric is only a user attribute.

    Args:
        run: A search's result, folder or storage URL.
        storage: As in `optuna.create_study`.
        study_name: As in `optuna.create_study`.
        sampler: The sampler of any further trials.
    """
    result = load_run(run) if isinstance(run, str | os.PathLike) else run
    if not isinstance(result, Result):
        raise InputError(f"to_optuna needs a search's result or run folder, not {run!r}")
    trials = list(_trials(result))
    try:
        study = optuna.create_study(
            storage=storage,
            study_name=study_name,
            sampler=sampler,
            directions=[DIRECTIONS[way] for way in result.objectives.values()],
        )
    except optuna.exceptions.DuplicatedStudyError:
        raise InputError(f"the storage has a study named {study_name!r} already") from None
    study.add_trials(trials)
    if "objectives" in result.summary():  # They have names.
        experimental = optuna.exceptions.ExperimentalWarning
        with warnings.catch_warnings(action="ignore", category=experimental):
            study.set_metric_names(list(result.objectives))
    for name in ("searcher", "seed", "stopped"):
        study.set_user_attr(name, getattr(result, name))
    return study


def _trials(result: Result) -> Iterator[optuna.trial.FrozenTrial]:
    history, timings = result.history, result.timings
    others = history.loc[:, list(result.objectives)[-1] : "status"].iloc[:, 1:-1]
    columns = history["status"], history["error"], timings.finished, timings.seconds
    curves = dict(iter(result.curves.groupby("evaluation")))
    for evaluation, point, value, numbers, status, error, finished, seconds in zip(
        result.ids, result.points, result.values, others.to_numpy().tolist(), *columns, strict=True
    ):
        given = {name: n for name, n in zip(others, numbers, strict=True) if not math.isnan(n)}
        notes: dict[str, Any] = {n: given.pop(n) for n in list(given) if n.startswith("metric_")}
        flat = list(_parameters(result.space, "", point, notes))
        succeeded = status == "ok"
        trial = optuna.trial.create_trial(
            state=STATES.get(status, TrialState.FAIL),
            intermediate_values=_by_step(curves[evaluation]) if evaluation in curves else None,
            values=np.atleast_1d(value).tolist() if succeeded else None,
            params={name: held for name, held, _ in flat},
            distributions={name: distribution for name, _, distribution in flat},
            user_attrs=notes if succeeded else notes | {"status": status, "error": error},
        )
        for name, number in given.items():
            is_equality = name.startswith("equality_")
            trial.set_constraint(name, abs(number) - result.tolerance if is_equality else number)
        if finished > 0:
            trial.datetime_complete = datetime.fromtimestamp(finished)
            trial.datetime_start = trial.datetime_complete - timedelta(seconds=seconds)
        yield trial


def _by_step(curve: Any) -> dict[int, float]:
    """Optuna's steps are whole numbers from 0; others are counted instead."""
    steps = curve["step"]
    fit = ((steps >= 0) & (steps % 1 == 0)).all()
    return dict(zip(map(int, steps) if fit else range(len(steps)), curve["value"], strict=True))


def _parameters(space: Space, name: str, value: Any, notes: dict) -> Iterator[tuple[str, Any, Any]]:
    """A point as Optuna's flat names, values and distributions. `notes` gets what has none."""
    if isinstance(space, Mixed):
        for inner, held in value.items():
            yield from _parameters(space.parts[inner], _joined(name, inner), held, notes)
    elif isinstance(space, Box):
        for index, (held, *bounds) in enumerate(np.c_[value, space.lower, space.upper].tolist()):
            yield _joined(name, f"x{index}"), held, FloatDistribution(*bounds)
    elif isinstance(space, Subset):
        notes[name or "subset"] = plain(value)
        sizes = IntDistribution(space.min_size, space.max_size)
        yield f"{name or 'subset'}.size", len(value), sizes
    elif isinstance(space, Bits):
        for index, bit in enumerate(value.tolist()):
            yield _joined(name, f"x{index}"), bit, CategoricalDistribution((0, 1))
    elif isinstance(space, Permutation | Constant):
        notes[name or "order"] = label(value)
    elif isinstance(space, Choice):
        options = _storable(space)
        yield name or "x", options[space.position(value)], CategoricalDistribution(options)
    elif isinstance(space, Real | Integer):
        yield name or "x", value, _distribution(space)


def _distribution(space: Real | Integer) -> Any:
    kind: Any = FloatDistribution if isinstance(space, Real) else IntDistribution
    # Optuna has no steps on a log scale, and wants `high` to lie on a step.
    if space.log or not space.step:
        return kind(space.low, space.high, log=space.log)
    return kind(space.low, space.decode(np.ones((1, 1)))[0], step=space.step)


def _joined(outer: str, inner: str) -> str:
    return f"{outer}.{inner}" if outer else inner


def _storable(choice: Choice) -> list[Any]:
    """Optuna stores only plain values, so other options go by their text."""
    return [
        option if isinstance(option, PLAIN_CHOICES) else getattr(option, "__name__", repr(option))
        for option in choice.options
    ]

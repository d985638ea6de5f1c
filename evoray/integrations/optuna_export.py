"""A search as an Optuna study, for Optuna's plots, importances and dashboard."""

import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from evoray.errors import InputError
from evoray.search.result import Result, load_run
from evoray.spaces import Box, Choice, Integer, Mixed, Real, Space, Subset
from evoray.storage.plain import plain

PLAIN_CHOICES = (type(None), bool, int, float, str)


def to_optuna(
    run: Result | str | os.PathLike[str],
    *,
    storage: Any = None,
    study_name: str | None = None,
    sampler: optuna.samplers.BaseSampler | None = None,
) -> optuna.Study:
    """A new study with one trial for each evaluation of a result, or of the run at a location.

    A subset becomes the parameter `NAME.size`, and its items the user attribute `NAME`.
    """
    result = load_run(run) if isinstance(run, str | os.PathLike) else run
    if not isinstance(result, Result):
        raise InputError(f"to_optuna needs a search's result or run folder, not {run!r}")
    trials = list(_trials(result))
    objectives = 1 if result.values.ndim == 1 else result.values.shape[1]
    try:
        study = optuna.create_study(
            storage=storage,
            study_name=study_name,
            sampler=sampler,
            directions=["maximize" if result.maximize else "minimize"] * objectives,
        )
    except optuna.exceptions.DuplicatedStudyError:
        raise InputError(f"the storage has a study named {study_name!r} already") from None
    study.add_trials(trials)
    for name in ("searcher", "seed", "stopped"):
        study.set_user_attr(name, getattr(result, name))
    return study


def _trials(result: Result) -> Iterator[optuna.trial.FrozenTrial]:
    history, timings, layout = result.history, result.timings, _Layout(result.space)
    violations = history.get("violation", [None] * len(history))
    columns = history["status"], history["error"], violations, timings.finished, timings.seconds
    for point, value, status, error, violation, finished, seconds in zip(
        result.points, result.values, *columns, strict=True
    ):
        parameters, notes = layout.flatten(point)
        succeeded = status == "ok"
        trial = optuna.trial.create_trial(
            state=TrialState.COMPLETE if succeeded else TrialState.FAIL,
            values=np.atleast_1d(value).tolist() if succeeded else None,
            params=parameters,
            distributions={name: layout.distributions[name] for name in parameters},
            user_attrs=notes if succeeded else notes | {"status": status, "error": error},
        )
        if succeeded and violation is not None:
            trial.set_constraint("violation", violation)
        if finished > 0:
            trial.datetime_complete = datetime.fromtimestamp(finished)
            trial.datetime_start = trial.datetime_complete - timedelta(seconds=seconds)
        yield trial


class _Layout:
    """A space's points as Optuna's flat parameters."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.distributions: dict[str, BaseDistribution] = {}
        self._describe(space, "")

    def flatten(self, point: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """A point's parameters, and the user attributes that hold the rest."""
        parameters: dict[str, Any] = {}
        notes: dict[str, Any] = {}
        self._fill(self._space, "", point, parameters, notes)
        return parameters, notes

    def _describe(self, space: Space, name: str) -> None:
        found = self.distributions
        if isinstance(space, Mixed):
            for inner, part in space.parts.items():
                self._describe(part, _joined(name, inner))
        elif isinstance(space, Box):
            for index, bounds in enumerate(zip(space.lower, space.upper, strict=True)):
                found[_joined(name, f"x{index}")] = FloatDistribution(*bounds)
        elif isinstance(space, Subset):
            found[f"{name or 'subset'}.size"] = IntDistribution(space.min_size, space.max_size)
        elif isinstance(space, Choice):
            found[name or "x"] = CategoricalDistribution(_storable(space))
        elif isinstance(space, Real | Integer):
            kind: Any = FloatDistribution if isinstance(space, Real) else IntDistribution
            found[name or "x"] = kind(space.low, space.high, log=space.log)

    def _fill(self, space: Space, name: str, value: Any, parameters: dict, notes: dict) -> None:
        if isinstance(space, Mixed):
            for inner, held in value.items():
                self._fill(space.parts[inner], _joined(name, inner), held, parameters, notes)
        elif isinstance(space, Box):
            numbers = enumerate(value.tolist())
            parameters |= {_joined(name, f"x{index}"): number for index, number in numbers}
        elif isinstance(space, Subset):
            parameters[f"{name or 'subset'}.size"] = len(value)
            notes[name or "subset"] = plain(value)
        elif isinstance(space, Choice):
            distribution = self.distributions[name or "x"]
            parameters[name or "x"] = distribution.to_external_repr(space.position(value))
        else:
            parameters[name or "x"] = value


def _joined(outer: str, inner: str) -> str:
    return f"{outer}.{inner}" if outer else inner


def _storable(choice: Choice) -> list[Any]:
    """Optuna stores only plain values, so other options go by their text."""
    return [
        option if isinstance(option, PLAIN_CHOICES) else getattr(option, "__name__", repr(option))
        for option in choice.options
    ]

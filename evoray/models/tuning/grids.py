"""scikit-learn's `param_distributions` as one space."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from evoray.errors import InputError
from evoray.models.tuning.axes import Axis, listed, own, quantiles
from evoray.spaces import Choice, Integer, Mixed, Space

BRANCH = "branch"


class ParameterSpace:
    """A dict of parameters, or a list of dicts of which each candidate uses one."""

    def __init__(self, distributions: Any) -> None:
        branches = [distributions] if isinstance(distributions, Mapping) else distributions
        if not branches or not all(isinstance(branch, Mapping) for branch in branches):
            raise InputError("param_distributions must be a dict, or a list of dicts")
        self._axes: dict[str, tuple[str, Axis]] = {}
        forked = len(branches) > 1 or not branches[0]
        parts: dict[str, Space] = {BRANCH: Choice(range(len(branches)))} if forked else {}
        for index, branch in enumerate(branches):
            prefix = f"{index}: " if forked else ""
            for name, values in branch.items():
                axis = _axis(name, values)
                self._axes[f"{prefix}{name}"] = name, axis
                part = parts[f"{prefix}{name}"] = copy.copy(axis.space)
                when = {f"{prefix}{parent}": held for parent, held in (part.when or {}).items()}
                part.when = when | ({BRANCH: index} if forked else {})
                self._check_parents(name, axis.space, branch)
        self.space = Mixed(parts)

    @staticmethod
    def _check_parents(name: str, space: Space, branch: Mapping[str, Any]) -> None:
        for parent in space.when or {}:
            if not isinstance(branch.get(parent), Choice):
                raise InputError(f"when= of {name!r} needs {parent!r} to be an er.Choice")

    def parameters(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """The estimator's parameters at a point of `space`."""
        return {
            name: axis.value(point[key]) for key, (name, axis) in self._axes.items() if key in point
        }


def _axis(name: str, values: Any) -> Axis:
    if isinstance(values, Space):
        return own(values)
    if hasattr(values, "support"):
        return quantiles(values)
    if hasattr(values, "rvs"):
        return Axis(Integer(0, 2**31 - 1), lambda seed: values.rvs(random_state=seed))
    if isinstance(values, Iterable) and not isinstance(values, str | set | Mapping):
        options = list(values)
        if options:
            return listed(options)
    raise InputError(
        f"parameter {name!r} needs a non-empty list, a scipy distribution or an evoray space, "
        f"not {values!r}"
    )

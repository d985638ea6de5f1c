"""The space that a dict of named spaces makes."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evoray.errors import InputError
from evoray.spaces.base import BEYOND_ANY_BUDGET, Space
from evoray.spaces.conditions import describe_condition, holds, read_conditions
from evoray.spaces.constant import Constant, is_constant
from evoray.spaces.parameters import Choice


class Mixed(Space):
    """A dict of named spaces, `parts`. A plain dict that is given as a space becomes one."""

    def __init__(self, parts: Mapping[str, Any]) -> None:
        if not parts:
            raise InputError("the space has no parameters")
        self.parts = {name: _part(name, part) for name, part in parts.items()}
        spaces = self.parts.values()
        self._shape(sum(part.dim for part in spaces), levels=0, unordered=False)
        self.levels = np.concatenate([part.levels for part in spaces])
        self.unordered = np.concatenate([part.unordered for part in spaces])
        self.size = min(math.prod(float(part.size) for part in spaces), BEYOND_ANY_BUDGET)
        if not self.levels.all():
            self.size = math.inf
        ends = np.cumsum([part.dim for part in spaces]).tolist()
        self.slices = {
            name: slice(end - self.parts[name].dim, end)
            for name, end in zip(self.parts, ends, strict=True)
        }
        placed = [(part, self.slices[name].start) for name, part in self.parts.items()]
        self.orders = [_shifted(span, by) for part, by in placed for span in part.orders]
        self.bits = [_shifted(span, by) for part, by in placed for span in part.bits]
        self._conditions = read_conditions(self.parts)

    def active(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """For each conditional parameter, the rows in which it applies."""
        active: dict[str, np.ndarray] = {}
        for name, parents in self._conditions.items():
            held = [
                holds(accepted, numbers[:, self.slices[parent]]) & active.get(parent, True)
                for parent, accepted in parents.items()
            ]
            active[name] = np.logical_and.reduce(held)
        return active

    def _each(self, method: str, rows: np.ndarray) -> dict[str, Any]:
        return {
            name: getattr(part, method)(rows[:, self.slices[name]])
            for name, part in self.parts.items()
        }

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.hstack([part.sample(rng, count) for part in self.parts.values()])

    def scale(self, points: np.ndarray) -> np.ndarray:
        return np.hstack(list(self._each("scale", points).values()))

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return np.hstack(list(self._each("unscale", numbers).values()))

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        codes = self._each("codes", numbers)
        for name, active in self.active(numbers).items():
            codes[name] = np.where(active[:, None], codes[name], 0)
        return np.hstack(list(codes.values()))

    def grid(self) -> Iterator[np.ndarray]:
        order = [*(name for name in self.parts if name not in self._conditions), *self._conditions]
        row = self.scale(np.full((1, self.dim), 0.5))
        turning: list[Iterator[np.ndarray]] = []
        while True:
            # An odometer: a parameter that does not apply has one position.
            for name in order[len(turning) :]:
                applies = self.active(row).get(name, [True])[0]
                positions = self.parts[name].grid() if applies else iter(())
                row[0, self.slices[name]] = next(positions, row[0, self.slices[name]])
                turning.append(positions)
            yield row[0].copy()
            while turning and (numbers := next(turning[-1], None)) is None:
                turning.pop()
            if not turning:
                return
            row[0, self.slices[order[len(turning) - 1]]] = numbers

    def build(self, numbers: np.ndarray) -> list[dict[str, Any]]:
        rows = zip(*self._each("build", numbers).values(), strict=True)
        values = [dict(zip(self.parts, row, strict=True)) for row in rows]
        for name, active in self.active(numbers).items():
            for row in np.flatnonzero(~active):
                del values[row][name]
        return values

    def columns(self, numbers: np.ndarray) -> dict[str, Any]:
        active, table = self.active(numbers), {}
        for name, columns in self._each("columns", numbers).items():
            for inner, column in columns.items():
                if name in active:
                    pairs = zip(column, active[name], strict=True)
                    column = [cell if applies else None for cell, applies in pairs]
                is_nested = len(columns) > 1 or isinstance(self.parts[name], Mixed)
                title = f"{name}.{inner}" if is_nested else name
                while title in table:  # A parameter may itself be called "opt.lr".
                    title += "_"
                table[title] = column
        return table

    def column_spaces(self) -> list[Space]:
        return [space for part in self.parts.values() for space in part.column_spaces()]

    def applying(self, numbers: np.ndarray) -> np.ndarray:
        inner = self._each("applying", numbers)
        for name, active in self.active(numbers).items():
            inner[name] &= active[:, None]
        return np.hstack(list(inner.values()))

    def numbers(self, value: Any) -> np.ndarray:
        if not isinstance(value, Mapping) or not value.keys() <= self.parts.keys():
            raise InputError(f"{value!r} is not a dict of the parameters {list(self.parts)}")
        row = self.scale(np.full((1, self.dim), 0.5))
        for name, given in value.items():
            try:
                row[0, self.slices[name]] = self.parts[name].numbers(given)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        missing = {name for name in self.build(row)[0].keys() - value if self.parts[name].dim}
        if missing:
            raise InputError(f"{value!r} lacks {sorted(missing)}")
        return row[0]

    def describe(self) -> dict[str, Any]:
        described = {name: part.describe() for name, part in self.parts.items()}
        for name, parents in self._conditions.items():
            described[name]["when"] = {
                parent: describe_condition(accepted, self.parts[parent])
                for parent, accepted in parents.items()
            }
        return described

    def __repr__(self) -> str:
        return repr(self.parts)


def _shifted(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def _part(name: Any, given: Any) -> Space:
    """A dict nests, a list is a choice, and a single value is a constant."""
    if not isinstance(name, str):
        raise InputError(f"parameter {name!r} needs a text name")
    if isinstance(given, Space):
        return given
    if isinstance(given, Mapping | list):
        try:
            return Choice(given) if isinstance(given, list) else Mixed(given)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if is_constant(given):
        return Constant(given)
    raise InputError(
        f"parameter {name!r} could mean several things as {given!r:.80}: use er.Real or er.Integer "
        "for a range, a list for a choice, or er.spaces.Constant to pass it as it is"
    )


def as_space(space: Any) -> Space:
    """A space from itself or from a dict of spaces."""
    space = Mixed(space) if isinstance(space, Mapping) else space
    if not isinstance(space, Space):
        raise InputError(
            "space must be a Box(lower, upper), a Subset, a Permutation, Bits or a dict of "
            f"parameters, not {space!r}"
        )
    if not space.dim:
        raise InputError(f"the space has only constants, so nothing to search: {space!r:.200}")
    return space

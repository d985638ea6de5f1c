"""The space that a dict of named spaces makes."""

import math
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from evoray.errors import InputError
from evoray.spaces.base import Space
from evoray.spaces.parameters import Choice


class Mixed(Space):
    """A dict of named spaces. A parameter whose `when` does not hold is left out of the dict."""

    def __init__(self, parts: Mapping[str, Any]) -> None:
        if not parts:
            raise InputError("the space has no parameters")
        for name, part in parts.items():
            if not isinstance(name, str) or not isinstance(part, Space | Mapping):
                raise InputError(
                    f"parameter {name!r} needs a text name and a Real, Integer, Choice, "
                    f"Subset or Box, not {part!r}"
                )
        self.parts = {name: as_space(part) for name, part in parts.items()}
        spaces = self.parts.values()
        self._shape(sum(part.dim for part in spaces), levels=0, unordered=False)
        self.levels = np.concatenate([part.levels for part in spaces])
        self.unordered = np.concatenate([part.unordered for part in spaces])
        self.size = min(math.prod(float(part.size) for part in spaces), 2**62)
        if not self.levels.all():
            self.size = math.inf
        ends = np.cumsum([part.dim for part in spaces]).tolist()
        self.slices = {
            name: slice(end - self.parts[name].dim, end)
            for name, end in zip(self.parts, ends, strict=True)
        }
        self._conditions = self._read_conditions()

    def _read_conditions(self) -> dict[str, dict[str, list[int]]]:
        """The option numbers under which each parameter applies, parents before children."""
        wanted = {name: part.when or {} for name, part in self.parts.items()}
        for name, when in wanted.items():
            if not isinstance(when, Mapping) or not all(
                isinstance(self.parts.get(parent), Choice) for parent in when
            ):
                raise InputError(f"when= of {name!r} must map Choice parameters to their options")
        try:
            order = list(TopologicalSorter(wanted).static_order())
        except CycleError as error:
            raise InputError(f"these parameters depend on each other: {error.args[1]}") from None
        return {
            name: {
                parent: [
                    int(self.parts[parent].numbers(option)[0])
                    for option in (options if isinstance(options, list) else [options])
                ]
                for parent, options in wanted[name].items()
            }
            for name in order
            if wanted[name]
        }

    def _active(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """For each conditional parameter, the rows in which it applies."""
        active: dict[str, np.ndarray] = {}
        for name, parents in self._conditions.items():
            held = [
                np.isin(numbers[:, self.slices[parent].start], options) & active.get(parent, True)
                for parent, options in parents.items()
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
        for name, active in self._active(numbers).items():
            codes[name] = np.where(active[:, None], codes[name], 0)
        return np.hstack(list(codes.values()))

    def grid(self) -> Iterator[np.ndarray]:
        order = [*(name for name in self.parts if name not in self._conditions), *self._conditions]
        row = self.scale(np.full((1, self.dim), 0.5))
        turning: list[Iterator[np.ndarray]] = []
        while True:
            # An odometer: a parameter that does not apply has one position.
            for name in order[len(turning) :]:
                applies = self._active(row).get(name, [True])[0]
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
        for name, active in self._active(numbers).items():
            for row in np.flatnonzero(~active):
                del values[row][name]
        return values

    def columns(self, numbers: np.ndarray) -> dict[str, Any]:
        active, table = self._active(numbers), {}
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

    def numbers(self, value: Any) -> np.ndarray:
        if not isinstance(value, Mapping) or not value.keys() <= self.parts.keys():
            raise InputError(f"{value!r} is not a dict of the parameters {list(self.parts)}")
        row = self.scale(np.full((1, self.dim), 0.5))
        for name, given in value.items():
            try:
                row[0, self.slices[name]] = self.parts[name].numbers(given)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        missing = self.build(row)[0].keys() - value.keys()
        if missing:
            raise InputError(f"{value!r} lacks {sorted(missing)}")
        return row[0]

    def describe(self) -> dict[str, Any]:
        described = {name: part.describe() for name, part in self.parts.items()}
        for name, parents in self._conditions.items():
            described[name]["when"] = {
                parent: [described[parent]["options"][option] for option in options]
                for parent, options in parents.items()
            }
        return described

    def __repr__(self) -> str:
        return repr(self.parts)


def as_space(space: Any) -> Space:
    """A space from itself or from a dict of spaces."""
    if isinstance(space, Mapping):
        return Mixed(space)
    if not isinstance(space, Space):
        raise InputError(
            f"space must be a Box(lower, upper), a Subset or a dict of parameters, not {space!r}"
        )
    return space

"""The constraints and metrics of a search, as a table whose columns arrive with the results."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from evoray.errors import ObjectiveError

# A column's key is its kind and then its name, in memory and in the journal.
CONSTRAINT, EQUALITY, METRIC = "constraint:", "equality:", "metric:"
DECLARED = "declared:"
"""An inequality that is not part of an `Outcome`, and is met wherever it is absent."""
MAX_COLUMNS = 10_000

Keys = tuple[str, ...]


class Columns:
    """A row for each evaluation, with NaN where it gave no such number."""

    def __init__(self) -> None:
        self.keys: Keys = ()
        """Those of the evaluations that count, in the order in which they were given."""
        # Sorted, so that what searchers see does not depend on which evaluation finished first.
        self.inequalities: Keys = ()
        self.equalities: Keys = ()
        self.required: Keys = ()
        """An evaluation must have all of these to be feasible."""
        self.index: dict[str, int] = {}
        """The place of each key that has been seen."""
        self._table = np.empty((0, 0))
        self._positions: dict[Keys, np.ndarray] = {}

    def write(
        self, rows: slice | np.ndarray, keys: Keys, numbers: np.ndarray, admitted: int
    ) -> None:
        positions = self._find(keys)
        height, width = self._table.shape
        if admitted > height or len(self.index) > width:
            old, needed = self._table, (admitted, len(self.index))
            self._table = np.full([*map(_room_for, needed, old.shape)], np.nan)
            self._table[:height, :width] = old
        self._table[rows] = np.nan
        if keys:
            self._table[rows if isinstance(rows, slice) else rows[:, None], positions] = numbers

    def read(self, ids: slice | np.ndarray, keys: Keys) -> np.ndarray:
        if not self.index and isinstance(ids, np.ndarray):
            return np.empty((len(ids), 0))
        return self._table[ids].take(self._find(keys), axis=1)

    def mean(self, ids: np.ndarray, keys: Keys) -> np.ndarray:
        """Of the numbers that were given. Equal ones are not changed by rounding."""
        table = self.read(ids, keys)
        least, most = np.fmin.reduce(table), np.fmax.reduce(table)
        with np.errstate(invalid="ignore", over="ignore"):
            means = np.nansum(table, axis=0) / np.count_nonzero(~np.isnan(table), axis=0)
        return np.where(least == most, least, means)

    def _find(self, keys: Keys) -> np.ndarray:
        if (positions := self._positions.get(keys)) is None:
            found = [self.index.setdefault(key, len(self.index)) for key in keys]
            if len(self.index) > MAX_COLUMNS:
                raise ObjectiveError(
                    f"the objective has given over {MAX_COLUMNS:,} constraints and metrics, which "
                    f"is the limit; the last is {name_of(keys[-1])!r}"
                )
            positions = self._positions[keys] = np.array(found, dtype=np.int64)
        return positions

    def learn(self, ids: slice | np.ndarray) -> None:
        """Take up the columns of evaluations that now count."""
        if len(self.keys) == len(self.index):
            return
        given, known = np.count_nonzero(~np.isnan(self._table[ids]), axis=0), set(self.keys)
        self.keys = tuple(key for key, at in self.index.items() if given[at] or key in known)
        ordered = sorted(self.keys, key=_natural)
        self.inequalities = of_kind(ordered, CONSTRAINT, DECLARED)
        self.equalities = of_kind(ordered, EQUALITY)
        self.required = of_kind(ordered, CONSTRAINT, EQUALITY)


def _room_for(needed: int, held: int) -> int:
    return held if needed <= held else max(needed, 2 * held)


def of_kind(keys: Sequence[str], *kinds: str) -> Keys:
    return tuple(key for key in keys if key.startswith(kinds))


def name_of(key: str) -> str:
    return key.partition(":")[2]


def kind_of(key: str) -> str:
    """As users know it."""
    return "constraint" if key.startswith(DECLARED) else key.partition(":")[0]


def headings(keys: Keys) -> list[str]:
    """The columns' names in a table."""
    usual = [f"{kind_of(key)}_{name_of(key)}" for key in keys]
    taken = {
        heading for heading, key in zip(usual, keys, strict=True) if key.startswith(CONSTRAINT)
    }
    return [
        f"{heading}_function" if key.startswith(DECLARED) and heading in taken else heading
        for heading, key in zip(usual, keys, strict=True)
    ]


def labels(keys: Keys) -> list[str]:
    """Bare names where those tell the columns apart, and else headings."""
    names = [name_of(key) for key in keys]
    counts = Counter(names)
    return [
        heading if counts[name] > 1 or name[:1].isdigit() else name
        for name, heading in zip(names, headings(keys), strict=True)
    ]


def _natural(key: str) -> list[str | int]:
    """So that 10 comes after 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", key))]


def excesses(keys: Keys, numbers: np.ndarray, tolerance: float) -> np.ndarray:
    """By how much each number breaks its constraint; 0 for a metric, and for NaN."""
    is_equality, is_metric = _kinds(keys)
    excess = np.fmax(np.where(is_equality, np.abs(numbers) - tolerance, numbers), 0)
    return np.where(is_metric, 0, excess)


def violations(keys: Keys, numbers: np.ndarray, tolerance: float) -> np.ndarray:
    # Added in turn, since how `sum` rounds depends on the shape of the chunk.
    with np.errstate(over="ignore"):
        totals = excesses(keys, numbers, tolerance).cumsum(axis=1)[:, -1]
    return np.minimum(totals, np.finfo(float).max)


@lru_cache(maxsize=64)
def _kinds(keys: Keys) -> np.ndarray:
    return np.array([[key.startswith(kind) for key in keys] for kind in (EQUALITY, METRIC)], bool)


def side_by_side(parts: Sequence[tuple[Keys, Sequence[float]]]) -> tuple[Keys, np.ndarray]:
    """One table from single evaluations' keys and numbers."""
    keys = parts[0][0]
    if all(own == keys for own, _ in parts):
        return keys, np.array([numbers for _, numbers in parts], dtype=float)
    keys = tuple(dict.fromkeys(key for own, _ in parts for key in own))
    rows = (dict(zip(*part, strict=True)) for part in parts)
    return keys, np.array([[row.get(key, np.nan) for key in keys] for row in rows])

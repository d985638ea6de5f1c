"""The space of subsets of n items."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evoray.errors import InputError, check_count
from evoray.spaces.base import BEYOND_ANY_BUDGET, Condition, Space

FILLED_SHARE = 0.75
"""Where the size may vary, a slot above this is empty."""
MAX_ITEMS = 10**12


class SubsetBatch(Sequence[np.ndarray]):
    """Subsets as sorted index arrays. `indices` holds them all, rows padded with -1."""

    def __init__(self, indices: np.ndarray) -> None:
        self.indices = indices
        self.sizes = (indices >= 0).sum(axis=1)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return SubsetBatch(self.indices[row])
        return self.indices[row, : self.sizes[row]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (row[:size] for row, size in zip(self.indices, self.sizes.tolist(), strict=True))


class Subset(Space):
    """A subset of `n` items. The objective gets a sorted array of distinct indices.

    Args:
        n: The number of items. Searching small subsets costs the same however many there are.
        max_size: The most items in a subset.
        min_size: The fewest items in a subset.
        when: A condition, as in `Real`.
    """

    def __init__(
        self, n: int, max_size: int = 20, min_size: int = 1, when: Condition = None
    ) -> None:
        self.n = check_count("Subset's n", n)
        if self.n > MAX_ITEMS:
            raise InputError(f"a Subset can choose among at most {MAX_ITEMS:,} items")
        self.max_size = min(check_count("max_size", max_size), self.n)
        self.min_size = check_count("min_size", min_size, 0)
        if self.min_size > self.max_size:
            raise InputError(
                f"min_size={min_size} is above max_size={max_size} or the number of items, {n}"
            )
        self.when = when
        self.dense = 2 * self.max_size >= self.n
        self._filled = 1.0 if self.min_size == self.max_size else FILLED_SHARE
        if self.dense:
            self._shape(self.n, levels=2, unordered=True)
        else:
            self._shape(self.max_size, levels=self.n, unordered=True)
        self.size = self._count()

    def _count(self) -> float:
        if min(self.max_size, self.n - self.min_size) > 62:
            return BEYOND_ANY_BUDGET
        sizes = range(self.min_size, self.max_size + 1)
        return min(sum(math.comb(self.n, size) for size in sizes), BEYOND_ANY_BUDGET)

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Random subsets whose sizes cover the whole allowed range."""
        sizes = rng.integers(self.min_size, self.max_size + 1, (count, 1))
        filled = rng.permuted(np.arange(self.dim) < sizes, axis=1)
        edge = 0.5 if self.dense else self._filled
        spread = rng.random((count, self.dim))
        return np.where(filled, spread * edge, edge + spread * (1 - edge))

    def scale(self, points: np.ndarray) -> np.ndarray:
        return points.copy()

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return numbers.copy()

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        """Sorted indices, padded with `n`."""
        return self._from_items(numbers) if self.dense else self._from_slots(numbers)

    def _from_items(self, numbers: np.ndarray) -> np.ndarray:
        sizes = np.clip((numbers < 0.5).sum(axis=1, keepdims=True), self.min_size, self.max_size)
        ranked = np.argsort(numbers, axis=1, kind="stable")[:, : self.max_size]
        return np.sort(np.where(np.arange(self.max_size) < sizes, ranked, self.n), axis=1)

    def _from_slots(self, numbers: np.ndarray) -> np.ndarray:
        items = (numbers * (self.n / self._filled)).astype(np.int64)
        if self.min_size == self.max_size:
            return self._make_distinct(items)
        np.minimum(items, self.n, out=items)
        items.sort(axis=1)
        items[:, 1:][items[:, 1:] == items[:, :-1]] = self.n
        items.sort(axis=1)
        short = items[:, self.min_size - 1] == self.n
        if self.min_size and short.any():
            head = items[short, : self.min_size]
            # The low digits of a slot are as good as random, and repeatable.
            spare = (numbers[short, : self.min_size] * 2.0**52).astype(np.int64) % self.n
            items[short, : self.min_size] = self._make_distinct(
                np.where(head < self.n, head, spare)
            )
        return items

    def _make_distinct(self, items: np.ndarray) -> np.ndarray:
        """Sort each row, moving a repeated item to the next free one."""
        steps = np.arange(items.shape[1])
        lifted = np.maximum.accumulate(np.sort(items, axis=1) - steps, axis=1)
        return np.minimum(lifted, self.n - len(steps)) + steps

    def grid(self) -> Iterator[np.ndarray]:
        for size in range(self.min_size, self.max_size + 1):
            yield from map(self.numbers, combinations(range(self.n), size))

    def build(self, numbers: np.ndarray) -> SubsetBatch:
        indices = self.codes(numbers)
        indices[indices == self.n] = -1
        return SubsetBatch(indices)

    def columns(self, numbers: np.ndarray) -> dict[str, Any]:
        return {"subset": [tuple(subset.tolist()) for subset in self.build(numbers)]}

    def numbers(self, value: Any) -> np.ndarray:
        items = np.asarray(list(value) if isinstance(value, set) else value)
        if not (
            items.ndim == 1
            and (items.dtype.kind in "iu" or not len(items))
            and self.min_size <= len(items) == len(np.unique(items)) <= self.max_size
            and ((items >= 0) & (items < self.n)).all()
        ):
            raise InputError(f"{value!r} is not a list of distinct indices in {self!r}")
        if self.dense:
            return np.where(np.isin(np.arange(self.n), items), 0.25, 0.75)
        row = np.full(self.dim, (1 + self._filled) / 2)
        row[: len(items)] = (items + 0.5) * self._filled / self.n
        return row

    def describe(self) -> dict[str, Any]:
        return {"type": "subset", "n": self.n, "max_size": self.max_size, "min_size": self.min_size}

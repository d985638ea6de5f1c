"""Variation of unordered coordinates: choices, the members of subsets, permutations and bits."""

import numpy as np

from evoray.searchers.parts import sequences
from evoray.searchers.protocol import Task

MAX_CHOICES = 32
"""A model of the objective cannot learn more unordered levels, or coordinates, than this."""
MOST_MOVES = 16
"""An order that would get more is shuffled."""


class Unordered:
    """Crossover and mutation for the choices, subsets, bits and permutations of `task`'s space."""

    def __init__(self, task: Task) -> None:
        self.rng, self._dim = task.rng, task.dim
        self.columns = np.flatnonzero(task.space.unordered)
        self.everywhere = len(self.columns) == task.dim
        self._orders, self._bits = task.space.orders, sequences.bit_columns(task.space)
        labels = task.space.unordered.copy()
        labels[self._bits] = False
        for span in self._orders:
            labels[span] = False
        self.labels = np.flatnonzero(labels)
        """The coordinates of choices and subsets."""
        # A redraw lands on the same one of k values once in k times, so few values need more.
        levels = np.maximum(task.space.levels[self.labels], 2)
        self._draws_per_change = float(np.sum(levels / (levels - 1))) / task.dim

    def vary(
        self,
        children: np.ndarray,
        parents: np.ndarray,
        donors: np.ndarray | None = None,
        copy: float | np.ndarray = 0.5,
        changes: float = 1.0,
    ) -> np.ndarray:
        """Overwrite the unordered columns of `children`, and return `children`.

        Args:
            children: The new points, in rows.
            parents: The point from which each child inherits.
            donors: A second parent for each child, if there is crossover.
            copy: The probability that a value is the donor's. A permutation takes the donor's order
                in one stretch.
            changes: The mean number of a point's coordinates that are then redrawn or flipped. In a
                permutation, a change is a reversal, a swap or an insertion.
        """
        if len(self.labels):
            columns = slice(None) if len(self.labels) == self._dim else self.labels
            values = self._mixed(columns, parents, donors, copy)
            draws = self.rng.poisson(len(values) * changes * self._draws_per_change)
            places, fresh = self.rng.random((2, draws))
            values.put((places * values.size).astype(np.intp), fresh)
            children[:, columns] = values
        if len(self._bits):
            bits = sequences.as_bits(self._mixed(self._bits, parents, donors, copy))
            children[:, self._bits] = sequences.from_bits(self._flipped(bits, changes))
        for span in self._orders:
            orders = self._reordered(span, parents, donors, copy, changes)
            children[:, span] = sequences.from_orders(orders)
        return children

    def _mixed(
        self,
        columns: slice | np.ndarray,
        parents: np.ndarray,
        donors: np.ndarray | None,
        copy: float | np.ndarray,
    ) -> np.ndarray:
        values = parents[:, columns]
        if donors is None:
            return values.copy()
        copied = self.rng.random(values.shape, dtype=np.float32) < copy
        return np.where(copied, donors[..., columns], values)

    def _flipped(self, bits: np.ndarray, changes: float) -> np.ndarray:
        count, n = bits.shape
        rows = np.arange(count).repeat(self.rng.poisson(changes * n / self._dim, count))
        np.logical_xor.at(bits, (rows, self.rng.integers(n, size=len(rows))), True)
        return bits

    def _reordered(
        self,
        span: slice,
        parents: np.ndarray,
        donors: np.ndarray | None,
        copy: float | np.ndarray,
        changes: float,
    ) -> np.ndarray:
        rng, orders = self.rng, sequences.as_orders(parents[:, span])
        count, n = orders.shape
        # A move changes several places, so one change a point is a move in every other child.
        rate = changes * n / self._dim
        moves = (rng.random(count) > 0.5**rate) + rng.poisson(rate**2 / 20, count)
        if donors is not None:
            # Crossing upsets an order as much as a move does, so a child gets one or the other.
            rows = np.flatnonzero(moves == 0)
            shares = np.broadcast_to(copy, (count, 1))[rows]
            given = np.broadcast_to(donors[..., span], orders.shape)[rows]
            orders[rows] = sequences.crossed(rng, orders[rows], given, 2 * shares.clip(0, 0.5))
        scrambled = moves > MOST_MOVES
        orders[scrambled] = rng.permuted(orders[scrambled], axis=1)
        moves[scrambled] = 0
        for done in range(moves.max(initial=0)):
            orders[moves > done] = sequences.moved(rng, orders[moves > done])
        return orders

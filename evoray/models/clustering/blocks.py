"""Blocks of columns, which the compiled kernel advances."""

import numpy as np

from evoray.compiled import read_only
from evoray.models.clustering.flow import Flow, side_by_side
from evoray.models.clustering.flow_kernel import advance_columns

OUTPUT_ENTRIES = 1 << 21
# Products are cut at this multiple of `pruning`, where the two cuts cost about the same accuracy.
PRODUCT_CUT = 2.5


class ColumnBlock:
    """Owns columns `first` to `last`, in this process or as an actor.

    A column depends on the previous matrix alone, so the division into blocks changes nothing.
    """

    def __init__(
        self, first: int, last: int, nodes: int, inflation: float, pruning: float, max_entries: int
    ) -> None:
        self.first, self.last = first, last
        self.max_entries = min(max_entries, nodes)
        least_product, least_sum = PRODUCT_CUT * pruning, pruning ** (1 / inflation)
        self.settings = float(inflation), least_product, least_sum, self.max_entries
        sums, touched, values = (np.zeros(nodes + 1, kind) for kind in ("f4", "u4", "f4"))
        tiers = np.zeros(4 - int(np.log2(pruning)), "u8")
        self.scratch = sums, touched, values, values.view("u4"), tiers
        self.width = max(1, min(last - first, OUTPUT_ENTRIES // self.max_entries))
        self.output = tuple(np.empty(self.width * self.max_entries, kind) for kind in ("u4", "f4"))

    def advance(self, matrix: Flow) -> Flow:
        """This block's columns after one round of expansion, pruning and inflation."""
        arrays = [read_only(a) for a in (matrix.starts, matrix.rows, matrix.flows, matrix.peaks)]
        rows, flows = self.output
        pieces = []
        for first in range(self.first, self.last, self.width):
            last = min(first + self.width, self.last)
            sizes, peaks = np.empty(last - first, "u4"), np.empty(last - first, "f4")
            chaos = advance_columns(
                *arrays, first, last, *self.settings, *self.scratch, sizes, rows, flows, peaks
            )
            used = int(sizes.sum())
            pieces.append(Flow(sizes, rows[:used].copy(), flows[:used].copy(), peaks, chaos))
        return side_by_side(pieces)

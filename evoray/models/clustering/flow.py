"""The transition matrix of Markov clustering, and the blocks of columns that advance it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evoray.compiled import read_only
from evoray.models.clustering.flow_kernel import advance_columns

OUTPUT_ENTRIES = 1 << 21
# Edges this much lighter than a node's heaviest would underflow float32 and carry no flow anyway.
LIGHTEST_EDGE = 1e-9
# Products are cut at this multiple of `pruning`, where the two cuts cost about the same accuracy.
PRODUCT_CUT = 2.5


class Flow(NamedTuple):
    """Columns that each sum to one. Entries fall in tiers: by powers of two below the peak."""

    sizes: np.ndarray  # uint32, entries in each column
    rows: np.ndarray  # uint32
    flows: np.ndarray  # float32
    peaks: np.ndarray  # float32, each column's largest entry
    chaos: float  # zero once the entries of every column are equal

    @property
    def starts(self) -> np.ndarray:
        starts = np.zeros(len(self.sizes) + 1, np.uint64)
        np.cumsum(self.sizes, dtype=np.uint64, out=starts[1:])
        return starts


def first_flow(graph: sparse.csr_array) -> Flow:
    """The random walk on a symmetric graph whose nodes each get a loop of their heaviest edge."""
    graph = graph - sparse.diags_array(graph.diagonal())
    heaviest = graph.max(axis=1).toarray()
    heaviest[heaviest == 0] = 1
    graph = sparse.csr_array(graph + sparse.diags_array(heaviest))
    graph.data /= np.repeat(heaviest, np.diff(graph.indptr))
    graph.data[graph.data < LIGHTEST_EDGE] = 0
    graph.eliminate_zeros()

    sizes, ratios = np.diff(graph.indptr), graph.data.astype(np.float32)
    columns = np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(columns * 64 - np.frexp(ratios)[1], kind="stable")
    peaks = (1 / graph.sum(axis=1)).astype(np.float32)
    rows = graph.indices[order].astype(np.uint32)
    return Flow(sizes.astype(np.uint32), rows, ratios[order] * peaks[columns], peaks, np.inf)


def side_by_side(blocks: Sequence[Flow]) -> Flow:
    if len(blocks) == 1:
        return blocks[0]
    sizes, rows, flows, peaks, chaos = zip(*blocks, strict=True)
    join = np.concatenate
    return Flow(join(sizes), join(rows), join(flows), join(peaks), max(chaos))


class ColumnBlock:
    """Owns columns `first` to `last`, in this process or as an actor.

    A column depends on the previous matrix alone, so the division into blocks changes nothing.
    """

    def __init__(
        self, first: int, last: int, nodes: int, inflation: float, pruning: float, max_entries: int
    ) -> None:
        self.first, self.last = first, last
        self.max_entries = min(max_entries, nodes)
        least_sum = pruning ** (1 / inflation)
        self.settings = float(inflation), PRODUCT_CUT * pruning, least_sum, self.max_entries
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

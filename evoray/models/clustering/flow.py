"""The transition matrix of Markov clustering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

# Edges this much lighter than a node's heaviest would underflow float32 and carry no flow anyway.
LIGHTEST_EDGE = 1e-9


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

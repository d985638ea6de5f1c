"""The kernel's round in whole arrays, for a graph that takes less time than loading numba.

It is several times slower, and gives the same numbers, but for the rounding of powers.
"""

import numpy as np
from scipy import sparse

from evoray.models.clustering.flow import Flow, Settings

MOST_FIRST_ENTRIES, MOST_ENTRIES = 50_000, 600_000
TIERS = 64


def advance(matrix: Flow, settings: Settings) -> Flow | None:
    """The next matrix; None if the graph has turned out to need the kernel."""
    if len(matrix.rows) > (MOST_FIRST_ENTRIES if matrix.chaos == np.inf else MOST_ENTRIES):
        return None
    square, nodes = _square(matrix, settings.least_product), len(matrix.sizes)
    # SciPy lists each column's entries last first.
    sums, rows = square.data[::-1], square.indices[::-1]
    peaks = np.maximum.reduceat(square.data, square.indptr[:-1])
    columns = np.repeat(np.arange(nodes), np.diff(square.indptr))[::-1]
    kept = np.flatnonzero(sums >= (peaks * np.float32(settings.least_sum))[columns])
    columns, rows = columns[kept], rows[kept]
    sizes, ratios = np.bincount(columns), sums[kept] / peaks[columns]
    if sizes.max() > settings.max_entries:
        return None
    flows = (ratios.astype(float) ** float(np.float32(settings.inflation))).astype(np.float32)
    totals, squares = np.bincount(columns, flows), np.bincount(columns, flows * flows)
    scales, chaos = (1 / totals).astype(np.float32), max((totals / squares - 1).max(), 0.0)
    order = np.argsort(columns * TIERS + _tiers(flows, np.float32(1)), kind="stable")
    flows *= scales[columns]
    return Flow(sizes.astype(np.uint32), rows[order].astype(np.uint32), flows[order], scales, chaos)


def _square(matrix: Flow, least_product: float) -> sparse.csr_array:
    """Each tier of each column is a row of the second factor, so the first can leave some out."""
    nodes, via, flows, peaks = len(matrix.sizes), matrix.rows, matrix.flows, matrix.peaks
    starts, columns = matrix.starts.astype(np.intp), np.repeat(np.arange(nodes), matrix.sizes)
    places = columns * TIERS + _tiers(flows, peaks[columns])
    tier_starts = np.flatnonzero(np.diff(places, prepend=-1, append=-1))
    tiers = sparse.csr_array((flows, via, tier_starts), (len(tier_starts) - 1, nodes))
    before = np.bincount(places[tier_starts[:-1]] + 1, minlength=nodes * TIERS + 1).cumsum()

    products = flows * peaks[via]
    cuts = np.maximum.reduceat(products, starts[:-1]) * np.float32(least_product)
    depths = (_tiers(cuts[columns] / products, np.float32(1)) + 1).clip(0, TIERS)
    first = before[via * TIERS]
    counts = before[via * TIERS + depths] - first
    ends = np.r_[0, counts.cumsum()]
    used = np.arange(ends[-1]) + np.repeat(first - ends[:-1], counts)
    shares = sparse.csr_array((flows.repeat(counts), used, ends[starts]), (nodes, tiers.shape[0]))
    return shares @ tiers


def _tiers(values: np.ndarray, peaks: np.ndarray | np.float32) -> np.ndarray:
    """How often each peak must be halved to reach its value: 1 << 23 doubles a float32."""
    return -((values.view(np.int32) - peaks.view(np.int32)) >> 23)

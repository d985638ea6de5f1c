"""One round of Markov clustering on a block of columns, compiled."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evoray.compiled import kernel

# A float32's exponent field, and its value for the number one.
EXPONENT_SHIFT, EXPONENT_MASK, EXPONENT_OF_ONE = 23, 0x7F800000, 127
BISECTIONS = 20
CACHE_LINE_ENTRIES = 16
LOOK_AHEAD = 4


@intrinsic
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading `array[index]`; an index past the end is harmless."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = target.make_array(array)(target, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        read, near, of_data = (ir.IntType(32)(flag) for flag in (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, read, near, of_data])

    return types.void(array, index), generate


@kernel(nogil=True, error_model="numpy")
def advance_columns(
    starts: np.ndarray,
    rows: np.ndarray,
    flows: np.ndarray,
    peaks: np.ndarray,
    first: int,
    last: int,
    inflation: float,
    least_product: float,
    least_sum: float,
    max_entries: int,
    sums: np.ndarray,
    touched: np.ndarray,
    values: np.ndarray,
    bits: np.ndarray,
    tiers: np.ndarray,
    new_sizes: np.ndarray,
    new_rows: np.ndarray,
    new_flows: np.ndarray,
    new_peaks: np.ndarray,
) -> float:
    """Expand, prune and inflate columns `first` to `last`; return how unsettled the worst is.

    The square of the matrix never exists: each column is summed in `sums`, which is zero between
    columns. Entries lie in tiers, by powers of two below their column's peak, so the sum stops at
    the first tier whose products are under `least_product` times the column's largest. Cutting
    only between tiers treats equal flows equally. `bits` is `values` seen as integers.

    Indices are unsigned and all arrays come from the caller, which keeps compiling short.
    """
    one = np.uint64(1)
    written = np.uint64(0)
    chaos = 0.0
    for column in range(first, last):
        begin, end = starts[column], starts[column + 1]
        via = np.uint64(rows[begin])
        if end - begin == one and starts[via + one] - starts[via] == one:
            new_rows[written], new_flows[written] = rows[starts[via]], 1
            new_sizes[column - first], new_peaks[column - first] = 1, 1
            written += one
            continue

        # Expansion.
        strongest = np.float32(0)
        for at in range(begin, end):
            product = flows[at] * peaks[rows[at]]
            strongest = product if product > strongest else strongest
        cut = strongest * np.float32(least_product)
        count = np.uint64(0)
        for at in range(begin, end):
            via, share = np.uint64(rows[at]), flows[at]
            soon = at + np.uint64(LOOK_AHEAD)
            ahead = starts[rows[soon if soon < end else at]]
            _prefetch(rows, ahead)
            _prefetch(flows, ahead)
            _prefetch(rows, ahead + np.uint64(CACHE_LINE_ENTRIES))
            _prefetch(flows, ahead + np.uint64(CACHE_LINE_ENTRIES))
            values[0] = cut / (share * peaks[via])
            bits[0] &= EXPONENT_MASK
            least_flow = values[0] * peaks[via]
            for step in range(starts[via], starts[via + one]):
                flow, row = flows[step], rows[step]
                if flow < least_flow:
                    break
                before = sums[row]
                touched[count] = row
                count += np.uint64(before == 0)
                sums[row] = before + share * flow

        # Pruning.
        peak = np.float32(0)
        for at in range(count):
            value = sums[touched[at]]
            sums[touched[at]] = 0
            values[at] = value
            peak = value if value > peak else peak
        least = peak * np.float32(least_sum)
        kept = np.uint64(0)
        for at in range(count):
            value = values[at]
            touched[kept], values[kept] = touched[at], value
            kept += np.uint64(value >= least)
        if kept > max_entries:
            _keep_largest(touched, values, kept, max_entries, least, peak)
            kept = np.uint64(max_entries)

        # Inflation, and a counting sort into tiers.
        total = squares = 0.0
        for tier in range(len(tiers)):
            tiers[tier] = 0
        for at in range(kept):
            ratio = values[at] / peak
            flow = ratio * ratio if inflation == 2 else ratio ** np.float32(inflation)
            values[at] = flow
            total += flow
            squares += flow * flow
            tiers[EXPONENT_OF_ONE + 1 - (bits[at] >> EXPONENT_SHIFT)] += one
        tiers[0] = written
        for tier in range(1, len(tiers)):
            tiers[tier] += tiers[tier - 1]
        scale = np.float32(1 / total)
        for at in range(kept):
            tier = EXPONENT_OF_ONE - (bits[at] >> EXPONENT_SHIFT)
            new_rows[tiers[tier]], new_flows[tiers[tier]] = touched[at], values[at] * scale
            tiers[tier] += one
        written += kept
        new_sizes[column - first], new_peaks[column - first] = kept, scale
        unevenness = total / squares - 1
        chaos = unevenness if unevenness > chaos else chaos
    return chaos


@kernel(nogil=True)
def _keep_largest(
    rows: np.ndarray, values: np.ndarray, count: int, wanted: int, low: Any, peak: Any
) -> None:
    """Move the `wanted` largest entries to the front; of near ties, the first."""
    high, spare = peak * np.float32(2), wanted
    for _ in range(BISECTIONS):
        middle = (low + high) * np.float32(0.5)
        above = 0
        for at in range(count):
            above += values[at] >= middle
        if above > wanted:
            low = middle
        else:
            high, spare = middle, wanted - above
    kept = 0
    for at in range(count):
        value = values[at]
        if value >= high or (value >= low and spare > 0):
            spare -= value < high
            rows[kept], values[kept] = rows[at], value
            kept += 1

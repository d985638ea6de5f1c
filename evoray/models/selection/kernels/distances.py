"""Squared distances in float32, between blocks of `LANES` points that are sorted by fold.

Non-negative floats sort as their bits do. A key is half a squared distance with the number of a
block or point in its lowest bits, so integer min and max keep the nearest in order, with no branch.
"""

from typing import Any

import numpy as np

from evoray.models.selection.kernels.common import subroutine
from evoray.models.selection.kernels.simd import (
    LANES,
    bits,
    halved,
    load,
    maximum,
    minimum,
    store,
    where,
)

FAR = int(np.float32(np.inf).view(np.int32))
LAST_KEY = np.iinfo(np.int32).max


@subroutine
def in_blocks(columns: np.ndarray, subset: np.ndarray, order: np.ndarray) -> tuple[Any, Any, float]:
    """The points as (block, feature, lane), half their squared norms, and the relative error.

    Padding has an infinite norm. Small whole numbers tie often, but float32 has digits to spare for
    them: with its sample's number as a fraction of each norm, it breaks ties without error.
    """
    count, blocks = len(order), -(-len(order) // LANES)
    points = np.empty((blocks, len(subset), LANES), np.float32)
    norms = np.empty((blocks, LANES), np.float32)
    spread, fractions = 1e-290, 0
    for feature in subset:
        for sample in range(count):
            spread += abs(columns[feature, sample])
            fractions += columns[feature, sample] != np.floor(columns[feature, sample])
    step = 0.5 / (low_bits(count) + 1)
    is_whole = fractions == 0 and spread / count < 2**24
    scale = 1.0 if is_whole else count / spread  # No square may overflow.
    for place in range(blocks * LANES):
        norms[place // LANES, place % LANES] = 0 if place < count else np.inf
    for i in range(len(subset)):
        for place in range(blocks * LANES):
            value = columns[subset[i], order[place]] * scale if place < count else 0.0
            points[place // LANES, i, place % LANES] = value
        for block in range(blocks):
            values = load(points, (block, i))
            store(norms, block, load(norms, block) + values * values * 0.5)
    for place in range(count if is_whole else 0):
        is_whole &= 4 * (norms[place // LANES, place % LANES] + 0.5) <= 2**24 * step
    for place in range(count if is_whole else 0):
        norms[place // LANES, place % LANES] += order[place] * step
    return points, norms, 0.0 if is_whole else (len(subset) + 8) * 2.0**-22


@subroutine
def nearest_blocks(
    points: np.ndarray, norms: np.ndarray, folds: np.ndarray, wanted: int
) -> np.ndarray:
    """The keys of the blocks in which other folds come nearest, as (block, rank, lane)."""
    blocks, size, _ = points.shape
    kept, quarters = np.empty((blocks, wanted, LANES), np.int32), np.empty((4, LANES), np.int32)
    far, upper = (load(folds, 0) & 0) | FAR, ~low_bits(blocks)
    for block in range(blocks):
        for rank in range(wanted):
            store(kept, (block, rank), far)
    for own in range(blocks):
        for other in range(own, blocks):
            if folds[own, 0] == folds[other, LANES - 1]:
                continue
            theirs, to_own = load(norms, other), far
            # Four sums at once keep the processor busy. Each distance serves both of its points.
            for quarter in range(4):
                lane = 4 * quarter
                a, b = theirs + norms[own, lane], theirs + norms[own, lane + 1]
                c, d = theirs + norms[own, lane + 2], theirs + norms[own, lane + 3]
                for i in range(size):
                    x = load(points, (other, i))
                    a, b = a - x * points[own, i, lane], b - x * points[own, i, lane + 1]
                    c, d = c - x * points[own, i, lane + 2], d - x * points[own, i, lane + 3]
                p, q, r, s = bits(a), bits(b), bits(c), bits(d)
                if folds[own, LANES - 1] >= folds[other, 0]:
                    fold = load(folds, other)
                    p = where(fold != folds[own, lane], p, far)
                    q = where(fold != folds[own, lane + 1], q, far)
                    r = where(fold != folds[own, lane + 2], r, far)
                    s = where(fold != folds[own, lane + 3], s, far)
                to_own = minimum(to_own, minimum(minimum(p, q), minimum(r, s)))
                store(quarters, quarter, halved(halved(p, q, 8), halved(r, s, 8), 4))
            _insert(kept, other, maximum(to_own, 0) & upper | own)
            if other != own:
                first = halved(load(quarters, 0), load(quarters, 1), 2)
                to_other = halved(first, halved(load(quarters, 2), load(quarters, 3), 2), 1)
                _insert(kept, own, maximum(to_other, 0) & upper | other)
    return kept


@subroutine
def _insert(kept: np.ndarray, block: int, keys: Any) -> None:
    for rank in range(kept.shape[1]):
        held = load(kept, (block, rank))
        store(kept, (block, rank), minimum(held, keys))
        keys = maximum(held, keys)


@subroutine
def doubt(key: int, mask: int, norm: float, error: float) -> Any:
    """The largest key whose point may truly be as near as that of `key`, to a point of `norm`.

    Rounding errs in proportion to both norms, and the other is under twice `norm` and the distance.
    """
    if key >= FAR:
        return LAST_KEY
    distance = np.int32(key | mask).view(np.float32)
    return np.float32(distance + error * (3 * norm + 2 * distance) + 1e-30).view(np.int32) | mask


@subroutine
def low_bits(count: int) -> int:
    """A mask with enough bits to number `count` things."""
    mask = 1
    while mask < count - 1:
        mask = 2 * mask + 1
    return mask

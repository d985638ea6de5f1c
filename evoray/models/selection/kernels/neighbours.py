"""Cross-validated k-nearest neighbours for a batch of subsets, compiled.

A sample's k nearest lie in the k blocks that come nearest to it, so only those are searched.
Whatever float32 leaves in doubt is settled in float64, and a tie goes to the earlier sample.
"""

import numpy as np

from evoray.compiled import kernel
from evoray.models.selection.kernels.common import FAST, subroutine, unpadded
from evoray.models.selection.kernels.distances import (
    FAR,
    LAST_KEY,
    doubt,
    in_blocks,
    low_bits,
    nearest_blocks,
)
from evoray.models.selection.kernels.simd import (
    LANES,
    bits,
    load,
    maximum,
    minimum,
    smallest,
    store,
    where,
)


@kernel(fastmath=FAST)
def knn_scores(
    columns: np.ndarray,
    subsets: np.ndarray,
    codes: np.ndarray,
    order: np.ndarray,
    fold_of: np.ndarray,
    credit: np.ndarray,
    classes: int,
    neighbours: int,
) -> np.ndarray:
    """For each subset, the summed `credit` of samples voted right, and of their shares of votes.

    `order` sorts the samples by fold.
    """
    scores, votes = np.empty((len(subsets), 2)), np.empty(classes, np.int64)
    folds = np.empty((-(-len(order) // LANES), LANES), np.int32)
    for place in range(folds.size):
        folds[place // LANES, place % LANES] = fold_of[order[place if place < len(order) else -1]]
    for index in range(len(subsets)):
        nearest = _nearest(columns, unpadded(subsets[index]), order, folds, neighbours)
        scores[index, 0] = scores[index, 1] = 0
        for sample in range(len(codes)):
            for label in range(classes):
                votes[label] = 0
            for rank in range(neighbours):
                votes[codes[nearest[sample, rank]]] += 1
            predicted, most, truth = 0, 0, codes[sample]
            for label in range(classes):
                if votes[label] > most:
                    predicted, most = label, votes[label]
            scores[index, 0] += credit[sample] * (predicted == truth)
            scores[index, 1] += credit[sample] * votes[truth] / neighbours
    return scores


@subroutine
def _nearest(
    columns: np.ndarray, subset: np.ndarray, order: np.ndarray, folds: np.ndarray, neighbours: int
) -> np.ndarray:
    """Each sample's nearest in other folds, in no order."""
    points, norms, error = in_blocks(columns, subset, order)
    kept = nearest_blocks(points, norms, folds, neighbours + 1)
    blocks, size = len(points), len(subset)
    nearest, searched = np.empty((len(order), neighbours), np.int64), np.empty(blocks, np.int64)
    keys, numbers = np.empty((blocks, LANES), np.int32), np.empty((blocks, LANES), np.int32)
    for place in range(numbers.size):
        numbers[place // LANES, place % LANES] = place
    block_mask, few_mask = low_bits(blocks), low_bits(neighbours * LANES)
    for place in range(len(order)):
        own, lane, sample = place // LANES, place % LANES, order[place]
        norm, fold = norms[own, lane], folds[own, lane]
        limit = doubt(kept[own, neighbours - 1, lane], block_mask, norm, error)
        are_enough = kept[own, neighbours, lane] > limit
        if are_enough:
            slots, mask = neighbours, few_mask
            for slot in range(slots):
                searched[slot] = kept[own, slot, lane] & block_mask
        else:
            slots, mask = 0, low_bits(numbers.size)
            for block in range(blocks):
                searched[slots] = block
                slots += folds[block, 0] != fold or folds[block, LANES - 1] != fold

        for slot in range(slots):
            block = searched[slot]
            total = load(norms, block) + norm
            for i in range(size):
                total = total - load(points, (block, i)) * points[own, i, lane]
            found = where(load(folds, block) != fold, maximum(bits(total), 0), FAR)
            store(keys, slot, found & ~mask | load(numbers, slot))
        if are_enough:
            # On a long table, each block seldom holds more than one of the nearest.
            seconds = load(numbers, 0) | LAST_KEY
            for slot in range(slots):
                found = load(keys, slot)
                key = smallest(found)
                nearest[sample, slot] = order[searched[slot] * LANES + key % LANES]
                seconds = minimum(seconds, where(found > key, found, LAST_KEY))
            if smallest(seconds) > limit | mask:
                continue

        key = -1
        for rank in range(neighbours):
            key = _next_key(keys, slots, key)
            nearest[sample, rank] = order[searched[(key & mask) // LANES] * LANES + key % LANES]
        limit = doubt(key, mask, norm, error)
        if _next_key(keys, slots, key) <= limit:
            _settle(columns, subset, order, sample, searched[:slots], keys, limit, nearest[sample])
    return nearest


@subroutine
def _next_key(keys: np.ndarray, slots: int, previous: int) -> int:
    best = load(keys, 0) | LAST_KEY
    for slot in range(slots):
        found = load(keys, slot)
        best = minimum(best, where(found > previous, found, LAST_KEY))
    return smallest(best)


@subroutine
def _settle(
    columns: np.ndarray,
    subset: np.ndarray,
    order: np.ndarray,
    sample: int,
    searched: np.ndarray,
    keys: np.ndarray,
    limit: int,
    nearest: np.ndarray,
) -> None:
    """Fills `nearest` by exact distances, from the points whose keys are within `limit`."""
    mask = low_bits(len(order))
    for rank in range(len(nearest)):
        nearest[rank] = np.iinfo(np.int64).max & ~mask
    for slot in range(len(searched)):
        for lane in range(LANES if smallest(load(keys, slot)) <= limit else 0):
            if keys[slot, lane] > limit:
                continue
            other, distance = order[searched[slot] * LANES + lane], 0.0
            for feature in subset:
                difference = columns[feature, other] - columns[feature, sample]
                distance += difference * difference
            # Rounded, so that distances which differ in the last digits alone count as tied.
            key = (np.float64(distance).view(np.int64) + mask // 2) & ~mask | other
            for rank in range(len(nearest) if key < nearest[-1] else 0):
                if key < nearest[rank]:
                    nearest[rank], key = key, nearest[rank]
    for rank in range(len(nearest)):
        nearest[rank] &= mask

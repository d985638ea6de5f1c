"""Finding the same sample twice, by its values."""

import numpy as np
import pandas as pd

from evoray.datasets.links import linked_sets

MOST_GENES = 1000
FEWEST_GENES_TO_RANK = 100
FEWEST_GENES = 3
# A copy is this close, as a share of the usual distance between neighbouring samples.
# With few genes, different samples come close by chance, so only rounding is allowed for.
COPY_DISTANCE, COPY_DISTANCE_FEW_GENES = 0.35, 0.01
# A set of replicates ends where the next neighbour is much farther off than the last.
DUPLICATE_STEP, MOST_REPLICATES, FEWEST_GENES_FOR_REPLICATES = 0.5, 10, 10
# Beyond this, comparing every pair takes more than about ten seconds.
MOST_COMPARED = 20_000
BLOCK = 1024


def telling_genes(values: np.ndarray) -> np.ndarray:
    """The columns that best tell samples apart: well measured, and varying the most."""
    some = values[:: 1 + len(values) // 40]
    low, middle, high = np.sort(some, axis=0)[[len(some) // 8, len(some) // 2, -1 - len(some) // 8]]
    spread = np.nan_to_num(np.minimum(high - middle, middle - low) + 0.01 * (high - low))
    return np.sort(np.argsort(-spread, kind="stable")[:MOST_GENES])


def profiles(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Rows to compare. Ranks survive rounding, logarithms and a rescaling of each sample."""
    known = ~np.isnan(reference)
    centre = np.nansum(reference, axis=0) / np.maximum(known.sum(axis=0), 1)
    filled = np.where(np.isnan(values), centre, values)
    if values.shape[1] >= FEWEST_GENES_TO_RANK:
        return pd.DataFrame(filled).rank(axis=1).to_numpy() / values.shape[1]
    spread = np.where(known, reference, centre).std(axis=0)
    return (filled - centre) / np.where(spread > 0, spread, 1)


def nearest(rows: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each row's `count` nearest, nearest first, and their distances."""
    positions, distances, lengths = [], [], (among**2).sum(axis=1)
    for part in (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)):
        squares = (part**2).sum(axis=1)[:, None] - 2 * part @ among.T + lengths
        closest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        squares = np.take_along_axis(squares, closest, axis=1)
        positions.append(np.take_along_axis(closest, squares.argsort(axis=1), axis=1))
        distances.append(np.sqrt(np.sort(squares, axis=1).clip(0)))
    return np.concatenate(positions), np.concatenate(distances)


def copy_distance(known: np.ndarray) -> float:
    """The distance between profiles below which two are one sample; 0 if that cannot be told."""
    if known.shape[1] < FEWEST_GENES or len(known) < 3:
        return 0.0
    # Past the sample itself and a possible copy of it.
    usual = float(np.median(nearest(known[:: 1 + len(known) // 200], known, 3)[1][:, 2]))
    ranked = known.shape[1] >= FEWEST_GENES_TO_RANK
    return 0.0 if usual < 1e-4 else usual * (COPY_DISTANCE if ranked else COPY_DISTANCE_FEW_GENES)


def replicate_sets(values: np.ndarray, step: float = DUPLICATE_STEP) -> np.ndarray:
    """A number a sample, shared by copies and replicates.

    Replicates choose each other: for each, the farthest of them lies within `step` times the
    distance to the next sample.
    """
    count, telling = len(values), values[:, telling_genes(values)]
    if telling.shape[1] < FEWEST_GENES:
        return np.arange(count)
    rows = profiles(telling, telling)
    positions, distances = nearest(rows, rows, min(MOST_REPLICATES + 1, count // 2 + 1))
    close = distances < copy_distance(rows)
    if telling.shape[1] >= FEWEST_GENES_FOR_REPLICATES:
        steps = distances[:, :-1] < step * distances[:, 1:]
        within = np.logical_or.accumulate(steps[:, ::-1], axis=1)[:, ::-1]
        chosen = np.where(within, positions[:, :-1], -1)
        close[:, :-1] |= within & (chosen[chosen] == np.arange(count)[:, None, None]).any(axis=2)
    first, place = np.nonzero(close)
    return linked_sets(count, first, positions[first, place])


def find_copies(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each row of `values`, the row of `reference` that it repeats, or -1."""
    if reference.shape[1] < FEWEST_GENES:
        return np.full(len(values), -1)
    # Two copies of a study often differ in the floor that their curators put under it.
    floor = max(np.nanmin(values), np.nanmin(reference))
    if reference.shape[1] >= FEWEST_GENES_TO_RANK and floor < np.nanmedian(reference):
        values, reference = np.maximum(values, floor), np.maximum(reference, floor)
    known = profiles(reference, reference)
    position, distance = nearest(profiles(values, reference), known, 1)
    return np.where(distance[:, 0] < copy_distance(known), position[:, 0], -1)

"""Telling counts, intensities and logarithms apart."""

from typing import Any

import numpy as np

# "other" covers codes, standardised values and mixed units, which models take as they are.
SCALES = ("counts", "intensities", "proportions", "logged", "other")
UNLOGGED = SCALES[:3]

# Log2 protein abundances and qPCR cycle numbers reach about 40.
LARGEST_LOG = 45
# A library size means nothing over a handful of columns.
FEWEST_GENES_FOR_COUNTS = 100
FEWEST_FOR_PROPORTIONS = 10
VALUES_EXAMINED = 100_000


def detect_scale(values: Any) -> str:
    """Detect the scale of `values`, a matrix of samples by genes.

    Returns:
        "counts", "intensities", "proportions", "logged" or "other".
    """
    matrix = np.atleast_2d(np.asarray(values))
    seen = _some_finite_values(matrix)
    if not len(seen):
        return "other"
    least, low, median, high, most = np.quantile(seen, [0, 0.01, 0.5, 0.99, 1])
    whole = bool((seen == np.rint(seen)).all())
    long_tailed = high - median > 4 * (median - low)

    if least >= 0 and most <= 100 and not whole and _are_proportions(matrix, long_tailed):
        return "proportions"
    if high <= LARGEST_LOG and not (most > LARGEST_LOG and long_tailed):
        if whole or (long_tailed and median < 0):
            return "other"
        # Unlogged ratios span decades and never reach zero; log(x + 1) piles up there.
        ratios = least >= 0 and low > 0 and long_tailed and high > 15 * low
        return "intensities" if ratios else "logged"
    if least < 0:
        return "intensities" if median > 0 and high - median > 2 * (median - low) else "other"
    if matrix.shape[1] < FEWEST_GENES_FOR_COUNTS:
        return "other" if _has_mixed_units(matrix) else "intensities"
    # Rounded intensities have a floor, where they pile up; counts run down to zero.
    reaches_zero = least == 0 or (least < 10 and low > least)
    counted = (whole and reaches_zero) or _are_estimated_counts(seen, matrix.shape[1])
    return "counts" if counted else "intensities"


def add_up_to_a_whole(matrix: np.ndarray) -> bool:
    sums = _some_sums(matrix)
    return min(matrix.shape) > 2 and any(np.allclose(sums, whole, 0.002) for whole in (1, 100))


def _are_proportions(matrix: np.ndarray, long_tailed: bool) -> bool:
    """They add up to less than 1, or 100, once rare or unknown taxa have been dropped."""
    sums = _some_sums(matrix)
    partial = sums.max() <= 1.02 or (np.median(sums) >= 70 and 95 <= sums.max() <= 102)
    is_wide = matrix.shape[1] >= FEWEST_FOR_PROPORTIONS
    return add_up_to_a_whole(matrix) or bool(is_wide and long_tailed and partial)


def _some_sums(matrix: np.ndarray) -> np.ndarray:
    return np.nansum(matrix[:: 1 + len(matrix) // 20], axis=1)


def _are_estimated_counts(seen: np.ndarray, genes: int) -> bool:
    """Salmon and RSEM split only the reads that fit several genes, so many counts stay whole.

    Once rescaled none does, but they add up to more than TPM or FPKM can.
    """
    positive = seen[seen > 0]
    often_whole = (positive == np.rint(positive)).mean() > 0.3
    return len(positive) < 0.99 * len(seen) and (often_whole or seen.mean() * genes > 3e6)


def _some_finite_values(matrix: np.ndarray) -> np.ndarray:
    """Evenly spread values; a prime step does not fall in with the matrix's width."""
    step = next(
        (prime for prime in (1, 7, 31, 127, 509) if matrix.size <= prime * VALUES_EXAMINED), 2039
    )
    seen = matrix.flat[::step].astype(float)
    return seen[np.isfinite(seen)]


def _has_mixed_units(matrix: np.ndarray) -> bool:
    """Whether columns below 1 stand beside columns in the hundreds, as in a clinical table."""
    tops = np.fmax.reduce(matrix.astype(float), axis=0)
    tops = tops[tops > 0]
    return bool(tops.min() <= 1 and tops.max() > 100 * tops.min())

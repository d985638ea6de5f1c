"""Cutting each feature into a few states, so that information can be counted."""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from evoray.compiled import kernel
from evoray.errors import check_count

MAX_STATES = 32
BLOCK_VALUES = 1 << 16  # a block of features and its sorted copy stay in cache


def cut_blocks(
    X: np.ndarray, labels: np.ndarray, bins: int | str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield blocks of features, one a row, with their cuts in rising order, padded with inf.

    A value's state is the number of cuts below it. Cuts depend on ranks alone, so raw and
    logged values get the same states.
    """
    if bins != "mdl":
        check_count('bins (or "mdl")', bins, 2, MAX_STATES)
    counts = np.arange(len(X) + 1.0)
    n_log_n = xlogy(counts, counts)
    step = max(1, BLOCK_VALUES // len(X))
    for start in range(0, X.shape[1], step):
        rows = np.array(X[:, start : start + step].T, dtype=np.float64, order="C")
        ordered = np.sort(rows, axis=1)
        cuts = np.full((len(rows), MAX_STATES - 1 if bins == "mdl" else int(bins) - 1), np.inf)
        if bins == "mdl":
            _mdl_cuts(ordered, labels[rows.argsort(axis=1)], labels.max() + 1, n_log_n, cuts)
            cuts.sort(axis=1)
        else:
            _equal_frequency_cuts(ordered, cuts)
        yield rows, np.ascontiguousarray(cuts[:, np.isfinite(cuts).any(axis=0)])


@kernel(nogil=True)
def _equal_frequency_cuts(ordered: np.ndarray, cuts: np.ndarray) -> None:
    """Cut between distinct values, as near as can be to equal counts.

    A feature with no more values than bins keeps them all, however rare.
    """
    n, bins = ordered.shape[1], cuts.shape[1] + 1
    gaps = np.empty(n, np.int64)
    for feature in range(len(ordered)):
        n_gaps = 0
        for i in range(1, n):
            gaps[n_gaps] = i
            n_gaps += ordered[feature, i] > ordered[feature, i - 1]
        gap = 0
        for cut in range(min(n_gaps, bins - 1)):
            target = (cut + 1) * n / bins
            last = n_gaps - (bins - 1 - cut)  # leaves a gap for each later cut
            while gap < last and gaps[gap + 1] - target < target - gaps[gap]:
                gap += 1
            cuts[feature, cut] = ordered[feature, gaps[gap] - 1]
            gap += 1


@kernel(nogil=True)
def _mdl_cuts(
    ordered: np.ndarray, labels: np.ndarray, n_classes: int, n_log_n: np.ndarray, cuts: np.ndarray
) -> None:
    """Fayyad and Irani (1993): split where class entropy falls most, while the fall pays."""
    ranges = np.empty((2 * MAX_STATES, 2), np.int64)
    left, right = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    for feature in range(len(ordered)):
        ranges[0, 0], ranges[0, 1] = 0, ordered.shape[1]
        done = made = 0
        while done <= 2 * made and made < cuts.shape[1]:
            start, stop = ranges[done, 0], ranges[done, 1]
            done += 1
            left[:] = 0
            right[:] = 0
            for i in range(start, stop):
                right[labels[feature, i]] += 1
            n = stop - start
            # Entropies are kept multiplied by their sample counts.
            sum_left = sum_right = 0.0
            present = 0
            for count in right:
                sum_right += n_log_n[count]
                present += int(count > 0)
            whole = n_log_n[n] - sum_right
            least, split, spread = whole, 0, 0.0
            in_left, in_right = 0, present
            for i in range(start + 1, stop):
                label = labels[feature, i - 1]
                sum_left += n_log_n[left[label] + 1] - n_log_n[left[label]]
                sum_right += n_log_n[right[label] - 1] - n_log_n[right[label]]
                in_left += int(left[label] == 0)
                in_right -= right[label] == 1
                left[label] += 1
                right[label] -= 1
                below, above = n_log_n[i - start] - sum_left, n_log_n[stop - i] - sum_right
                if below + above < least - 1e-9 and ordered[feature, i] > ordered[feature, i - 1]:
                    least, split = below + above, i
                    spread = in_left * below / (i - start) + in_right * above / (stop - i)
            if split == 0:
                continue
            code_length = present * np.log(3.0) + np.log1p(-2 * 3.0**-present)  # log(3^k - 2)
            if whole - least > np.log(n - 1.0) + code_length - present * whole / n + spread:
                cuts[feature, made] = ordered[feature, split - 1]
                made += 1
                ranges[2 * made - 1, 0], ranges[2 * made - 1, 1] = start, split
                ranges[2 * made, 0], ranges[2 * made, 1] = split, stop

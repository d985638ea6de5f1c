"""How deeply each RNA-seq sample was sequenced, against a reference fixed in training."""

import numpy as np

from evoray.errors import InputError

MOST_REFERENCE_GENES = 2000
FEWEST_FOR_MEDIAN = 30


def choose_reference(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Well-counted genes, their typical counts, and whether every sample has them all."""
    everywhere = np.flatnonzero(np.fmin.reduce(counts, axis=0) > 0)
    dense = len(everywhere) >= FEWEST_FOR_MEDIAN
    if dense:
        genes, typical = everywhere, np.exp(np.nanmean(np.log(counts[:, everywhere]), axis=0))
    else:
        genes = np.flatnonzero(np.fmax.reduce(counts, axis=0) > 0)
        typical = np.nanmean(counts[:, genes], axis=0)
    kept = np.sort(np.argsort(-typical, kind="stable")[:MOST_REFERENCE_GENES])
    return genes[kept], typical[kept], dense


def size_factors(counts: np.ndarray, typical: np.ndarray, dense: bool) -> np.ndarray:
    """Each sample's depth, from its counts of the reference genes; gaps are passed over.

    Dense counts use the median of ratios (Anders and Huber, 2010), sparse ones the ratio of sums.
    """
    measured = ~np.isnan(counts)
    needed = max(min(FEWEST_FOR_MEDIAN, len(typical) // 2), 1)
    if (fewest := measured.sum(axis=1).min()) < needed:
        raise InputError(
            f"counts are divided by a library size, which needs {needed} of the {len(typical)} "
            f"well-counted training genes, but a sample has {fewest}: give the whole count table"
        )
    sizes = np.nansum(counts, axis=1) / (measured * typical).sum(axis=1)
    if dense:
        medians = np.nanmedian(counts / typical, axis=1)
        sizes = np.where(medians > 0, medians, sizes)
    return np.where(sizes > 0, sizes, 1.0)

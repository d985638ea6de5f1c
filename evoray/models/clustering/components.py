"""Principal components of wide data, and how well a set of them separates the classes."""

from typing import Any

import numpy as np
from scipy.linalg import eigh


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` axes as rows, found through the smaller of the two Gram matrices."""
    wide = centred.shape[0] < centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    spreads, vectors = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    real = np.flatnonzero(spreads > 1e-10 * spreads[-1])[::-1]
    axes = vectors[:, real].T
    if wide:
        axes = axes @ centred / np.sqrt(spreads[real, None])
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return axes * np.sign(largest)[:, None]


class FisherCriterion:
    """trace(within-class scatter^-1 between-class scatter) for subsets of principal components.

    Components are uncorrelated, so once they have unit length their total scatter is the identity.
    The criterion is then the sum of e / (1 - e) over the eigenvalues e of a classes-by-classes
    matrix, whatever the subset's size.
    """

    def __init__(self, components: np.ndarray, codes: np.ndarray) -> None:
        sizes = np.bincount(codes)
        members = np.eye(len(sizes))[codes] / np.sqrt(sizes)
        between = (components / np.linalg.norm(components, axis=0)).T @ members
        # The -1 that pads a short subset picks this row of zeros.
        self.between = np.vstack([between, np.zeros(len(sizes))])

    def __call__(self, subsets: Any) -> np.ndarray:
        chosen = self.between[subsets.indices]
        shares = np.linalg.eigvalsh(chosen.transpose(0, 2, 1) @ chosen)
        return (shares / np.maximum(1 - shares, 1e-9)).sum(axis=1)

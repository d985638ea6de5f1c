"""Mutual information between one variable and every feature, by counting bits."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from scipy.special import xlogy

from evoray.compiled import kernel
from evoray.errors import InputError
from evoray.models.selection.discretize import cut_blocks

TILE = 512  # features counted together, in SIMD lanes


class InformationTable:
    """Discretised features as one bit a sample for each state. Results are in bits.

    Features left with one state say nothing and are dropped: `features` lists the others, and
    every array here is in its order. Rows of the feature-by-feature matrix are computed on
    demand, so memory is a few bits a value.
    """

    def __init__(self, X: np.ndarray, labels: np.ndarray, bins: int | str) -> None:
        n = len(X)
        self.features, self._planes = _feature_planes(X, labels, bins)
        if not len(self.features) and bins == "mdl":  # no cut pays: rank by plain bins instead
            self.features, self._planes = _feature_planes(X, labels, 3)
        if not len(self.features):
            raise InputError("every feature is constant, so none can be selected")
        # Fixed point makes sums exact, so equal tables tie exactly whatever their cells' order.
        counts = np.arange(n + 1.0)
        n_log_n = xlogy(counts, counts) / np.log(2)
        scale = 2.0**61 / n_log_n[-1]
        self._n_log_n, self._unit = (n_log_n * scale).astype(np.int64), 1 / (scale * n)
        self._entropy = self._joint_entropy(np.bitwise_or.reduce(self._planes[:, :, :1])[None])
        classes = _pack(labels[None].astype(np.float64), np.arange(labels.max() + 0.0)[None])
        self.entropy = self._entropy * self._unit
        self.class_entropy = self._own_entropy(classes) * self._unit
        self.relevance = self._information(classes)

    def shared_with(self, index: int) -> np.ndarray:
        """The mutual information between feature `index` and each feature."""
        return self._information(self._planes[:, :, index : index + 1])

    def _information(self, variable: np.ndarray) -> np.ndarray:
        shared = self._entropy - self._joint_entropy(variable) + self._own_entropy(variable)
        return np.maximum(shared, 0) * self._unit

    def _own_entropy(self, variable: np.ndarray) -> int:
        counts = np.bitwise_count(variable).sum(axis=1)
        return self._n_log_n[-1] - self._n_log_n[counts].sum()

    def _joint_entropy(self, variable: np.ndarray) -> np.ndarray:
        entropy = np.full(len(self.features), self._n_log_n[-1])
        _subtract_cells(variable[:, :, 0].copy(), self._planes, self._n_log_n, entropy)
        return entropy


def _feature_planes(
    X: np.ndarray, labels: np.ndarray, bins: int | str
) -> tuple[np.ndarray, np.ndarray]:
    blocks, varying = [], []
    for rows, cuts in cut_blocks(X, labels, bins):
        varying.append(np.isfinite(cuts[:, :1]).any(axis=1))
        blocks.append(_pack(rows, cuts).compress(varying[-1], axis=2))
    features = np.flatnonzero(np.concatenate(varying))
    planes = np.zeros((max(map(len, blocks)), blocks[0].shape[1], len(features)), np.uint64)
    start = 0
    for block in blocks:
        planes[: len(block), :, start : start + block.shape[2]] = block
        start += block.shape[2]
    return features, planes


def _pack(rows: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Bit planes of shape (states, words, rows): the samples that are in each state."""
    planes = np.zeros((cuts.shape[1] + 1, -(-rows.shape[1] // 64), len(rows)), np.uint64)
    _fill_planes(rows, cuts, planes)
    return planes


@kernel(nogil=True)
def _fill_planes(rows: np.ndarray, cuts: np.ndarray, planes: np.ndarray) -> None:
    for row in range(len(rows)):
        for word in range(planes.shape[1]):
            values = rows[row, 64 * word : 64 * word + 64]
            lower = np.uint64(0)
            for state in range(len(planes)):
                cut = cuts[row, state] if state < cuts.shape[1] else np.inf
                bits = np.uint64(0)
                for bit in range(len(values)):
                    bits |= np.uint64(values[bit] <= cut) << np.uint64(bit)
                planes[state, word, row] = bits ^ lower
                lower = bits


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@kernel(nogil=True)
def _subtract_cells(
    variable: np.ndarray, planes: np.ndarray, n_log_n: np.ndarray, entropy: np.ndarray
) -> None:
    """Subtract n log n for each cell of the variable's contingency table with each feature."""
    counts = np.zeros(TILE, np.uint64)
    for start in range(0, len(entropy), TILE):
        tile = entropy[start : start + TILE]
        for own_state in range(len(variable)):
            for state in range(len(planes)):
                for word in range(planes.shape[1]):
                    own, words = variable[own_state, word], planes[state, word, start:]
                    if own:
                        for j in range(len(tile)):
                            counts[j] += _popcount(own & words[j])
                for j in range(len(tile)):
                    tile[j] -= n_log_n[counts[j]]
                    counts[j] = 0

"""From raw expression values to standardised ones."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from evoray.datasets.scales import check_scale, detect_scale
from evoray.errors import InputError
from evoray.models.base import GapsMixin
from evoray.models.preprocessing.library_sizes import choose_reference, size_factors
from evoray.models.validation import check_features, varying_columns

COUNT_OFFSET = 5.0
BLOCK_VALUES = 2**17


class ExpressionScaler(GapsMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Log what needs logging, standardise each gene and fill its gaps with its training mean.

    `scale` is "counts", "intensities", "logged", "other" or "auto", which detects it in `fit`.
    Counts are divided by a library size. Counts and intensities then become
    `log2(max(x, 0) + offset_)`, where the offset damps the noise of faint values. Last comes
    `(x - mean_) / std_`. A column that was constant or empty in training is 0 from then on.
    """

    def __init__(self, scale: str = "auto") -> None:
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> "ExpressionScaler":
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        values = check_features(self, X, fitting=True)
        self.scale_ = detect_scale(values) if self.scale == "auto" else check_scale(self.scale)
        self.offset_ = None
        self.reference_genes_, self.reference_counts_ = np.empty(0, dtype=int), np.empty(0)
        self.dense_counts_ = False
        if self.scale_ == "counts":
            _refuse_negative_counts(values)
            reference = choose_reference(values)
            self.reference_genes_, self.reference_counts_, self.dense_counts_ = reference
            self.offset_ = COUNT_OFFSET
        elif self.scale_ == "intensities":
            self.offset_ = _background(values)

        count, width = values.shape
        self.mean_, self.std_ = np.empty(width), np.empty(width)
        self.varying_ = np.empty(width, dtype=bool)
        scaled, sizes = np.empty((count, width)), self._sizes(values)
        # A block of columns stays in the processor's cache through all of its passes.
        step = max(BLOCK_VALUES // count, 64)
        for block in (slice(start, start + step) for start in range(0, width, step)):
            logged = self._log(values[:, block], sizes)
            self._learn(logged, block)
            scaled[:, block] = self._standardise(logged, block)
        return scaled

    def transform(self, X: Any) -> np.ndarray:
        return self.transform_columns(check_features(self, X, fitting=False), slice(None))

    def transform_columns(self, values: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        """`transform(values)[:, columns]` for a checked array, without work on the others."""
        return self._standardise(self._log(values[:, columns], self._sizes(values)), columns)

    def _sizes(self, values: np.ndarray) -> np.ndarray | None:
        if not len(self.reference_genes_):
            return None
        counts = values[:, self.reference_genes_]
        _refuse_negative_counts(counts)
        return size_factors(counts, self.reference_counts_, self.dense_counts_)[:, None]

    def _log(self, values: np.ndarray, sizes: np.ndarray | None) -> np.ndarray:
        if self.offset_ is None:
            return values.copy()
        logged = np.maximum(values if sizes is None else values / sizes, 0)
        logged += self.offset_
        return np.log2(logged, out=logged)

    def _learn(self, logged: np.ndarray, block: slice) -> None:
        gaps = np.isnan(logged)
        measured, filled = len(logged), logged
        if gaps.any():
            measured, filled = np.maximum((~gaps).sum(axis=0), 1), np.where(gaps, 0, logged)
        self.mean_[block] = filled.sum(axis=0) / measured
        centred = filled - self.mean_[block]
        centred[gaps] = 0
        std = np.sqrt(np.einsum("ij,ij->j", centred, centred) / measured)
        if not np.isfinite(std).all():
            raise InputError("some values are too large to square: is one a code for a gap?")
        self.varying_[block] = varying_columns(logged) & (std > 1e-12 * abs(self.mean_[block]))
        self.std_[block] = np.where(self.varying_[block], std, 1.0)

    def _standardise(self, logged: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        logged -= self.mean_[columns]
        logged *= self.varying_[columns] / self.std_[columns]
        logged[np.isnan(logged)] = 0
        return logged


def fit_scaler(X: Any, scale: str) -> tuple[ExpressionScaler, np.ndarray]:
    """A fitted scaler and X scaled. Both give arrays, whatever scikit-learn's `set_config` says."""
    scaler = ExpressionScaler(scale).set_output(transform="default")
    return scaler, scaler.fit_transform(X)


def _background(values: np.ndarray) -> float:
    """A level, in the data's own units, below which differences are mostly noise."""
    some = values[:: max(values.size // 500_000, 1)]
    positive = some[some > 0]
    return float(np.median(positive)) if len(positive) else 1.0


def _refuse_negative_counts(values: np.ndarray) -> None:
    if np.fmin.reduce(values, axis=None) < 0:
        raise InputError("the scale is counts, but some values are negative: state the true scale")

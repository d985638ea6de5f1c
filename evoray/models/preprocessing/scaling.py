"""The arithmetic of `ExpressionScaler`, on checked arrays and without scikit-learn."""

from typing import Any

import numpy as np

from evoray.datasets.scales import SCALES, detect_scale
from evoray.errors import InputError, check_choice
from evoray.models.checks import varying_columns
from evoray.models.preprocessing.library_sizes import choose_reference, size_factors

COUNT_OFFSET = 5.0
# Half of an array's probes measure background, but a taxon that was seen at all is there.
BACKGROUND_QUANTILES = {"intensities": 0.5, "proportions": 0.1}
BLOCK_VALUES = 2**17


class Scaling:
    covariates_ = np.empty(0, dtype=int)

    def __init__(self, scale: str) -> None:
        self.scale = scale

    def fit_values(self, values: np.ndarray, covariates: Any) -> np.ndarray:
        self.covariates_ = np.asarray(covariates, dtype=int)
        columns = np.delete(np.arange(values.shape[1]), self.covariates_)
        genes = values[:, columns] if len(self.covariates_) and len(columns) else values
        self.scale_ = detect_scale(genes) if self.scale == "auto" else self.scale
        check_choice("scale", self.scale_, SCALES)
        self.offset_ = None
        self.reference_genes_, self.reference_counts_ = np.empty(0, dtype=int), np.empty(0)
        self.dense_counts_ = False
        if self.scale_ == "counts" and len(columns):
            _refuse_negative_counts(genes)
            reference, self.reference_counts_, self.dense_counts_ = choose_reference(genes)
            self.reference_genes_, self.offset_ = columns[reference], COUNT_OFFSET
        elif self.scale_ in BACKGROUND_QUANTILES:
            self.offset_ = _background(genes, BACKGROUND_QUANTILES[self.scale_])

        count, width = values.shape
        self.mean_, self.std_ = np.empty(width), np.empty(width)
        self.varying_ = np.empty(width, dtype=bool)
        scaled, sizes = np.empty((count, width)), self._sizes(values)
        # A block of columns stays in the processor's cache through all of its passes.
        step = max(BLOCK_VALUES // count, 64)
        for block in (slice(start, start + step) for start in range(0, width, step)):
            logged = self._log(values, block, sizes)
            self._learn(logged, block)
            scaled[:, block] = self._standardise(logged, block)
        return scaled

    def transform_columns(self, values: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        """`transform(values)[:, columns]` for a checked array, without work on the others."""
        return self._standardise(self._log(values, columns, self._sizes(values)), columns)

    def _sizes(self, values: np.ndarray) -> np.ndarray | None:
        if not len(self.reference_genes_):
            return None
        counts = values[:, self.reference_genes_]
        _refuse_negative_counts(counts)
        return size_factors(counts, self.reference_counts_, self.dense_counts_)[:, None]

    def spreads(self) -> np.ndarray:
        """Each column's spread where they share a unit: the typical one where they do not."""
        spreads = np.ones(len(self.std_)) if self.scale_ == "other" else self.std_.copy()
        if len(self.covariates_) and self.varying_.any():
            spreads[self.covariates_] = np.median(spreads[self.varying_])
        return spreads

    def _log(
        self, table: np.ndarray, columns: np.ndarray | slice, sizes: np.ndarray | None
    ) -> np.ndarray:
        values = table[:, columns]
        if self.offset_ is None:
            return values.copy()
        logged = np.maximum(values if sizes is None else values / sizes, 0)
        logged += self.offset_
        np.log2(logged, out=logged)
        if len(self.covariates_):
            plain = np.isin(np.arange(table.shape[1])[columns], self.covariates_)
            logged[:, plain] = values[:, plain]
        return logged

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


def _background(values: np.ndarray, quantile: float) -> float:
    """A level, in the data's own units, below which differences are mostly noise."""
    some = values[:: max(values.size // 500_000, 1)]
    positive = some[some > 0]
    return float(np.quantile(positive, quantile)) if len(positive) else 1.0


def _refuse_negative_counts(values: np.ndarray) -> None:
    if np.fmin.reduce(values, axis=None) < 0:
        raise InputError("the scale is counts, but some values are negative: state the true scale")

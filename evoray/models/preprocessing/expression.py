"""From raw expression values to standardised ones."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from evoray.datasets.checks.covariates import covariate_columns
from evoray.datasets.scales import SCALES, detect_scale
from evoray.errors import InputError, check_choice
from evoray.models.base import GapsMixin, parameters_as_fields
from evoray.models.checks import check_features, check_training, varying_columns
from evoray.models.preprocessing.library_sizes import choose_reference, size_factors

COUNT_OFFSET = 5.0
# Half of an array's probes measure background, but a taxon that was seen at all is there.
BACKGROUND_QUANTILES = {"intensities": 0.5, "proportions": 0.1}
BLOCK_VALUES = 2**17


@parameters_as_fields
class ExpressionScaler(GapsMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Logs expression values where needed, standardises each gene, and fills gaps with its mean.

    Counts are first divided by a library size. Counts, intensities and proportions then become
    `log2(max(x, 0) + offset_)`, where the offset damps the noise of faint values. The last step is
    `(x - mean_) / std_`. A column that was constant or empty in training is always 0.

    Args:
        scale: "counts", "intensities", "proportions", "logged", "other", or "auto" to detect it.

    Attributes:
        scale_: The scale that was given or detected.
        covariates_: The columns that `read` was told to `keep`, which are only standardised.
    """

    covariates_ = np.empty(0, dtype=int)

    scale: str = "auto"

    def fit(self, X: Any, y: Any = None) -> "ExpressionScaler":
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self._fit(check_features(self, X, fitting=True), covariate_columns(X))

    def _fit(self, values: np.ndarray, covariates: Any) -> np.ndarray:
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

    def transform(self, X: Any) -> np.ndarray:
        return self.transform_columns(check_features(self, X, fitting=False), slice(None))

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


class RawValuesMixin(GapsMixin):
    """For a model that begins with an ExpressionScaler, and uses the columns `support_`."""

    classes_: np.ndarray
    scaler_: ExpressionScaler

    def _fit_scaler(self: Any, X: Any, y: Any, smallest: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Check the training data. Returns the scaled values and the class indices."""
        values, self.classes_, codes = check_training(self, X, y, smallest=smallest)
        self.scaler_, scaled = fit_scaler(values, self.scale, covariate_columns(X))
        return scaled, codes

    def _scaled(self: Any, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False)
        return self.scaler_.transform_columns(values, self.support_)


def fit_scaler(X: Any, scale: str, covariates: Any = None) -> tuple[ExpressionScaler, np.ndarray]:
    """A fitted scaler and X scaled. Both give arrays, whatever scikit-learn's `set_config` says."""
    scaler = ExpressionScaler(scale).set_output(transform="default")
    covariates = covariate_columns(X) if covariates is None else covariates
    return scaler, scaler._fit(check_features(scaler, X, fitting=True), covariates)


def _background(values: np.ndarray, quantile: float) -> float:
    """A level, in the data's own units, below which differences are mostly noise."""
    some = values[:: max(values.size // 500_000, 1)]
    positive = some[some > 0]
    return float(np.quantile(positive, quantile)) if len(positive) else 1.0


def _refuse_negative_counts(values: np.ndarray) -> None:
    if np.fmin.reduce(values, axis=None) < 0:
        raise InputError("the scale is counts, but some values are negative: state the true scale")

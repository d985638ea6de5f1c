"""From raw expression values to a short, smooth signal that convolutions can read."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from evoray.errors import check_count
from evoray.models.base import parameters_as_fields
from evoray.models.preprocessing.expression import fit_scaler
from evoray.models.preprocessing.wiener import WienerFilter
from evoray.models.selection.mrmr import MRMR

CLIP = 5.0  # deviations; one wild value must not decide a sample


@parameters_as_fields
class GeneSignal(TransformerMixin, BaseEstimator):
    """Standardise, keep the `n_genes` that mRMR picks, order them, and filter. Takes arrays."""

    n_genes: int | None = 128
    window: int = 3
    order: str = "correlation"
    scale: str = "auto"

    def fit(self, X: np.ndarray, y: Any, covariates: Any = ()) -> Self:
        self.scaler_, scaled = fit_scaler(X, self.scale, covariates)
        self.genes_ = np.arange(X.shape[1])
        if self.n_genes is not None and check_count("n_genes", self.n_genes) < X.shape[1]:
            self.genes_ = np.sort(MRMR(self.n_genes, "FCQ").fit(scaled, y).selected_)
        self.filter_ = WienerFilter(self.window, order=self.order)
        self.filter_.fit(scaled[:, self.genes_].clip(-CLIP, CLIP))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        scaled = self.scaler_.transform_columns(X, self.genes_).clip(-CLIP, CLIP)
        return np.asarray(self.filter_.transform(scaled))[:, self.filter_.order_]

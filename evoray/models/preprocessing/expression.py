"""From raw expression values to standardised ones."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from evoray.datasets.checks.covariates import covariate_columns
from evoray.models.base import GapsMixin, parameters_as_fields
from evoray.models.checks import check_features, check_training
from evoray.models.preprocessing.scaling import Scaling


@parameters_as_fields
class ExpressionScaler(GapsMixin, OneToOneFeatureMixin, TransformerMixin, Scaling, BaseEstimator):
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

    scale: str = "auto"

    def fit(self, X: Any, y: Any = None) -> "ExpressionScaler":
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit_values(check_features(self, X, fitting=True), covariate_columns(X))

    def transform(self, X: Any) -> np.ndarray:
        return self.transform_columns(check_features(self, X, fitting=False), slice(None))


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
    return scaler, scaler.fit_values(check_features(scaler, X, fitting=True), covariates)

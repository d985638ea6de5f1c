"""A short gene panel that predicts a number, from raw expression values."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from evoray.models.checks import check_numbers
from evoray.models.panels.base import Panel
from evoray.models.panels.baselines import lasso, ridge
from evoray.models.panels.fitted import FittedPanelRegressor
from evoray.models.panels.genes.gaussian import LinearScore
from evoray.models.panels.likelihoods import SquaredError
from evoray.models.panels.training import Training


class PanelRegressor(RegressorMixin, Panel, FittedPanelRegressor):
    """Selects a few genes, and predicts a number by a weighted sum of them.

    Its arguments and attributes are those of `PanelClassifier` that do not concern classes. The
    weights are in the units of `y`.

    Attributes:
        residual_sd_: The standard deviation of the error on samples held out in training.
    """

    final_model: ClassVar[str] = "The prediction is linear, its slope calibrated on inner folds."

    def _read_outcome(self, y: Any, samples: int, cohorts: np.ndarray | None) -> SquaredError:
        values = check_numbers(y, samples)
        self.y_mean_, self.y_sd_ = float(values.mean()), float(values.std())
        return SquaredError((values - self.y_mean_) / self.y_sd_)

    def _baselines(self, training: Training, size: int) -> dict[str, LinearScore]:
        return {"lasso": lasso(training, size), "all genes, ridge": ridge(training)}

    def _finish(self, training: Training, fitted: np.ndarray, held_out: np.ndarray | None) -> None:
        self.coef_, self.clinical_coef_ = (
            self.y_sd_ * each[0] for each in (self.coef_, self.clinical_coef_)
        )
        self.intercept_ = self.y_mean_ + self.y_sd_ * float(self.intercept_[0])
        if held_out is not None:
            halves = training.outcome.losses(held_out)[0]
            self.residual_sd_ = self.y_sd_ * float(np.sqrt(2 * halves.mean()))

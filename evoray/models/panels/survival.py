"""A short gene panel that predicts the risk of an event, from raw expression values."""

from typing import Any, ClassVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evoray.errors import check_count
from evoray.models.panels.base import Panel
from evoray.models.panels.baselines import lasso, ridge
from evoray.models.panels.fitted import FittedPanelSurvival
from evoray.models.panels.genes.gaussian import LinearScore
from evoray.models.panels.likelihoods import PartialLikelihood
from evoray.models.panels.training import Training
from evoray.models.survival import check_survival, concordance


class PanelSurvival(Panel, FittedPanelSurvival):
    """Selects a few genes, and weights them into the risk score of a Cox model.

    Its arguments and attributes are those of `PanelClassifier` that do not concern classes. `y` is
    a structured array of event and time, as `survival_target` and scikit-survival make it.
    """

    final_model: ClassVar[str] = (
        "The risk is the linear predictor of a Cox model (Breslow's ties), its slope calibrated "
        "on inner folds."
    )

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        risk = self.predict(X)
        return concordance(*check_survival(y, len(risk), fewest_events=1), risk)

    def risk_cuts(self, groups: int = 2) -> np.ndarray:
        """The risks that cut the training samples into groups of equal size."""
        check_is_fitted(self)
        shares = np.arange(1, check_count("groups", groups, 2)) / groups
        return np.quantile(self.training_risks_, shares)

    def risk_groups(self, X: Any, groups: int = 2) -> np.ndarray:
        """Each sample's group by `risk_cuts`, from 0 for the lowest risk."""
        return np.searchsorted(self.risk_cuts(groups), self.predict(X))

    def _read_outcome(self, y: Any, samples: int, cohorts: np.ndarray | None) -> PartialLikelihood:
        return PartialLikelihood(*check_survival(y, samples), cohorts)

    def _baselines(self, training: Training, size: int) -> dict[str, LinearScore]:
        return {"lasso Cox": lasso(training, size), "all genes, ridge Cox": ridge(training)}

    def _finish(self, training: Training, fitted: np.ndarray, held_out: np.ndarray | None) -> None:
        self.coef_, self.clinical_coef_ = self.coef_[0], self.clinical_coef_[0]
        centre = fitted.mean()
        self.intercept_ = float(self.intercept_[0] - centre)
        self.training_risks_ = np.sort(fitted[:, 0] - centre)
        # Training risks fit their own times too well, so the baseline goes by held-out ones.
        risks = (fitted if held_out is None else held_out)[:, 0]
        outcome = cast(PartialLikelihood, training.outcome)
        self.times_, self.cumulative_hazard_ = outcome.cumulative_hazard(risks - risks.mean())

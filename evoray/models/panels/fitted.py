"""From new samples to a fitted panel's values and score.

These classes need no scikit-learn. The estimators inherit from them, and they stand in for a stored
panel that only has to predict.
"""

from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.names import listed
from evoray.errors import InputError
from evoray.models.panels.clinical import ClinicalTerms
from evoray.models.panels.columns import as_table, split_clinical
from evoray.models.preprocessing.scaling import Scaling
from evoray.models.prevalence import BalancedMixin


class FittedPanel:
    n_features_in_: int
    genes_: list[str]
    support_: np.ndarray
    lower_: np.ndarray
    upper_: np.ndarray
    coef_: np.ndarray
    clinical_coef_: np.ndarray
    intercept_: Any
    scaler_: Any
    clinical_: ClinicalTerms | None = None

    def panel_values(self, X: Any) -> np.ndarray:
        """The panel's scaled values. A DataFrame needs only the columns in use, in any order."""
        return self._values(X)[0]

    def clinical_values(self, X: Any) -> np.ndarray:
        """The standardised terms that `clinical_.table()` lists."""
        return self._values(X)[1]

    def _score(self, X: Any) -> np.ndarray:
        genes, clinical = self._values(X)
        scores = genes.clip(self.lower_, self.upper_) @ self.coef_.T + self.intercept_
        return scores + clinical @ self.clinical_coef_.T if clinical.size else scores

    def _values(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        genes = self._by_name(X)
        if not self.clinical_:
            values = self._scaled(genes)
            return values, values[:, :0]
        if (width := as_table(genes).shape[1]) != self.n_features_in_:
            raise InputError(f"X has {width} columns, but training had {self.n_features_in_}")
        genes, variables = split_clinical(as_table(genes), self.clinical_.columns)
        nothing = np.empty((len(variables), 0))
        return (
            self._scaled(genes) if self.genes_ else nothing,
            self.clinical_.values(variables) if self.clinical_coef_.size else nothing,
        )

    def _scaled(self, X: Any) -> np.ndarray:
        values = X.to_numpy(float)
        if np.isinf(values).any():
            raise InputError("the data hold values that are infinite")
        return self.scaler_.transform_columns(values, self.support_)

    def _by_name(self, X: Any) -> Any:
        names = getattr(self, "feature_names_in_", None)
        if names is None or not isinstance(X, pd.DataFrame) or np.array_equal(X.columns, names):
            return X
        clinical = self.clinical_.names if self.clinical_ and self.clinical_coef_.size else []
        for kind, wanted in {"panel genes": self.genes_, "clinical variables": clinical}.items():
            if missing := [name for name in wanted if name not in X.columns]:
                raise InputError(f"the data lack {len(missing)} {kind}: {listed(missing)}")
        genes = names[[*self.support_, *self.scaler_.reference_genes_]]
        needed = X.loc[:, X.columns.isin([*genes, *clinical])]
        if needed.columns.has_duplicates:
            repeated = needed.columns[needed.columns.duplicated()]
            raise InputError(f"several columns are named {listed(repeated)}: keep one of each")
        return needed.reindex(columns=names)


class FittedPanelClassifier(FittedPanel, BalancedMixin):
    threshold_ = 0.0

    def decision_function(self, X: Any) -> np.ndarray:
        """At equal prevalence: the log-odds of `classes_[1]` less `threshold_`, or class scores."""
        scores = self._score(X)
        return scores[:, 0] - self.threshold_ if len(self.classes_) == 2 else scores

    def _even_proba(self, X: Any) -> np.ndarray:
        scores = self._score(X)
        if len(self.classes_) == 2:
            with np.errstate(over="ignore"):
                return 1 / (1 + np.exp(scores * [1, -1]))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class FittedPanelRegressor(FittedPanel):
    def predict(self, X: Any) -> np.ndarray:
        return self._score(X)


class FittedPanelSurvival(FittedPanel):
    times_: np.ndarray
    cumulative_hazard_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        """The log of the hazard ratio against the average training sample."""
        return self._score(X)

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """The chance of no event by each time, as (samples, times)."""
        risk, times = self.predict(X), np.atleast_1d(np.asarray(times, dtype=float))
        if not ((times >= 0) & (times <= self.times_[-1])).all():
            raise InputError(f"training's follow-up covers the times 0 to {self.times_[-1]:g}")
        hazard = np.append(0, self.cumulative_hazard_)[self.times_.searchsorted(times, "right")]
        return np.exp(-np.outer(np.exp(risk), hazard))


PANELS = {
    "evoray:PanelClassifier": FittedPanelClassifier,
    "evoray:PanelRegressor": FittedPanelRegressor,
    "evoray:PanelSurvival": FittedPanelSurvival,
}
STAND_INS: dict[str, type] = {**PANELS, "evoray:ExpressionScaler": Scaling}
"""By the names that a model file gives the estimators."""

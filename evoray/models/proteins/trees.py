"""Boosted trees, steadied by a kernel model, for classes of very unequal size."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler

from evoray.errors import check_count
from evoray.models.base import BalancedClassifier, parameters_as_fields
from evoray.models.checks import check_features, check_training, draw_seed
from evoray.models.prevalence import shares

# Chosen by cross-validation on MemType-2L's training set.
BOOSTING = {
    "objective": "multi:softprob",
    "max_depth": 5,
    "eta": 0.1,
    "max_bin": 32,
    "colsample_bytree": 0.15,
    "subsample": 0.8,
    "min_child_weight": 0.3,
}
KERNEL_SAMPLES = 4000  # the kernel model is cubic in its samples


@parameters_as_fields
class RareClassTrees(BalancedClassifier):
    """XGBoost that leans towards rare classes.

    Boosting fits its training samples closely whatever their weights, so weights alone (here
    1 / sqrt(class size)) do little. Calls also divide the odds by class size ** `balance`.
    Trees miss a protein's likeness to its relatives, so `kernel_weight` times the scores of a
    Gaussian kernel ridge model are added to their log-odds.
    """

    rounds: int = 250
    balance: float = 0.75
    kernel_weight: float = 3.0
    random_state: Any = 0

    def fit(self, X: Any, y: Any) -> Self:
        import xgboost

        values, self.classes_, labels = check_training(self, X, y, gaps=False, smallest=1)
        self.class_sizes_, self.prevalence_ = np.bincount(labels), shares(labels)
        weights, seed = self.class_sizes_[labels] ** -0.5, draw_seed(self.random_state)
        weights /= weights.mean()
        self.booster_ = xgboost.train(
            BOOSTING | {"num_class": len(self.classes_), "seed": seed},
            xgboost.DMatrix(values, labels, weight=weights),
            check_count("rounds", self.rounds),
        )
        kept = np.random.default_rng(seed).choice(
            len(values), min(len(values), KERNEL_SAMPLES), replace=False, p=weights / len(weights)
        )
        self.scaler_ = StandardScaler().fit(values)
        targets = np.eye(len(self.classes_))[labels[kept]]
        self.kernel_ = KernelRidge(alpha=0.1, kernel="rbf")
        self.kernel_.fit(self._standardise(values[kept]), targets, weights[kept])
        return self

    def _even_proba(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False, gaps=False)
        margins = self.booster_.inplace_predict(values, predict_type="margin")
        parts = np.array_split(self._standardise(values), 1 + len(values) // KERNEL_SAMPLES)
        likeness = np.vstack([self.kernel_.predict(part) for part in parts])
        rarity = -self.balance * np.log(self.class_sizes_)
        return softmax(margins + self.kernel_weight * likeness + rarity, axis=1)

    def _standardise(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.scaler_.transform(values)).clip(-5, 5)

"""Boosted trees for classes of very unequal size."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from evoray.errors import check_count
from evoray.models.validation import check_features, check_training, draw_seed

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


class RareClassTrees(ClassifierMixin, BaseEstimator):
    """XGBoost that leans towards rare classes.

    Boosting fits its training samples closely whatever their weights, so weights alone (here
    1 / sqrt(class size)) do little. Probabilities are also divided by class size ** `balance`.
    """

    def __init__(self, rounds: int = 250, balance: float = 0.75, random_state: Any = 0) -> None:
        self.rounds = rounds
        self.balance = balance
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        import xgboost

        values, self.classes_, labels = check_training(self, X, y, gaps=False, smallest=1)
        self.class_sizes_ = np.bincount(labels)
        weights = self.class_sizes_[labels] ** -0.5
        self.booster_ = xgboost.train(
            BOOSTING | {"num_class": len(self.classes_), "seed": draw_seed(self.random_state)},
            xgboost.DMatrix(values, labels, weight=weights / weights.mean()),
            check_count("rounds", self.rounds),
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False, gaps=False)
        odds = self.booster_.inplace_predict(values) / self.class_sizes_ ** float(self.balance)
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

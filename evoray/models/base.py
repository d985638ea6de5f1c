"""What several estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the class that `decision_function`, or else `predict_proba`, puts highest."""

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _scores(self, X: Any) -> np.ndarray:
        return (getattr(self, "decision_function", None) or self.predict_proba)(X)


class GapsMixin:
    """Tells scikit-learn that X may hold NaN."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


class SupportMixin:
    """For a classifier that uses only some columns."""

    support_: np.ndarray
    n_features_in_: int

    def get_support(self, indices: bool = False) -> np.ndarray:
        """The genes in use, as a mask or as column indices."""
        check_is_fitted(self)
        mask = np.isin(np.arange(self.n_features_in_), self.support_)
        return np.flatnonzero(mask) if indices else mask

"""Probabilities at the classes' prevalence, for models that weigh the classes equally."""

from abc import ABCMeta, abstractmethod
from typing import Any

import numpy as np

from evoray.models.folds import is_pipeline, is_search


def reweighted(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Bayes' rule for classes that are `weights` times as common."""
    weighted = probabilities * weights
    return weighted / weighted.sum(axis=-1, keepdims=True)


def shares(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes) / len(codes)


class HighestScoreMixin:
    """Predicts the class that `decision_function`, or else `predict_proba`, puts highest."""

    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _scores(self: Any, X: Any) -> np.ndarray:
        return (getattr(self, "decision_function", None) or self.predict_proba)(X)


class BalancedMixin(HighestScoreMixin, metaclass=ABCMeta):
    """Its calls count each class equally, so a rare class can be called below even odds.

    Its probabilities are for `prevalence_`, the classes' shares in training.
    """

    weighs_equally = True
    prevalence_: np.ndarray | None = None
    """None in a model of the first release, whose probabilities are for equal shares."""

    @abstractmethod
    def _even_proba(self, X: Any) -> np.ndarray:
        """Probabilities where the classes are equally common."""

    def predict_proba(self, X: Any) -> np.ndarray:
        even = self._even_proba(X)
        return even if self.prevalence_ is None else reweighted(even, self.prevalence_)

    def _scores(self, X: Any) -> np.ndarray:
        return getattr(self, "decision_function", self._even_proba)(X)


def balanced_part(model: Any) -> BalancedMixin | None:
    """The last step of a pipeline or a search, if it weighs the classes equally."""
    if is_pipeline(model):
        return balanced_part(model[-1])
    if is_search(model):
        return balanced_part(getattr(model, "best_estimator_", model.estimator))
    return model if isinstance(model, BalancedMixin) and model.weighs_equally else None


def at_equal_prevalence(model: Any, probabilities: np.ndarray) -> np.ndarray:
    """A fitted model's probabilities, less the prevalence if it has put that in."""
    prevalence = getattr(balanced_part(model), "prevalence_", None)
    return probabilities if prevalence is None else reweighted(probabilities, 1 / prevalence)

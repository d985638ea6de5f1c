"""What several estimators share."""

from dataclasses import dataclass
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evoray.cluster.placement import when_it_pays
from evoray.models.prevalence import BalancedMixin, HighestScoreMixin

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False)
def parameters_as_fields(estimator: Class) -> Class:
    """Write the constructor that scikit-learn asks for, which only stores its arguments."""
    return dataclass(eq=False, repr=False)(estimator)  # type: ignore[return-value]


class ScoringClassifier(HighestScoreMixin, ClassifierMixin, BaseEstimator):
    pass


class BalancedClassifier(BalancedMixin, ScoringClassifier):
    pass


class GapsMixin:
    """Tells scikit-learn that X may hold NaN."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


class SupportMixin:
    """For a model that uses only some columns."""

    def get_support(self: Any, indices: bool = False) -> np.ndarray:
        """The genes in use, as a mask or as column indices."""
        check_is_fitted(self)
        mask = np.isin(np.arange(self.n_features_in_), self.support_)
        return np.flatnonzero(mask) if indices else mask


def search_within(
    model: Any, optimize: Any, objective: Any, space: Any, seed: int, **options: Any
) -> Any:
    """The search inside a `fit`: quiet, and by the model's `searcher`, `budget` and `cluster`."""
    own = {
        "searcher": model.searcher,
        "budget": model.budget,
        "cluster": when_it_pays(model.cluster),
    }
    return optimize(objective, space, seed=seed, show_progress=False, **own | options)

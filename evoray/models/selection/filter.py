"""What the filter selectors share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted


class FilterSelector(SelectorMixin, BaseEstimator):
    """A supervised selector whose `fit` ends in `_keep`."""

    def _keep(self, features: np.ndarray, picked: Any, relevance: np.ndarray) -> None:
        """`picked` and `relevance` refer to `features`, the columns that were considered."""
        self.selected_ = features[picked]
        self.relevance_ = np.zeros(self.n_features_in_)
        self.relevance_[features] = relevance

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.selected_] = True
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

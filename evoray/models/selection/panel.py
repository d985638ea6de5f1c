"""A short gene panel and its classifier, from raw expression values."""

import copy
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.utils.validation import check_is_fitted

from evoray.datasets.names import listed
from evoray.errors import InputError, check_count
from evoray.models.base import SupportMixin, parameters_as_fields, search_within
from evoray.models.checks import (
    check_groups,
    draw_seed,
)
from evoray.models.preprocessing.expression import (
    COUNT_OFFSET,
    ExpressionScaler,
    RawValuesMixin,
)
from evoray.models.prevalence import BalancedClassifier, shares
from evoray.models.selection.calibration import held_out_trust
from evoray.models.selection.class_model import ClassModel, ClassModeller
from evoray.search.optimize import minimize
from evoray.searchers.nsga2 import NSGA2
from evoray.spaces import Subset

SHORTLIST = 1000
SPARE_CANDIDATES = 80
LARGEST_PANEL = 500


@parameters_as_fields
class PanelClassifier(SupportMixin, RawValuesMixin, BalancedClassifier):
    """Pick at most `max_features` genes and classify by a weighted sum of them.

    Values are scaled by `ExpressionScaler(scale)`. `searcher` then spends `budget` evaluations on
    the panel with the least expected error (see `class_model`), starting from forward selection.
    Calls count the classes equally, however many samples each has. Probabilities are calibrated
    on held-out samples, and are for `prevalence_`, the classes' shares in training.

    Fitted: `genes_` and their columns `support_`, the most telling first; `scaler_`; and
    `coef_` and `intercept_`, which apply to scaled values clipped to `lower_` and `upper_`.
    """

    max_features: int = 20
    _: KW_ONLY
    searcher: Any = "ga"
    budget: int = 2000
    scale: str = "auto"
    random_state: Any = 0
    cluster: str = "auto"

    def fit(self, X: Any, y: Any, groups: Any = None) -> "PanelClassifier":
        self._fit(X, y, groups)
        return self

    def fit_front(self, X: Any, y: Any, groups: Any = None) -> dict[int, "PanelClassifier"]:
        """Fit, and return this panel and the smaller ones on NSGA-II's Pareto front, by size."""
        candidates, size = self._fit(X, y, groups), len(self.support_)
        front = {}
        if size > 1:
            result = self._search(
                partial(_error_and_size, candidates),
                Subset(len(candidates.columns), max_size=size - 1),
                NSGA2(population=max(50, size)),
                start=[np.arange(count) for count in range(1, size)],
            )
            for genes in sorted(result.front_points, key=len):
                smaller = copy.copy(self).set_params(max_features=len(genes))
                front[len(genes)] = smaller._adopt(candidates.restrict(genes))
        return {**front, size: self}

    def decision_function(self, X: Any) -> np.ndarray:
        """At equal prevalence: the log-odds of `classes_[1]`, or a score a class if more."""
        scores = self.panel_values(X).clip(self.lower_, self.upper_) @ self.coef_.T
        scores += self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _even_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return expit(np.outer(scores, [-1, 1])) if scores.ndim == 1 else softmax(scores, axis=1)

    def panel_values(self, X: Any) -> np.ndarray:
        """The panel's scaled values. A DataFrame needs only the panel's genes, in any order."""
        check_is_fitted(self)
        return self._scaled(self._by_name(X))

    def _fit(self, X: Any, y: Any, groups: Any) -> ClassModel:
        size = check_count("max_features", self.max_features)
        check_count("budget", self.budget)
        scaled, codes = self._fit_scaler(X, y, smallest=2)
        if min(size, scaled.shape[1]) > LARGEST_PANEL:
            raise InputError(f"a panel holds at most {LARGEST_PANEL} genes, not {size}")
        groups = check_groups(groups, len(codes))
        self.seed_, self.prevalence_ = draw_seed(self.random_state), shares(codes)
        modeller = _modeller(self.scaler_, scaled, codes)
        self.trust_ = held_out_trust(modeller, groups, SHORTLIST, size, self.seed_)

        shortlist = modeller.fit(SHORTLIST)
        candidates = shortlist.restrict(shortlist.forward_selection(size + SPARE_CANDIDATES))
        count = len(candidates.columns)
        size = min(size, count)
        space = Subset(count, max_size=size, min_size=size)
        result = self._search(candidates.error_bounds, space, self.searcher, np.arange(size))
        self.n_evaluations_ = result.evaluations
        self._adopt(candidates.restrict(result.best))
        return candidates

    def _search(self, objective: Any, space: Subset, searcher: Any, start: Any) -> Any:
        rows = int(np.clip(2**21 // max(space.max_size, len(self.classes_)) ** 2, 2, 256))
        options = {"searcher": searcher, "start": start, "vectorized": rows}
        return search_within(self, minimize, objective, space, self.seed_, **options)

    def _adopt(self, panel: ClassModel) -> "PanelClassifier":
        panel = panel.restrict(panel.forward_selection(len(panel.columns)))
        weights, intercepts = panel.discriminant()
        if len(self.classes_) == 2:
            weights, intercepts = np.diff(weights, axis=0), np.diff(intercepts)
        self.coef_, self.intercept_ = self.trust_ * weights, self.trust_ * intercepts
        self.support_, self.lower_, self.upper_ = panel.columns, panel.lower, panel.upper
        names = getattr(self, "feature_names_in_", None)
        self.genes_ = [f"x{i}" if names is None else str(names[i]) for i in panel.columns]
        return self

    def _by_name(self, X: Any) -> Any:
        names = getattr(self, "feature_names_in_", None)
        if names is None or not isinstance(X, pd.DataFrame) or np.array_equal(X.columns, names):
            return X
        if missing := [gene for gene in self.genes_ if gene not in X.columns]:
            raise InputError(f"the data lack {len(missing)} panel genes: {listed(missing)}")
        needed = X.loc[:, X.columns.isin(names[[*self.support_, *self.scaler_.reference_genes_]])]
        if needed.columns.has_duplicates:
            repeated = needed.columns[needed.columns.duplicated()]
            raise InputError(f"several columns are named {listed(repeated)}: keep one of each")
        return needed.reindex(columns=names)


def _modeller(scaler: ExpressionScaler, scaled: np.ndarray, codes: np.ndarray) -> ClassModeller:
    if not scaler.varying_.any():
        raise InputError(f"every column is constant once it is scaled as {scaler.scale_}")
    units = scaler.varying_ * scaler.spreads() ** 2
    units[scaler.covariates_] *= 100  # They have no fold change that could be too small to trust.
    ordinary = scaler.varying_
    if scaler.scale_ == "counts":
        # Most rows of a count table are genes that are hardly expressed.
        expressed = ordinary & (scaler.mean_ > np.log2(2 * COUNT_OFFSET))
        ordinary = expressed if expressed.any() else ordinary
    return ClassModeller(scaled, codes, units, ordinary)


def _error_and_size(model: ClassModel, panels: Any) -> np.ndarray:
    return np.column_stack([model.error_bounds(panels), panels.sizes])

"""Wrapper feature selection: one search for the subset that cross-validates best."""

import re
from dataclasses import KW_ONLY
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin, f_classif, f_regression
from sklearn.metrics import check_scoring
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted, validate_data

from evoray.errors import InputError, check_choice, check_count
from evoray.models.base import parameters_as_fields, search_within
from evoray.models.checks import (
    as_input_errors,
    check_features,
    check_groups,
    check_labels,
    check_numbers,
    check_same_order,
    draw_seed,
    require_varying,
    seeded,
)
from evoray.models.folds import as_splits, inner_folds, number_strata
from evoray.models.preprocessing.expression import fit_scaler
from evoray.models.preprocessing.screening import strongest_genes
from evoray.models.selection.fitness import (
    CLASS_SCORINGS,
    CompiledFitness,
    EstimatorFitness,
    fitness_estimator,
    is_compiled,
)
from evoray.search.optimize import maximize
from evoray.spaces import Subset
from evoray.spaces.subsets import SubsetBatch

RANKED_STARTS = 10
MOST_RARE_CLASSES = 10
REGRESSION_SCORING = "r2|explained_variance|.*_(error|error_score|deviance)"
MOST_DENSE_VALUES = 20_000_000


@parameters_as_fields
class SearchSelector(SelectorMixin, BaseEstimator):
    """Wrapper feature selection: searches for the columns on which a model cross-validates best.

    Values are used as they come, so put an `ExpressionScaler` before raw ones.

    Args:
        searcher: A searcher's name, or a configured searcher.
        fitness: The model: "ridge", "knn", "svm", or any scikit-learn classifier or regressor. A
            name stands for a regressor if `y` is plainly a measurement or `scoring` is for
            regression. The named classifiers and ridge regression are compiled.
        max_features: The most columns in a subset.
        budget: How many subsets to evaluate.
        scoring: Any scikit-learn scorer. For a regressor, an accuracy becomes R².
        folds: The number of cross-validation folds.
        start: "ranked" begins among the best columns by t-test, and "random" anywhere.
        random_state: The seed of the fit.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Attributes:
        support_: The selected columns.
        best_score_: Their score. It overstates the accuracy on new samples; use `evaluate`.
        n_evaluations_: How many subsets were evaluated.
        subsets_: Every evaluated subset, padded with -1.
        scores_: The score of each.
        estimator_: The model that gives those scores in `cross_val_score`, on `splits_`.
        splits_: The folds.
    """

    searcher: Any = "ga"
    fitness: Any = "ridge"
    max_features: int = 20
    budget: int = 3000
    _: KW_ONLY
    scoring: Any = "balanced_accuracy"
    folds: int = 5
    start: str = "ranked"
    random_state: Any = 0
    cluster: str = "auto"

    def fit(self, X: Any, y: Any, groups: Any = None, **fit_params: Any) -> "SearchSelector":
        """Run the search. Samples that share a value in `groups` stay on one side of every split.

        `fit_params`, such as `sample_weight`, go to the estimator's `fit`.
        """
        size = check_count("max_features", self.max_features)
        check_choice("start", self.start, ("ranked", "random"))
        table, values = self._check_table(X)
        check_same_order(X, y, "y")
        groups, seed = check_groups(groups, values.shape[0]), draw_seed(self.random_state)
        scoring, folds = self.scoring, self.folds
        if regression := self._is_regression(y):
            labels = target = check_numbers(y, values.shape[0])
            scoring = "r2" if scoring in CLASS_SCORINGS else scoring
            # R² needs two samples in a fold.
            folds = min(check_count("folds", folds, 2), len(target) // 2)
            strata = number_strata(target, folds or 1) if groups is None else np.zeros(len(target))
            if folds < 2 or (groups is not None and not groups.any()):
                raise InputError(
                    "a regression is cross-validated on at least 4 samples in 2 groups"
                )
        else:
            classes, target = check_labels(y, values.shape[0])
            labels = strata = classes[target]
        fold_of = inner_folds(strata, groups, folds, seed)
        self.splits_ = as_splits(fold_of)
        self.estimator_ = seeded(fitness_estimator(self.fitness, fold_of, regression), seed)

        usable = np.flatnonzero(require_varying(values))
        if len(usable) < values.shape[1]:
            table, values = (_safe_indexing(each, usable, axis=1) for each in (table, values))
        size = min(size, len(usable))
        fit_params = {name: given for name, given in fit_params.items() if given is not None}
        objective: Any
        is_plain = isinstance(table, np.ndarray) and table.dtype.kind == "f" and not fit_params
        if compiled := is_plain and is_compiled(self.estimator_, scoring):
            if np.isnan(values).any():
                raise InputError("X has gaps (NaN): put an ExpressionScaler before the selector")
            objective = CompiledFitness(self.estimator_, values, target, fold_of, scoring)
        else:
            with as_input_errors():
                check_scoring(self.estimator_, scoring)
            objective = EstimatorFitness(
                self.estimator_, table, labels, fold_of, scoring, groups, fit_params
            )
        start = _ranked_starts(values, target, size, seed) if self.start == "ranked" else None
        space = Subset(len(usable), max_size=size)
        result = search_within(
            self, maximize, objective, space, seed, start=start, vectorized=compiled
        )
        self.support_ = np.isin(np.arange(self.n_features_in_), usable[result.best])
        self.best_score_ = float(objective.scores(result.best)[0]) if compiled else result.value
        self.n_evaluations_, self.scores_ = result.evaluations, result.values
        self.subsets_ = np.append(usable, -1)[cast(SubsetBatch, result.points).indices]
        return self

    def _is_regression(self, y: Any) -> bool:
        if not isinstance(self.fitness, str):
            return isinstance(self.fitness, BaseEstimator) and is_regressor(self.fitness)
        if isinstance(self.scoring, str) and re.fullmatch(REGRESSION_SCORING, self.scoring):
            return True
        if (values := np.asarray(y)).dtype.kind not in "fiu":
            return False
        # Whole numbers, such as ages, are no classes if there are many and some occur once.
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        return bool((distinct % 1).any() or (len(counts) > MOST_RARE_CLASSES and counts.min() < 2))

    def _check_table(self, X: Any) -> tuple[Any, Any]:
        """X as the estimator gets it, and as numbers by which to rank its columns."""
        if sparse.issparse(X):
            with as_input_errors():
                table = validate_data(self, X, accept_sparse="csc", dtype=np.float64)
            is_small = table.shape[0] * table.shape[1] <= MOST_DENSE_VALUES
            values = table.toarray() if is_small else table
            return values if isinstance(self.fitness, str) else table, values
        if isinstance(X, pd.DataFrame) and not isinstance(self.fitness, str):
            text = [dtype.kind not in "fiub" for dtype in X.dtypes]
            if any(text) or _selects_columns(self.fitness):
                coded = X.copy()
                for column in np.flatnonzero(text):
                    coded.isetitem(column, X.iloc[:, column].factorize()[0])
                return X, check_features(self, coded, fitting=True)
        values = check_features(self, X, fitting=True)
        return values, values

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = not isinstance(self.fitness, str)
        tags.input_tags.sparse = True
        return tags


def _selects_columns(estimator: Any) -> bool:
    """Such a step needs a DataFrame, which other estimators would only be slowed by."""
    parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return any(isinstance(part, ColumnTransformer) for part in parts)


def _ranked_starts(values: Any, target: np.ndarray, size: int, seed: int) -> list[np.ndarray]:
    """The strongest single columns, then draws from ever longer lists of them."""
    pool = np.arange(values.shape[1])
    if sparse.issparse(values):
        test = f_regression if target.dtype.kind == "f" else f_classif
        pool = np.argsort(-np.nan_to_num(test(values, target)[0]))[: size * RANKED_STARTS]
        values = values[:, pool].toarray()
    ranked = strongest_genes(fit_scaler(values, "other")[1], target, size * RANKED_STARTS)
    rng = np.random.default_rng(seed)
    lists = (np.sort(ranked[: size * (i + 1)]) for i in range(RANKED_STARTS))
    return [np.sort(rng.permutation(pool[best])[:size]) for best in lists if len(best)]

"""A drop-in for scikit-learn's search classes, driven by any of evoray's searchers."""

import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import (
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils import indexable
from sklearn.utils._param_validation import Interval
from sklearn.utils.parallel import Parallel
from sklearn.utils.validation import _check_method_params

from evoray.errors import InputError, ObjectiveError
from evoray.models.tuning.fits import Fit, Fitter, FoldFit
from evoray.models.tuning.grids import ParameterSpace
from evoray.models.validation import draw_seed
from evoray.progress import progress_bar
from evoray.search.ask_tell import Search
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve


class EvoSearchCV(BaseSearchCV):
    """`RandomizedSearchCV`, with candidates that learn from the scores so far.

    >>> search = EvoSearchCV(SVC(), {"C": er.Real(1e-2, 1e3, log=True)}, n_iter=30).fit(X, y)

    `param_distributions` holds lists, scipy distributions and evoray spaces; `n_iter` is the number
    of candidates. Every candidate is scored on the same splits. With several metrics the search
    follows the one that `refit` names, or else the first. Fits run where `cluster` says, or in
    joblib's processes if `n_jobs` is given. The other parameters and the fitted attributes are
    scikit-learn's.
    """

    _parameter_constraints: ClassVar[dict] = {
        **BaseSearchCV._parameter_constraints,
        "param_distributions": [Mapping, list, tuple],
        "n_iter": [Interval(Integral, 1, None, closed="left")],
        "searcher": "no_validation",
        "random_state": ["random_state", np.random.Generator],
        "cluster": [str],
    }

    def __init__(
        self,
        estimator: Any = None,
        param_distributions: Any = None,
        *,
        n_iter: int = 50,
        searcher: str | Searcher = "auto",
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: Any = np.nan,
        return_train_score: bool = False,
        cluster: str = "auto",
    ) -> None:
        super().__init__(
            estimator=estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.param_distributions = param_distributions
        self.n_iter = n_iter
        self.searcher = searcher
        self.random_state = random_state
        self.cluster = cluster

    def __sklearn_tags__(self) -> Any:
        if self.estimator is None:
            return super(BaseSearchCV, self).__sklearn_tags__()
        return super().__sklearn_tags__()

    # BaseSearchCV.fit draws new splits for every batch, and gives up when one batch fails whole.
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then refit the best candidate. `groups` and fit parameters go in `params`."""
        self._validate_params()
        space = ParameterSpace(self.param_distributions)
        scorers, _ = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        splitter = self._splitter(y, routed.splitter.split.get("groups"))
        splits = list(splitter.split(X, y, **routed.splitter.split))
        if not splits:
            raise InputError("cv gave no splits; is it an iterator that has been used already?")
        options = {
            "scorer": scorers,
            "fit_params": routed.estimator.fit,
            "score_params": routed.scorer.score,
            "return_train_score": self.return_train_score,
            "error_score": self.error_score,
            "verbose": self.verbose,
        }
        fold_fit = FoldFit(clone(self.estimator), X, y, splits, options, get_config())
        self.n_splits_ = len(splits)
        self._record(*self._explore(space, fold_fit))
        self.scorer_ = scorers._scorers if isinstance(scorers, _MultimetricScorer) else scorers
        if self.refit:
            self._refit(X, y, routed.estimator.fit)
        return self

    def _splitter(self, y: Any, groups: Any) -> Any:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        if groups is None or not (self.cv is None or isinstance(self.cv, Integral)):
            return splitter
        # scikit-learn would ignore the groups here, and score on samples related to its training.
        kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
        return kind(splitter.n_splits)

    def _explore(self, space: ParameterSpace, fold_fit: FoldFit) -> tuple[list[dict], list[Fit]]:
        """Every candidate's parameters, and their fits."""
        if getattr(resolve(self.searcher), "multi_objective", False):
            raise InputError("EvoSearchCV follows one metric, so it needs a one-objective searcher")
        seed = draw_seed(self.random_state)
        search = Search(space.space, self.searcher, int(self.n_iter), seed, maximize=True)
        pool = Parallel(n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch)
        tried: list[dict] = []
        fits: list[Fit] = []
        with (
            pool if self.n_jobs not in (None, 1) else nullcontext() as workers,
            progress_bar(self.n_iter, "tuning", self.verbose == 1) as bar,
            # If no candidate gets a score, scikit-learn's own account of the failures follows.
            suppress(ObjectiveError),
        ):
            fitter = Fitter(fold_fit, self.n_iter, self.cluster, workers)
            while not search.done:
                ids, points = zip(*search.ask(), strict=True)
                candidates = list(map(space.parameters, points))
                batch = fitter(candidates)
                tried += candidates
                fits += batch
                bar.update(len(ids))
                scores = np.reshape([self._followed_score(fit) for fit in batch], (len(ids), -1))
                search.tell(ids, scores.mean(axis=1))
        return tried, fits

    def _followed_score(self, fit: Fit) -> float:
        scores = fit["test_scores"]
        if not isinstance(scores, dict):
            return float(scores)
        self._check_refit_for_multimetric(scores)
        return float(scores[self.refit if isinstance(self.refit, str) else next(iter(scores))])

    def _record(self, candidates: list[dict], fits: list[Fit]) -> None:
        _warn_or_raise_about_fit_failures(fits, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(fits, self.error_score)
        results = self.cv_results_ = self._format_results(candidates, self.n_splits_, fits)
        self.multimetric_ = isinstance(fits[0]["test_scores"], dict)
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, results)
            self.best_params_ = results["params"][self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]

    def _refit(self, X: Any, y: Any, fit_params: dict[str, Any]) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        start = time.perf_counter()
        best.fit(X, *([] if y is None else [y]), **fit_params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_

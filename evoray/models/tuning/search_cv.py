"""A drop-in for scikit-learn's search classes, driven by any of evoray's searchers."""

import time
from contextlib import suppress
from dataclasses import KW_ONLY
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RandomizedSearchCV,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.parallel import Parallel, delayed

from evoray.cluster.mapping import task_runner
from evoray.errors import InputError, ObjectiveError, check_choice, check_count
from evoray.models.base import parameters_as_fields
from evoray.models.checks import draw_seed
from evoray.models.tuning.fits import FoldFit, Scores, cv_results
from evoray.models.tuning.grids import ParameterSpace
from evoray.progress import progress_bar
from evoray.search.ask_tell import Search
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve


@parameters_as_fields
class EvoSearchCV(RandomizedSearchCV):
    """`RandomizedSearchCV`, with candidates that learn from the scores so far.

    >>> search = EvoSearchCV(SVC(), {"C": er.Real(1e-2, 1e3, log=True)}, n_iter=30).fit(X, y)

    `param_distributions` holds lists, scipy distributions and evoray spaces; `n_iter` is the number
    of candidates. Every candidate is scored on the same splits. With several metrics the search
    follows the one that `refit` names, or else the first. Fits run where `cluster` says, or in
    joblib's processes if `n_jobs` is given. The other parameters and the fitted attributes are
    scikit-learn's.
    """

    estimator: Any = None
    param_distributions: Any = None
    _: KW_ONLY
    n_iter: int = 50
    searcher: str | Searcher = "auto"
    scoring: Any = None
    n_jobs: int | None = None
    refit: Any = True
    cv: Any = None
    verbose: int = 0
    pre_dispatch: int | str = "2*n_jobs"
    random_state: Any = None
    error_score: Any = np.nan
    return_train_score: bool = False
    cluster: str = "auto"

    def __sklearn_tags__(self) -> Any:
        base = BaseEstimator if self.estimator is None else RandomizedSearchCV
        return base.__sklearn_tags__(self)

    # The `_run_search` hook cannot send fits to Ray, and gives up when one batch fails whole.
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then refit the best candidate. `groups` and fit parameters go in `params`."""
        space, scoring = ParameterSpace(self.param_distributions), self.scoring
        X, y = indexable(X, y)
        to_split, to_score, to_fit = self._routed(params)
        splits = list(self._splitter(y, to_split.get("groups")).split(X, y, **to_split))
        if not splits:
            raise InputError("cv gave no splits; is it an iterator that has been used already?")
        self.n_splits_, self.scorer_ = len(splits), check_scoring(self.estimator, scoring)
        if isinstance(scoring, list | tuple | set | dict):
            named = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
            self.scorer_ = {name: check_scoring(self.estimator, named[name]) for name in named}
        options = {
            name: getattr(self, name) for name in ("scoring", "error_score", "return_train_score")
        }
        grid = GridSearchCV(
            self.estimator, {}, refit=False, verbose=self.verbose * (self.verbose > 1), **options
        )
        candidates, fits = self._explore(
            space, FoldFit(grid, X, y, to_fit | to_score, splits, get_config())
        )
        results = self.cv_results_ = cv_results(candidates, fits, self.error_score)
        self.multimetric_ = "mean_test_score" not in results or isinstance(self.scorer_, dict)
        if callable(self.refit):
            self.best_index_ = self.refit(results)
        elif self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = results[f"rank_test_{metric}"].argmin()
            self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        if self.refit or not self.multimetric_:
            self.best_params_ = candidates[self.best_index_]
        if self.refit:
            self._refit(X, y, to_fit)
        return self

    def _routed(self, params: dict[str, Any]) -> tuple[dict, dict, dict]:
        """What the splitter, the scorer and the estimator get of `params`."""
        if not get_config()["enable_metadata_routing"]:
            return {"groups": params.pop("groups", None)}, {}, params
        routed = process_routing(self, "fit", **params)
        return routed.splitter.split, routed.scorer.score, routed.estimator.fit

    def _splitter(self, y: Any, groups: Any) -> Any:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        if groups is None or not (self.cv is None or isinstance(self.cv, Integral)):
            return splitter
        # scikit-learn would ignore the groups here, and score on samples related to its training.
        kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
        return kind(splitter.n_splits)

    def _explore(self, space: ParameterSpace, fold_fit: FoldFit) -> tuple[list, list[Scores]]:
        """Every candidate's parameters, and their fits, split after split."""
        if getattr(resolve(self.searcher), "multi_objective", False):
            raise InputError("EvoSearchCV follows one metric, so it needs a one-objective searcher")
        budget, seed = check_count("n_iter", self.n_iter), draw_seed(self.random_state)
        search = Search(space.space, self.searcher, budget, seed, maximize=True)
        in_joblib = self.n_jobs not in (None, 1) and self.cluster in ("auto", "inline")
        tried: list[dict] = []
        fits: list[Scores] = []
        with (
            Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch) as pool,
            task_runner(fold_fit, budget * self.n_splits_, self.cluster) as run,
            progress_bar(budget, "tuning", self.verbose == 1) as bar,
            suppress(ObjectiveError),  # If no candidate gets a score, `cv_results` says why.
        ):
            while not search.done:
                ids, points = zip(*search.ask(), strict=True)
                tried += map(space.parameters, points)
                jobs = list(product(tried[-len(ids) :], range(self.n_splits_)))
                if in_joblib:
                    fits += pool(delayed(fold_fit.__call__)(job) for job in jobs)
                else:
                    fits += [fit for _, fit in sorted(run(jobs))]
                bar.update(len(ids))
                scores = np.reshape(
                    [*map(self._followed_score, fits[-len(jobs) :])], (len(ids), -1)
                )
                search.tell(ids, scores.mean(axis=1))
        return tried, fits

    def _followed_score(self, fit: Scores) -> float:
        if isinstance(fit, str):
            return self.error_score
        metrics = [name.removeprefix("test_") for name in fit if name.startswith("test_")]
        if metrics != ["score"] and self.refit and not callable(self.refit):
            return fit[f"test_{check_choice('with several metrics, refit', self.refit, metrics)}"]
        return fit[f"test_{metrics[0]}"]

    def _refit(self, X: Any, y: Any, fit_params: dict[str, Any]) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        start = time.perf_counter()
        best.fit(X, *([] if y is None else [y]), **fit_params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_

"""A drop-in for scikit-learn's search classes, driven by any of evoray's searchers."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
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
from evoray.models.tuning.racing import FoldRace
from evoray.progress import progress_bar
from evoray.search.ask_tell import Search
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve

FEW_CANDIDATES = 10
"""These are all scored whole: there is little to save, and little to judge by."""


@parameters_as_fields
class EvoSearchCV(RandomizedSearchCV):
    """A replacement for `RandomizedSearchCV` whose candidates come from an evoray searcher.

    Every candidate is scored on the same splits. With several metrics the search follows the one
    that `refit` names, or else the first. The arguments that are not listed here, and the fitted
    attributes, are scikit-learn's.

    Args:
        param_distributions: Lists, scipy distributions and evoray spaces, by parameter name.
        n_iter: The number of candidates.
        searcher: A searcher's name, or a configured searcher.
        early_stopping: Drop a candidate that is far behind before its last folds. None is dropped
            if `refit` is a function.
        n_jobs: Run the fits in this many of joblib's processes.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Examples:
        >>> search = EvoSearchCV(SVC(), {"C": er.Real(1e-2, 1e3, log=True)}, n_iter=30).fit(X, y)
    """

    estimator: Any = None
    param_distributions: Any = None
    _: KW_ONLY
    n_iter: int = 50
    searcher: str | Searcher = "auto"
    early_stopping: bool = True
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
        results = self.cv_results_ = cv_results(candidates, fits, self.n_splits_, self.error_score)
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

    def _explore(
        self, space: ParameterSpace, fold_fit: FoldFit
    ) -> tuple[list[dict], list[list[Scores]]]:
        """Every candidate's parameters, and its fits on the first splits or all of them."""
        if getattr(resolve(self.searcher), "multi_objective", False):
            raise InputError("EvoSearchCV follows one metric, so it needs a one-objective searcher")
        budget, seed = check_count("n_iter", self.n_iter), draw_seed(self.random_state)
        # Whoever chooses by a rule of their own needs every score.
        is_ours = not callable(self.refit) and (self.refit or not isinstance(self.scorer_, dict))
        is_many = min(budget, space.space.size) > FEW_CANDIDATES and self.n_splits_ > 1
        drops = bool(self.early_stopping and is_ours and is_many)
        search = Search(space.space, self.searcher, budget, seed, maximize=True, reports=drops)
        tried: list[dict] = []
        with (
            self._runner(fold_fit, budget * self.n_splits_) as (run, workers),
            progress_bar(budget, "candidates", self.verbose == 1, "tuning") as bar,
            suppress(ObjectiveError),  # If no candidate gets a score, `cv_results` says why.
        ):
            race = FoldRace(search, self.n_splits_, drops, run, workers, self._followed_score)
            while not search.done:
                candidates = {id: space.parameters(point) for id, point in search.ask()}
                tried += candidates.values()
                race.settle(candidates)
                bar.update(len(candidates))
        return tried, list(race.fits.values())

    @contextmanager
    def _runner(self, fold_fit: FoldFit, expected: int) -> Iterator[tuple[Callable, Callable]]:
        """A function that gives the fits of some jobs, and one that counts the workers."""
        if self.n_jobs not in (None, 1) and self.cluster in ("auto", "inline"):
            with Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch) as pool:
                call = delayed(fold_fit.__call__)
                yield lambda jobs: pool(map(call, jobs)), partial(effective_n_jobs, self.n_jobs)
        else:
            with task_runner(fold_fit, expected, self.cluster) as run:
                yield lambda jobs: [fit for _, fit in sorted(run(jobs))], run.workers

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

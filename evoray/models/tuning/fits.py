"""Fitting candidates on folds: inline, in joblib's processes or as Ray tasks."""

from dataclasses import dataclass
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection._validation import _fit_and_score
from sklearn.utils.parallel import Parallel, delayed

from evoray.cluster.mapping import map_tasks
from evoray.cluster.placement import check_cluster, user_has_ray, wants_ray

Fit = dict[str, Any]
"""scikit-learn's record of one fit: its scores, its times and its error, if any."""


@dataclass(frozen=True)
class FoldFit:
    """Everything that all fits share, so that it travels to the workers once."""

    estimator: Any
    X: Any
    y: Any
    splits: list[tuple[Any, Any]]
    options: dict[str, Any]
    config: dict[str, Any]

    def __call__(self, job: tuple[dict[str, Any], int]) -> Fit:
        parameters, split = job
        train, test = self.splits[split]
        with config_context(**self.config):
            return _fit_and_score(
                clone(self.estimator),
                self.X,
                self.y,
                train=train,
                test=test,
                parameters=parameters,
                split_progress=(split, len(self.splits)),
                return_n_test_samples=True,
                return_times=True,
                **self.options,
            )


class Fitter:
    """Runs batch after batch, and moves to Ray once the whole remaining search pays for it."""

    def __init__(self, fold_fit: FoldFit, budget: int, cluster: str, pool: Parallel | None) -> None:
        self._fold_fit, self._budget = fold_fit, budget
        self._cluster = check_cluster(cluster)
        self._pool = pool if cluster in ("auto", "inline") else None
        self._candidates, self._seconds = 0, 0.0

    def __call__(self, candidates: list[dict[str, Any]]) -> list[Fit]:
        """Each candidate's fit on each split, candidate by candidate."""
        splits = range(len(self._fold_fit.splits))
        jobs = [(parameters, split) for parameters in candidates for split in splits]
        if self._pool is not None:
            return self._pool(delayed(self._fold_fit.__call__)(job) for job in jobs)
        if self._cluster == "auto" and self._candidates and not user_has_ray():
            left = self._seconds / self._candidates * (self._budget - self._candidates)
            self._cluster = "local" if wants_ray("auto", left) else "auto"
        fits = map_tasks(self._fold_fit, jobs, cluster=self._cluster)
        self._candidates += len(candidates)
        self._seconds += sum(fit["fit_time"] + fit["score_time"] for fit in fits)
        return fits

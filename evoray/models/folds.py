"""Stratified folds that keep groups whole, at the outer level and inside a model."""

import warnings
from typing import Any

import numpy as np

from evoray.datasets.names import listed
from evoray.errors import InputError, check_count
from evoray.models.checks import draw_seed
from evoray.models.lazy import sklearn

Split = tuple[np.ndarray, np.ndarray]


def units_per_class(y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """How many samples, or distinct groups, each class has."""
    classes, counts = np.unique(y, return_counts=True)
    return counts if groups is None else np.array([len(set(groups[y == c])) for c in classes])


def number_strata(values: np.ndarray, folds: int = 5) -> np.ndarray:
    """Runs of neighbouring values, each long enough to give every fold one."""
    ranks = values.argsort(kind="stable").argsort()
    return ranks * max(len(values) // folds, 1) // len(values)


def assign_folds(
    y: np.ndarray, groups: np.ndarray | None = None, folds: int = 5, repeats: int = 1, seed: int = 0
) -> np.ndarray:
    """The fold in which each sample is held out, as (repeats, samples).

    There are fewer folds than asked for when no class could fill them.
    """
    check_count("folds", folds, 2)
    check_count("repeats", repeats)
    units = units_per_class(y, groups)
    if units.min() < 2:
        raise InputError(
            f"all samples of class {listed(np.unique(y)[units < 2])} are in one group, so the "
            "class cannot be both learnt and tested: check the groups, or leave the class out"
        )
    kinds = sklearn.model_selection
    splitter = kinds.StratifiedKFold if groups is None else kinds.StratifiedGroupKFold
    shuffler = np.random.RandomState(draw_seed(seed))
    fold_of = np.empty((repeats, len(y)), dtype=np.int64)
    with warnings.catch_warnings():
        # Predictions are pooled before scoring, so a rare class need not be in every fold.
        warnings.filterwarnings("ignore", "The least populated class")
        for row in fold_of:
            splits = splitter(min(folds, units.max()), shuffle=True, random_state=shuffler)
            tests = [test for _, test in splits.split(y, y, groups) if len(test)]
            for fold, test in enumerate(tests):
                row[test] = fold
    return fold_of


def as_splits(fold_of: np.ndarray, groups: np.ndarray | None = None) -> list[Split]:
    """The (training rows, test rows) of each fold, repeat after repeat.

    Where folds are cohorts, a group may lie in two: it is not trained on while it is tested.
    """
    tests = [row == fold for row in np.atleast_2d(fold_of) for fold in range(row.max() + 1)]
    barred = tests if groups is None else [np.isin(groups, groups[test]) for test in tests]
    return [
        (np.flatnonzero(~out), np.flatnonzero(test))
        for out, test in zip(barred, tests, strict=True)
    ]


def inner_folds(
    y: np.ndarray, groups: np.ndarray | None = None, folds: int = 5, seed: int = 0
) -> np.ndarray:
    """Each sample's fold, for scores averaged by fold: no more folds than the rarest class has."""
    filled = min(check_count("folds", folds, 2), max(int(units_per_class(y, groups).min()), 2))
    return assign_folds(y, groups, filled, seed=seed)[0]


def is_pipeline(model: Any) -> bool:
    return hasattr(model, "named_steps")


def is_search(model: Any) -> bool:
    """Whether it tunes an inner `estimator`, as GridSearchCV does."""
    return hasattr(model, "refit") and hasattr(model, "estimator")


def fit_with_groups(
    model: Any,
    X: Any,
    y: np.ndarray,
    groups: np.ndarray | None,
    cohorts: np.ndarray | None = None,
    **params: Any,
) -> Any:
    """Fit `model` so that any split it makes keeps groups whole. Its `cv` may be replaced.

    `cohorts` go to each step whose `fit` takes them.
    """
    if groups is not None:
        is_graded = np.asarray(y).dtype.names or sklearn.base.is_regressor(model)
        params |= _route_groups(model, np.zeros(len(y), int) if is_graded else y, groups)
    if cohorts is not None:
        params |= dict.fromkeys(_cohort_parameters(model), cohorts)
    return model.fit(X, y, **params)


def _cohort_parameters(model: Any) -> list[str]:
    if is_pipeline(model):
        steps = [(name, step) for name, step in model.steps if hasattr(step, "fit")]
        return [f"{name}__{key}" for name, step in steps for key in _cohort_parameters(step)]
    if is_search(model):
        return _cohort_parameters(model.estimator)
    return ["cohorts"] if sklearn.utils.validation.has_fit_parameter(model, "cohorts") else []


def _route_groups(
    model: Any, y: np.ndarray, groups: np.ndarray, sees_all_rows: bool = True
) -> dict[str, np.ndarray]:
    if is_pipeline(model):
        return {
            f"{name}__{key}": groups
            for name, step in model.steps
            if hasattr(step, "fit")
            for key in _route_groups(step, y, groups, sees_all_rows)
        }
    searches = is_search(model)
    if sees_all_rows and (searches or type(model).__module__.startswith("sklearn.")):
        # These kinds of `cv` pay no heed to groups.
        cv = getattr(model, "cv", "absent")
        plain = sklearn.model_selection.KFold, sklearn.model_selection.StratifiedKFold
        cv = cv.n_splits if isinstance(cv, plain) else cv
        if cv is None or isinstance(cv, int):
            model.set_params(cv=as_splits(inner_folds(y, groups, cv or 5)))
    if searches:
        return {**_route_groups(model.estimator, y, groups, sees_all_rows=False), "groups": groups}
    return {"groups": groups} if sklearn.utils.validation.has_fit_parameter(model, "groups") else {}

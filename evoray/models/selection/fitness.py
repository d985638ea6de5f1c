"""The cross-validated score of a subset of columns: compiled where possible, or by scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import check_scoring
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVR, LinearSVC
from sklearn.utils import _safe_indexing

from evoray.compiled import read_only
from evoray.errors import InputError
from evoray.models.checks import as_input_errors
from evoray.models.folds import as_splits, fit_with_groups

NAMED_ESTIMATORS = {
    "ridge": RidgeClassifier(class_weight="balanced"),
    "knn": KNeighborsClassifier(),
    "svm": LinearSVC(class_weight="balanced"),
}
NAMED_REGRESSORS = {"ridge": Ridge(), "knn": KNeighborsRegressor(), "svm": SVR(kernel="linear")}
# The parameters that a kernel honours, or that leave the exact solution as it is.
COMPILED_PARAMETERS = {
    RidgeClassifier: {"alpha", "class_weight", "random_state"},
    Ridge: {"alpha", "random_state"},
    KNeighborsClassifier: {"n_neighbors", "algorithm", "n_jobs"},
    LinearSVC: {"C", "class_weight", "dual", "tol", "max_iter", "random_state"},
}
CLASS_SCORINGS = ("accuracy", "balanced_accuracy")
NUMBER_SCORINGS = ("r2", "neg_mean_squared_error", "neg_root_mean_squared_error")
TIE_BREAK = 1e-10
COLUMNS_IN_CACHE = 120
ROWS_FOR_MEDIAN = 9


def fitness_estimator(fitness: Any, fold_of: np.ndarray, regression: bool = False) -> BaseEstimator:
    """The estimator that a name stands for, or a copy of the one given."""
    if hasattr(fitness, "fit") and not isinstance(fitness, type):
        return clone(fitness)
    if not isinstance(fitness, str) or fitness not in NAMED_ESTIMATORS:
        names = ", ".join(NAMED_ESTIMATORS)
        raise InputError(f"fitness must be {names} or a scikit-learn estimator, not {fitness!r}")
    estimator = clone((NAMED_REGRESSORS if regression else NAMED_ESTIMATORS)[fitness])
    if fitness == "knn":
        estimator.set_params(n_neighbors=min(5, max(_smallest_training_fold(fold_of) // 2, 1)))
    return estimator


def is_compiled(estimator: Any, scoring: Any) -> bool:
    honoured = COMPILED_PARAMETERS.get(type(estimator))
    scorings = NUMBER_SCORINGS if type(estimator) is Ridge else CLASS_SCORINGS
    if honoured is None or scoring not in scorings:
        return False
    given, defaults = estimator.get_params(), type(estimator)().get_params()
    return (
        all(given[name] == defaults[name] for name in defaults.keys() - honoured)
        and given.get("class_weight") in (None, "balanced")
        and np.isscalar(given.get("alpha", 1))
    )


class CompiledFitness:
    """A vectorised objective: `cross_val_score(...).mean()` for each subset of a batch.

    `target` holds class indices, or numbers for `Ridge`.
    Accuracies move in steps, so equal ones are ordered by their margins, in the tenth decimal.
    """

    def __init__(
        self,
        estimator: Any,
        values: np.ndarray,
        target: np.ndarray,
        fold_of: np.ndarray,
        scoring: str = "balanced_accuracy",
    ) -> None:
        with as_input_errors():
            estimator._validate_params()
        self.kind = type(estimator)
        prepare = _number_arguments if self.kind is Ridge else _class_arguments
        order, self.arguments = prepare(estimator, target, fold_of, scoring)
        shift = _shift(self.kind, values)
        self.columns = np.empty(values.shape[::-1])
        for start in range(0, len(shift), COLUMNS_IN_CACHE):
            block = slice(start, start + COLUMNS_IN_CACHE)
            self.columns[block] = (values[order, block] - shift[block]).T

    def __call__(self, subsets: Any) -> np.ndarray:
        return self._run(subsets.indices) @ [1, TIE_BREAK]

    def scores(self, indices: np.ndarray) -> np.ndarray:
        """The plain scores of rows of column indices, padded at the end with -1."""
        indices = np.atleast_2d(np.asarray(indices, dtype=np.int64))
        if indices[:, 0].min() < 0 or indices.min() < -1 or indices.max() >= len(self.columns):
            raise InputError(f"a subset holds one or more of columns 0 to {len(self.columns) - 1}")
        return self._run(indices)[:, 0]

    def _run(self, indices: np.ndarray) -> np.ndarray:
        kernel: Callable[..., np.ndarray]
        if self.kind is KNeighborsClassifier:
            from evoray.models.selection.kernels.neighbours import knn_scores as kernel
        elif self.kind is LinearSVC:
            from evoray.models.selection.kernels.svm import svm_scores as kernel
        elif self.kind is Ridge:
            from evoray.models.selection.kernels.ridge import ridge_regression_scores as kernel
        else:
            from evoray.models.selection.kernels.ridge import ridge_scores as kernel
        return kernel(*map(read_only, (self.columns, indices, *self.arguments)))


def _shift(kind: type, values: np.ndarray) -> np.ndarray:
    """A shift leaves ridge and k-NN as they are, and keeps large values from swamping others."""
    if kind is not KNeighborsClassifier:
        return np.zeros(values.shape[1]) if kind is LinearSVC else values[0]
    # Distances are screened in float32, which an outlier for an origin would leave in doubt.
    some = values[:: -(-len(values) // ROWS_FOR_MEDIAN)]
    return np.sort(some, axis=0)[len(some) // 2]


def _class_arguments(
    estimator: Any, codes: np.ndarray, fold_of: np.ndarray, scoring: str
) -> tuple[np.ndarray, tuple[Any, ...]]:
    """The order in which a kernel wants the samples, and its other arguments."""
    folds, classes = int(fold_of.max()) + 1, int(codes.max()) + 1
    cell = fold_of * classes + codes
    tested = np.bincount(cell, minlength=folds * classes).reshape(folds, classes)
    if scoring == "accuracy":
        credit = 1 / (folds * tested.sum(axis=1)[fold_of])
    else:
        credit = 1 / (folds * (tested > 0).sum(axis=1)[fold_of] * tested[fold_of, codes])

    if type(estimator) is KNeighborsClassifier:
        if estimator.n_neighbors > (fewest := _smallest_training_fold(fold_of)):
            raise InputError(f"n_neighbors is more than a training fold's {fewest} samples")
        by_fold = np.argsort(fold_of, kind="stable")
        return np.arange(len(codes)), (
            codes,
            by_fold,
            fold_of,
            credit,
            classes,
            estimator.n_neighbors,
        )
    order = np.argsort(cell, kind="stable")
    trained = tested.sum(axis=0) - tested
    weights = np.ones(trained.shape)
    if estimator.class_weight == "balanced":
        weights = trained.mean(axis=1, keepdims=True) / trained.clip(min=1)
    penalty = float(estimator.C if type(estimator) is LinearSVC else estimator.alpha)
    cells = np.append(0, tested.cumsum())
    return order, (codes[order], cells, credit[order], weights, penalty)


def _number_arguments(
    estimator: Any, y: np.ndarray, fold_of: np.ndarray, scoring: str
) -> tuple[np.ndarray, tuple[Any, ...]]:
    """A fold's score is `base - (scale * its sum of squared errors) ** power`."""
    order, sizes = np.argsort(fold_of, kind="stable"), np.bincount(fold_of)
    bases, scales = np.zeros(len(sizes)), 1 / sizes
    if scoring == "r2":
        # As in scikit-learn, a fold whose values are all the same scores 0.
        folds = [y[fold_of == fold] for fold in range(len(sizes))]
        bases = np.array([float(np.ptp(each) > 0) for each in folds])
        scales = bases / np.array([len(each) * each.var() or 1 for each in folds])
    power = 0.5 if "root" in scoring else 1.0
    starts = np.append(0, sizes.cumsum())
    return order, (y[order] - y.mean(), starts, bases, scales, power, float(estimator.alpha))


@dataclass(frozen=True)
class EstimatorFitness:
    """An objective that cross-validates any estimator, with any scorer, on one subset."""

    estimator: Any
    values: Any
    labels: np.ndarray
    fold_of: np.ndarray
    scoring: Any
    groups: np.ndarray | None = None
    fit_params: dict[str, Any] = field(default_factory=dict)

    def __call__(self, subset: np.ndarray) -> float:
        values = _safe_indexing(self.values, subset, axis=1)
        scorer, scores = check_scoring(self.estimator, self.scoring), []
        for train, test in as_splits(self.fold_of):
            model, groups = clone(self.estimator), self.groups
            groups = None if groups is None else groups[train]
            seen, unseen = _safe_indexing(values, train), _safe_indexing(values, test)
            fit_with_groups(model, seen, self.labels[train], groups, **self._params(train))
            scores.append(scorer(model, unseen, self.labels[test]))
        return float(np.mean(scores))

    def _params(self, rows: np.ndarray) -> dict[str, Any]:
        """Those with a value a sample are cut to `rows`. A pipeline's go to its last step."""
        model, params = self.estimator, {}
        step = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
        for name, given in self.fit_params.items():
            by_sample = np.ndim(given) and len(given) == len(self.labels)
            params[name if "__" in name else step + name] = (
                np.asarray(given)[rows] if by_sample else given
            )
        return params


def _smallest_training_fold(fold_of: np.ndarray) -> int:
    return len(fold_of) - int(np.bincount(fold_of).max())

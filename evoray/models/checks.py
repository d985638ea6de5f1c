"""Checks of X, y and groups that every estimator shares. Bad input raises InputError."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed
from evoray.errors import InputError
from evoray.models.lazy import sklearn


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Report scikit-learn's complaints about data as the user's mistake."""
    try:
        yield
    except (InputError, sklearn.exceptions.NotFittedError):
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def check_features(estimator: Any, X: Any, *, fitting: bool, gaps: bool = True) -> np.ndarray:
    """X as a float array. Fitting records its columns; later calls must match them."""
    if isinstance(X, Dataset):
        raise InputError("X is a whole Dataset: pass its .X, and its .y as the labels")
    if not fitting:
        sklearn.utils.validation.check_is_fitted(estimator)
    checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan" if gaps else True}
    with as_input_errors():
        if isinstance(X, pd.DataFrame) and set(X.dtypes) == {np.dtype(float)}:
            # scikit-learn looks at a frame column by column, which is slow with 50,000 genes.
            named = X.set_axis(X.columns.astype(object), axis=1)  # So is a loop over Arrow's text.
            sklearn.utils.validation.validate_data(
                estimator, named, reset=fitting, skip_check_array=True
            )
            return sklearn.utils.check_array(
                X.to_numpy(), input_name="X", estimator=estimator, **checks
            )
        return sklearn.utils.validation.validate_data(estimator, X, reset=fitting, **checks)


def _target_column(y: Any, samples: int, estimator: str, items: str) -> np.ndarray:
    if y is None:
        raise InputError(f"a {estimator} requires y to be passed, but the target y is None")
    with as_input_errors():
        column = sklearn.utils.column_or_1d(np.asarray(y), warn=True)
    if len(column) != samples:
        raise InputError(f"X has {samples} samples but y has {len(column)} {items}")
    _refuse_survival(column)
    return column


def check_labels(y: Any, samples: int, smallest: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each sample's index among them."""
    from sklearn.utils.multiclass import check_classification_targets

    labels = _target_column(y, samples, "classifier", "labels")
    if unlabelled := int(pd.isna(np.asarray(y, dtype=object)).sum()):
        raise InputError(f"{unlabelled} samples have no label (NaN): label them or leave them out")
    if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
        raise InputError("the labels mix text and numbers: make them all text")
    with as_input_errors(), np.errstate(invalid="ignore"), warnings.catch_warnings():
        # Classes that are too small get an error of their own below.
        warnings.filterwarnings("ignore", "The number of unique classes")
        check_classification_targets(labels)
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise InputError(f"the labels hold one class, {listed(classes)}: two are needed")
    if counts.min() < smallest:
        rare = classes[counts < smallest]
        subject = f"class {listed(rare)} has" if len(rare) == 1 else f"{listed(rare)} have"
        amount = "only 1 sample" if counts[counts < smallest].max() == 1 else "too few samples"
        raise InputError(
            f"{subject} {amount}, and each class needs {smallest}: merge such classes with "
            "others, or leave their samples out (`classes=` names the classes to keep)"
        )
    return classes, codes


def check_numbers(y: Any, samples: int) -> np.ndarray:
    """A regressor's target, as floats that are not all the same."""
    given = _target_column(y, samples, "regressor", "values")
    values = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(float, na_value=np.nan)
    if len(words := given[np.isnan(values) & ~pd.isna(given)]):
        raise InputError(f"a regressor predicts numbers, and y holds {listed(pd.unique(words))}")
    if unknown := int((~np.isfinite(values)).sum()):
        raise InputError(f"{unknown} samples have no value in y (NaN or inf): leave them out")
    if abs(values).max() > 1e150:
        raise InputError("some values of y are too large to square: is one a code for a gap?")
    if not np.ptp(values):
        raise InputError(f"y is {values[0]:g} in all of the {samples} sample(s): it must vary")
    return values


def _refuse_survival(y: np.ndarray) -> None:
    if y.dtype.names:
        raise InputError("y holds survival times, which `PanelSurvival` takes")


def check_training(
    estimator: Any, X: Any, y: Any, *, gaps: bool = True, smallest: int = 2
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All checks for a supervised `fit`. Returns the values, the classes and the class indices."""
    values = check_features(estimator, X, fitting=True, gaps=gaps)
    check_same_order(X, y, "y")
    classes, codes = check_labels(y, len(values), smallest)
    require_varying(values)
    return values, classes, codes


def require_varying(values: Any) -> np.ndarray:
    if not (varying := varying_columns(values)).any():
        raise InputError("every column is constant or empty, so nothing tells the samples apart")
    return varying


def check_same_order(X: Any, column: Any, name: str) -> None:
    """Rows are paired by position, so the same sample ids in another order would mislabel them."""
    if not (isinstance(X, pd.DataFrame | pd.Series) and isinstance(column, pd.Series)):
        return
    ids, others = X.index, column.index
    if ids.inferred_type == "string" and set(ids) == set(others) and list(ids) != list(others):
        raise InputError(
            f"X and {name} name the same samples in different orders: pass {name}.loc[X.index], "
            f"or {name}.to_numpy() to pair them by position"
        )


def check_groups(groups: Any, samples: int, kind: str = "group") -> np.ndarray | None:
    """Each sample's group as a whole number, in order of first appearance."""
    if groups is None:
        return None
    names = np.asarray(groups, dtype=object)
    if names.shape != (samples,):
        raise InputError(f"{kind}s must name one {kind} for each of the {samples} samples")
    codes = pd.factorize(names)[0]
    if ungrouped := int((codes < 0).sum()):
        raise InputError(f"{ungrouped} samples have no {kind}: give each a {kind} of its own")
    return codes


def varying_columns(values: Any) -> np.ndarray:
    """True for the columns that hold at least two different numbers."""
    if hasattr(values, "toarray"):
        return (values.max(axis=0) - values.min(axis=0)).toarray().ravel() > 0
    return np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)


def draw_seed(random_state: Any) -> int:
    """A whole-number seed from a `random_state`; None gives a fresh one, not NumPy's global one."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    try:
        return int(np.random.default_rng(random_state).integers(2**31))
    except (TypeError, ValueError) as error:
        raise InputError(f"a seed is a whole number from 0 up, not {random_state!r}") from error


def seeded(model: Any, seed: int) -> Any:
    """Set each `random_state` of `model` and its parts that is None, which would be global."""
    unset = [
        key
        for key, value in sorted(model.get_params().items())
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**{key: draw_seed([seed, i]) for i, key in enumerate(unset)})

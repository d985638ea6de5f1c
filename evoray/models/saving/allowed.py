"""The only classes and functions that a model file may name."""

import dataclasses
import importlib
import re
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit

# Not feature_extraction, whose estimators can open files, nor datasets, which downloads.
SKLEARN_PACKAGES = (
    *("calibration", "cluster", "compose", "cross_decomposition", "decomposition"),
    *("discriminant_analysis", "dummy", "ensemble", "feature_selection", "impute"),
    *("kernel_approximation", "kernel_ridge", "linear_model", "model_selection", "multiclass"),
    *("naive_bayes", "neighbors", "neural_network", "pipeline", "preprocessing", "svm", "tree"),
)
OWN_MODULES = (
    r"evoray\.(models|searchers)(\.[a-z][a-z0-9_]*)+|evoray\.search\.(parameters|spaces|subsets)"
)
OTHER_CLASSES = (
    "sklearn.calibration:_CalibratedClassifier",
    "sklearn.calibration:_SigmoidCalibration",
    "sklearn.isotonic:IsotonicRegression",
    "xgboost.sklearn:XGBClassifier",
    "xgboost.sklearn:XGBRegressor",
)
FUNCTIONS = (
    *(f"sklearn.feature_selection:{name}" for name in ("chi2", "f_classif", "f_regression")),
    *(f"sklearn.feature_selection:mutual_info_{name}" for name in ("classif", "regression")),
    *(f"numpy:{name}" for name in ("log", "log2", "log10", "log1p", "sqrt", "arcsinh")),
    *(f"numpy:{name}" for name in ("float32", "float64", "int32", "int64")),
)


class NotAllowed(Exception):
    """A value or a name that a model file cannot hold."""


def public_name(thing: Any) -> str:
    """`module:name`, by scikit-learn's public modules, which outlast its private ones."""
    module = getattr(thing, "__module__", None) or "numpy"
    if module.startswith("sklearn."):
        module = ".".join(module.split(".")[:2])
    return f"{module}:{getattr(thing, '__qualname__', getattr(thing, '__name__', thing))}"


def find_class(name: str) -> type:
    """The class, if it is allowed. The name is checked before anything is imported."""
    module, _, title = name.partition(":")
    own = re.fullmatch(OWN_MODULES, module)
    foreign = module in (f"sklearn.{package}" for package in SKLEARN_PACKAGES)
    if not (own or foreign or name in OTHER_CLASSES):
        raise NotAllowed(name)
    try:
        found = vars(importlib.import_module(module)).get(title)
    except ModuleNotFoundError as error:
        raise NotAllowed(name) from error
    # Comparing names keeps out whatever an allowed module merely imports.
    if not isinstance(found, type) or public_name(found) != name:
        raise NotAllowed(name)
    holds_data = dataclasses.is_dataclass(found) or hasattr(found, "_fields")
    own_data = own and (holds_data or module.startswith("evoray.search."))
    bases = (BaseEstimator, BaseCrossValidator, BaseShuffleSplit)
    if not (own_data or issubclass(found, bases) or name in OTHER_CLASSES):
        raise NotAllowed(name)
    return found


def find_function(name: str) -> Any:
    if name not in FUNCTIONS:
        raise NotAllowed(name)
    module, _, title = name.partition(":")
    return getattr(importlib.import_module(module), title)

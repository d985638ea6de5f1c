"""The only classes and functions that a model file may name."""

from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

from evoray import spaces
from evoray.models.lazy import sklearn

# Not feature_extraction, whose estimators can open files, nor datasets, which downloads.
SKLEARN_PACKAGES = (
    *("calibration", "cluster", "compose", "cross_decomposition", "decomposition"),
    *("discriminant_analysis", "dummy", "ensemble", "feature_selection", "impute"),
    *("kernel_approximation", "kernel_ridge", "linear_model", "model_selection", "multiclass"),
    *("naive_bayes", "neighbors", "neural_network", "pipeline", "preprocessing", "svm", "tree"),
)
# evoray's classes go by their public names, or by those listed here, wherever they are defined.
OWN_PACKAGES = ("evoray.models", "evoray.searchers", "evoray.spaces")
OWN_PARTS = {
    "ClinicalTerms": "evoray.models.panels.clinical",
    "GeneSignal": "evoray.models.neural.signals",
    "Level": "evoray.models.boosting.level",
    "NotSaved": "evoray.models.saving.encoding",
    "RareClassTrees": "evoray.models.proteins.trees",
    "RefillEP": "evoray.models.neural.small_budgets",
}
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
    """`module:name`, with no more of the module's path than outlasts a release."""
    module = getattr(thing, "__module__", None) or "numpy"
    if module.startswith("sklearn."):
        module = ".".join(module.split(".")[:2])
    elif module.startswith("evoray."):
        module = "evoray"
    return f"{module}:{getattr(thing, '__qualname__', getattr(thing, '__name__', thing))}"


def find_class(name: str) -> type:
    """The class, if it is allowed. The name is checked before anything is imported."""
    module, _, title = name.partition(":")
    if module == "evoray":
        homes = (each for each in OWN_PACKAGES if title in import_module(each).__all__)
        module = next(homes, OWN_PARTS.get(title, ""))
    elif (
        module not in (f"sklearn.{each}" for each in SKLEARN_PACKAGES) and name not in OTHER_CLASSES
    ):
        raise NotAllowed(name)
    found = getattr(import_module(module), title, None) if module else None
    # Comparing names keeps out whatever an allowed module merely imports.
    if not isinstance(found, type) or public_name(found) != name:
        raise NotAllowed(name)
    holds_data = name.startswith("evoray:") and (is_dataclass(found) or title in OWN_PARTS)
    if not (holds_data or name in OTHER_CLASSES or issubclass(found, _bases())):
        raise NotAllowed(name)
    return found


def _bases() -> tuple[type, ...]:
    splitters = sklearn.model_selection.BaseCrossValidator, sklearn.model_selection.BaseShuffleSplit
    return sklearn.base.BaseEstimator, *splitters, spaces.Space


def find_function(name: str) -> Any:
    if name not in FUNCTIONS:
        raise NotAllowed(name)
    module, _, title = name.partition(":")
    return getattr(import_module(module), title)

"""Which kind of outcome a model predicts, and a user's `y` as that kind."""

from typing import Any

import numpy as np
import pandas as pd

from evoray.errors import InputError
from evoray.models.checks import as_input_errors
from evoray.models.folds import is_pipeline, is_search
from evoray.models.lazy import sklearn
from evoray.models.panels.fitted import FittedPanelRegressor
from evoray.models.survival import check_survival, is_survival_target
from evoray.studies.validation.outcomes.base import Outcome
from evoray.studies.validation.outcomes.classes import Classes
from evoray.studies.validation.outcomes.numbers import Numbers
from evoray.studies.validation.outcomes.survival import Survival


def kind_of(model: Any) -> str:
    """One of "classes", "numbers" or "survival"."""
    if is_pipeline(model):
        return kind_of(model[-1])
    if is_search(model):
        return kind_of(model.estimator)
    if hasattr(model, "predict_survival") or hasattr(model, "predict_survival_function"):
        return "survival"
    if hasattr(model, "__sklearn_tags__"):
        return "numbers" if sklearn.base.is_regressor(model) else "classes"
    return "numbers" if isinstance(model, FittedPanelRegressor) else "classes"


def outcome_of(kind: str, y: Any, name: str = "", positive: Any = None) -> Outcome:
    """`y`, checked. `positive` is as in `positive_class`."""
    if y is None:
        raise InputError("y is None: give each sample's outcome")
    name = name or str(getattr(y, "name", None) or "")
    if is_survival_target(y) != (kind == "survival"):
        raise InputError(
            f"the model predicts {kind}, but y is {'not ' * (kind == 'survival')}survival, "
            "as `er.models.survival_target(event, time)` makes it"
        )
    if kind == "classes":
        return Classes.of(y, name, positive)
    if positive is not None:
        raise InputError(f"`positive=` names a class, and this outcome is {kind}")
    if kind == "numbers":
        return Numbers(_finite(y), name=name)
    return Survival(*check_survival(y, len(y), fewest_events=0), name=name)


def _finite(values: Any) -> np.ndarray:
    with as_input_errors():
        given = pd.Series(sklearn.utils.column_or_1d(np.asarray(values)))
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(unfit := given[~np.isfinite(numbers)]):
        raise InputError(
            f"y must be a number for every sample, but {len(unfit)} have values such as "
            f"{str(unfit.iloc[0])!r}"
        )
    return numbers

"""Finding the columns of X that a panel's settings name."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.names import listed
from evoray.errors import InputError, check_between
from evoray.models.checks import check_features


@dataclass(frozen=True)
class Rules:
    """Which genes a panel must and may hold. Masks and costs have a value for each column."""

    required: np.ndarray
    allowed: np.ndarray
    costs: np.ndarray
    max_cost: float = np.inf


def read_genes(panel: Any, X: Any) -> np.ndarray:
    try:
        return check_features(panel, X, fitting=True)
    except InputError as error:
        text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else None
        if text is None or text.empty:
            raise
        raise InputError(
            f"{error}. Genes are numbers: leave out {listed(text.columns)}, or name such columns "
            "in `clinical=`"
        ) from error


def read_rules(panel: Any, X: Any, varying: np.ndarray) -> Rules:
    names, width = column_names(X, len(varying)), len(varying)
    required = find_columns(names, panel.required, "required")
    if not varying[required].all():
        raise InputError(
            f"`required=` names {listed(names[required[~varying[required]]])}, which is constant, "
            "empty or a clinical variable"
        )
    allowed = varying.copy()
    if panel.candidates is not None:
        allowed &= np.isin(np.arange(width), _positions(names, as_list(panel.candidates)))
        allowed[required] = True
        if not allowed.any():
            raise InputError(
                f"`candidates` names no gene that varies here; they look like {listed(names, 3)}"
            )
    costs = np.ones(width)
    if panel.costs is None and panel.max_cost is None:
        return Rules(required, allowed, costs)
    if panel.max_cost is None or not isinstance(panel.costs, Mapping | pd.Series):
        raise InputError("`costs=` maps genes to their costs, and goes with `max_cost=`")
    check_between("max_cost", panel.max_cost, 0, np.inf)
    prices = dict(panel.costs.items())
    if bad := [
        g for g, cost in prices.items() if not (isinstance(cost, Real) and float(cost) >= 0)
    ]:
        raise InputError(f"a cost is a number from 0 up, and that of {listed(bad)} is not")
    found = _positions(names, list(prices))
    if (found < 0).all():
        raise InputError(f"`costs=` names none of the genes, which look like {listed(names, 3)}")
    costs[found[found >= 0]] = np.array(list(prices.values()))[found >= 0]
    if (least := costs[required].sum() if len(required) else costs[allowed].min()) > panel.max_cost:
        raise InputError(f"`max_cost={panel.max_cost}` is below the cheapest panel, at {least:g}")
    return Rules(required, allowed, costs, float(panel.max_cost))


def column_names(X: Any, width: int) -> pd.Index:
    return X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(width)


def find_columns(names: pd.Index, wanted: Any, setting: str) -> np.ndarray:
    """The positions of columns given by name or by position. All must be there."""
    wanted = as_list(wanted)
    positions = _positions(names, wanted)
    if absent := [name for name, at in zip(wanted, positions, strict=True) if at < 0]:
        raise InputError(f"`{setting}=` names {listed(absent)}, which the data lack")
    return pd.unique(positions)


def split_clinical(X: Any, columns: np.ndarray) -> tuple[Any, pd.DataFrame]:
    """X with these columns blank, which leaves every gene in its place; and the columns."""
    if isinstance(X, pd.DataFrame):
        blanked = X.copy(deep=False)
        for column in columns:
            blanked.isetitem(column, np.full(len(X), np.nan))
        return blanked, X.iloc[:, columns]
    blanked = X.astype(float if X.dtype.kind in "fiub" else object)
    variables = pd.DataFrame(blanked[:, columns], columns=[f"x{i}" for i in columns])
    blanked[:, columns] = np.nan
    return blanked, variables.infer_objects()


def as_table(X: Any) -> Any:
    table = X if isinstance(X, pd.DataFrame | np.ndarray) else np.asarray(X, dtype=object)
    if table.ndim != 2:
        raise InputError("with `clinical=`, X is a DataFrame or an array of samples by columns")
    return table


def as_list(wanted: Any) -> list[Any]:
    return [] if wanted is None else [wanted] if np.isscalar(wanted) else list(wanted)


def _positions(names: pd.Index, wanted: list[Any]) -> np.ndarray:
    """-1 for what is absent. A whole number is a position unless the columns are numbered."""
    if not wanted:
        return np.empty(0, dtype=np.int64)
    if any(isinstance(name, bool | np.bool_) for name in wanted):
        raise InputError("columns are given by name or by position, not by a mask")
    if not all(isinstance(name, Hashable) for name in wanted):
        raise InputError("columns are given as a flat list of names or positions")
    first: dict[Any, int] = {}
    if names.dtype.kind not in "iu":
        first = {position: position for position in range(len(names))}
    elif any(isinstance(name, str) for name in wanted):
        first = {f"x{position}": position for position in range(len(names))}
    first |= dict(zip(names.tolist()[::-1], range(len(names) - 1, -1, -1), strict=True))
    return np.array([first.get(name, -1) for name in wanted], dtype=np.int64)

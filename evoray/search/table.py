"""A history's evaluations as a DataFrame."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from evoray.search.answers.columns import Keys, headings
from evoray.search.history import History
from evoray.search.outcomes import OK, STATUSES

if TYPE_CHECKING:
    import pandas as pd

SEARCH = "search"


def sources_of(given: Iterable[tuple[range, str]], ids: np.ndarray) -> np.ndarray:
    sources = np.full(len(ids), SEARCH, object)
    for span, source in given:
        sources[(span.start <= ids) & (ids < span.stop)] = source
    return sources


def table_of(
    history: History, objectives: Iterable[str], keys: Keys, ids: Any, units: np.ndarray
) -> "pd.DataFrame":
    """`units` are the points of `ids`, and `keys` the constraints and metrics to show."""
    import pandas as pd

    rows = np.arange(ids.stop) if isinstance(ids, range) else ids
    space, status = history.space, history.status[rows]
    outcome: dict[str, Any] = dict(zip(objectives, history.values[rows].T, strict=True))
    if history.constrained:
        outcome["violation"] = np.where(status == OK, history.violation[rows], np.nan)
    for heading, column in zip(headings(keys), history.columns.read(rows, keys).T, strict=True):
        outcome.setdefault(heading, column)
    unusual = status != OK
    reasons = ["", *(history.errors.get(i, "") for i in rows[unusual].tolist())]
    outcome["status"] = pd.array(STATUSES, "str").take(status % len(STATUSES))
    outcome["error"] = pd.array(reasons, "str").take(unusual.cumsum() * unusual)
    if history.given:
        outcome["source"] = sources_of(history.given, rows)
    parameters = {
        f"parameter_{name}" if name in outcome else name: column
        for name, column in space.columns(space.exact(units)).items()
    }
    return pd.DataFrame(parameters | outcome, index=pd.Index(ids, name="evaluation"))


def curves_of(history: History, ids: np.ndarray) -> "pd.DataFrame":
    import pandas as pd

    ids = np.intersect1d(ids, np.array(list(history.steps), np.int64))
    curves = [history.steps[evaluation] for evaluation in ids.tolist()]
    steps, values = np.reshape([*chain(*curves)], (-1, 2)).T
    evaluations = ids.repeat([*map(len, curves)])
    return pd.DataFrame({"evaluation": evaluations, "step": steps, "value": values})

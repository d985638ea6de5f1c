"""Results say how many objectives and which constraints there are. Those that differ fail."""

from typing import TYPE_CHECKING

import numpy as np

from evoray.search.answers.parts import described
from evoray.search.outcomes import OK, with_width

if TYPE_CHECKING:
    from evoray.search.history import History, Ids

LACKING = "the objective gave no {}, as it does elsewhere; give 0 where it does not apply"


def settle_objectives(history: "History", voters: "Ids") -> None:
    """There are as many objectives as most of the first successes have values."""
    counts = np.isfinite(history.values[voters]).sum(axis=1)
    if counts.any():
        objectives = int(np.bincount(counts[counts > 0]).argmax())
        every = np.arange(history.admitted)
        fail_odd_counts(history, every, history.values[every], objectives)
        history.values = with_width(history.values, objectives)
        history.shape = history.shape._replace(objectives=objectives)


def fail_odd_counts(
    history: "History", ids: range | np.ndarray, values: np.ndarray, objectives: int
) -> None:
    rows = slice(ids.start, ids.stop) if isinstance(ids, range) else ids
    counts = np.isfinite(values).sum(axis=1) * (history.status[rows] == OK)
    for row in np.flatnonzero((counts > 0) & (counts != objectives)).tolist():
        reason = f"the objective returned {counts[row]} values, and {objectives} elsewhere"
        history.fail(int(ids[row]), reason)


def settle_constraints(history: "History", ids: np.ndarray) -> np.ndarray:
    """Return the ids to look at for the best: all that count, if a constraint is new."""
    columns, required = history.columns, history.columns.required
    columns.learn(ids)
    if (columns.inequalities, columns.equalities) != history.shape[2:]:
        history.constrained = True
        history.shape = history.shape._replace(
            constrained=True, inequalities=columns.inequalities, equalities=columns.equalities
        )
    if columns.required != required:
        ids, history.best, history.best_loss = np.arange(history.committed), None, np.inf
    lacking = np.isnan(columns.read(ids, columns.required))
    if lacking.any():
        # A point that breaks one constraint is infeasible whatever the others would have been.
        seems_feasible = (history.status[ids] == OK) & (history.violation[ids] == 0)
        for row in np.flatnonzero(lacking.any(axis=1) & seems_feasible).tolist():
            reason = LACKING.format(described(columns.required[lacking[row].argmax()]))
            history.fail(int(ids[row]), reason)
            history.first_lacking = history.first_lacking or reason
    return ids

"""What a running search says of itself in its progress line and its heartbeat."""

from itertools import islice
from typing import Any

import numpy as np

from evoray.cluster.pool import Pool
from evoray.search.history import History
from evoray.search.outcomes import OK
from evoray.search.result import Result


def outlook(history: History, pool: Pool, noisy: bool) -> dict[str, Any]:
    """It only reads, since another thread calls it while the search goes on."""
    return _findings(history, noisy, history.admitted) | pool.occupancy()


def last_outlook(result: Result, history: History) -> dict[str, Any]:
    counts = {"done": result.evaluations, "failures": result.failures}
    reason = {} if result.stopped == "interrupted" else {"reason": result.stopped}
    return _findings(history, result.noisy, history.committed) | counts | reason


def _findings(history: History, noisy: bool, stop: int) -> dict[str, Any]:
    """Of the ids before `stop`, also those whose batch is not yet complete."""
    given = len(history.prior.outcomes.errors) if history.prior else 0
    facts: dict[str, Any] = {"failures": len(history.errors) - given, "noisy": noisy}
    facts["first_failure"] = next(islice(history.errors.values(), given, None), None)
    first, best = history.committed, history.best
    ids = first + np.flatnonzero(history.status[first:stop] == OK)
    if not len(ids := ids if best is None else np.append(best, ids)):
        return facts
    values, violations = history.values[ids], history.violation[ids]
    leader = np.lexsort((history.turned(values)[:, 0], violations))[0]
    facts["value"] = float(values[leader, 0])
    if history.constrained or violations.any():
        facts["feasible"] = bool(violations[leader] == 0)
    if values.shape[1] > 1:
        facts["objective"] = next(iter(history.objectives), "value_0")
    return facts

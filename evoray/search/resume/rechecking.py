"""Before a search is resumed: is its objective the same, and do its last failures still fail?"""

from collections.abc import Callable, Sequence

import numpy as np

from evoray.errors import StorageError
from evoray.search.loop.failures import SUSPECT_STREAK
from evoray.search.outcomes import OK, Outcomes
from evoray.search.resume import records
from evoray.search.resume.summary import JournalSummary
from evoray.search.settings import Settings
from evoray.storage.recheck import find_change

SLOW_SECONDS = 60.0
"""If evaluations take longer, a best that comes out the same is evidence enough."""
DATA_SLACK = 0.25
"""With `accept_data`, the share of the run's range by which values may have moved."""

Evaluate = Callable[[Sequence[tuple[int, np.ndarray]]], list[Outcomes]]
"""Evaluates single points, each under the id, and so with the seed, that it had before."""


def require_same_objective(
    where: str,
    summary: JournalSummary,
    settings: Settings,
    evaluate: Evaluate,
    accept_data: bool,
) -> None:
    rows = _probes(summary, settings)
    if not rows:
        return
    reasons: dict[int, str] = {}

    def compute(probes: list[int]) -> list[np.ndarray]:
        fresh = _again(evaluate, [rows[probe] for probe in probes])
        reasons.update(pair for outcomes in fresh for pair in outcomes.errors.items())
        return [np.empty(0) if one.errors else _numbers(one.violation, one.values) for one in fresh]

    values = [row["values"][0] for row in summary.landmarks.rows.values()]
    change = find_change(
        [_numbers(row["violation"], row["values"]) for row in rows],
        compute,
        first_look=1 if rows[0]["seconds"] > SLOW_SECONDS else None,
        slack=DATA_SLACK * float(np.ptp(values)) * accept_data,
    )
    if change is None:
        return
    evaluation = int(rows[change.probe]["id"])
    if not len(change.fresh):
        raise StorageError(
            f"{where} was run with another objective, or this one is broken: evaluation "
            f"{evaluation} succeeded, and now fails with {reasons[evaluation]}. Mend the cause, "
            "or use a new folder"
        )
    before, now = (_worded(numbers, settings) for numbers in (change.stored, change.fresh))
    raise StorageError(
        f"{where} was run with another objective, or on other data: evaluation {evaluation} gave "
        f"{before}, and its point now gives {now}. Use a new folder or, if the stored values "
        "still hold, pass `accept_edits=True`"
    )


def accept_changes(summary: JournalSummary, settings: Settings, evaluate: Evaluate) -> None:
    """Journal the probes as they are now, for later resumes to compare with."""
    rows = _probes(summary, settings)
    fresh = _again(evaluate, rows)
    records.write_event(summary.journal, "accepted")
    for now, row in zip(fresh, rows, strict=True):
        if not now.errors:
            records.write_outcomes(summary.journal, now, row["point"][None], event="landmark")


def failures_to_retry(summary: JournalSummary, evaluate: Evaluate) -> list[int]:
    """The failures that the run ended in, if an outage caused them."""
    first = (summary.stop or {}).get("failing_from")
    if first is None and summary.next_id - summary.last_success <= SUSPECT_STREAK:
        return []
    since = summary.last_success + 1 if first is None else first
    rows = (row.record for row in summary.rows(summary.epoch) if row.id >= since)
    failed = [row for row in rows if row["status"] != OK]
    if first is None and all(each.errors for each in _again(evaluate, failed[:1])):
        return []
    return [int(row["id"]) for row in failed]


def _probes(summary: JournalSummary, settings: Settings) -> list[np.void]:
    names = "highest" if settings.maximize else "lowest", "first", "later"
    found = summary.landmarks.rows
    return list({found[name]["id"]: found[name] for name in names if name in found}.values())


def _again(evaluate: Evaluate, rows: list[np.void]) -> list[Outcomes]:
    return evaluate([(int(row["id"]), row["point"][None].copy()) for row in rows])


def _numbers(violation: float | np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.append(violation, values[~np.isnan(values)])


def _worded(numbers: np.ndarray, settings: Settings) -> str:
    values = ", ".join(f"{value:.9g}" for value in numbers[1:])
    return f"{values} with a violation of {numbers[0]:.9g}" if settings.constrained else values

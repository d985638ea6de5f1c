"""Before a search is resumed: is its objective the same, and do its last failures still fail?"""

from collections.abc import Callable, Sequence

import numpy as np

from evoray.errors import StorageError
from evoray.search.failures import SUSPECT_STREAK
from evoray.search.outcomes import ID, OK, SECONDS, STATUS, VIOLATION, Outcomes
from evoray.search.resume import records
from evoray.search.settings import Settings
from evoray.storage.journal import Journal
from evoray.storage.recheck import find_change

SLOW_SECONDS = 60.0
"""If evaluations take longer, a best that comes out the same is evidence enough."""
DATA_SLACK = 0.25
"""With `accept_data`, the share of the run's range by which values may have moved."""

Evaluate = Callable[[Sequence[tuple[int, np.ndarray]]], list[Outcomes]]
"""Evaluates single points, each under the id, and so with the seed, that it had before."""


def require_same_objective(
    where: str,
    summary: records.JournalSummary,
    settings: Settings,
    evaluate: Evaluate,
    accept_data: bool,
) -> None:
    rows, dim = _probes(summary, settings), settings.space.dim
    if not rows:
        return
    reasons: dict[int, str] = {}

    def compute(probes: list[int]) -> list[np.ndarray]:
        fresh = _again(evaluate, [rows[probe] for probe in probes], dim)
        reasons.update(pair for outcomes in fresh for pair in outcomes.errors.items())
        return [_numbers(each.table[0]) if not each.errors else np.empty(0) for each in fresh]

    values = [_numbers(row[:-dim])[1] for row in summary.landmarks.rows.values()]
    change = find_change(
        [_numbers(row[:-dim]) for row in rows],
        compute,
        first_look=1 if rows[0][SECONDS] > SLOW_SECONDS else None,
        slack=DATA_SLACK * float(np.ptp(values)) * accept_data,
    )
    if change is None:
        return
    evaluation = int(rows[change.probe][ID])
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


def accept_changes(summary: records.JournalSummary, settings: Settings, evaluate: Evaluate) -> list:
    """The probes as they are now, for later resumes to compare with."""
    rows, dim = _probes(summary, settings), settings.space.dim
    pairs = zip(_again(evaluate, rows, dim), rows, strict=True)
    return [[*now.table[0].tolist(), *row[-dim:].tolist()] for now, row in pairs if not now.errors]


def failures_to_retry(
    journal: Journal, summary: records.JournalSummary, settings: Settings, evaluate: Evaluate
) -> list[int]:
    """The failures that the run ended in, if an outage caused them."""
    first = (summary.stop or {}).get("failing_from")
    if first is None and summary.next_id - summary.last_success <= SUSPECT_STREAK:
        return []
    since = summary.last_success + 1 if first is None else first
    rows = (row.numbers for _, row in records.rows_of(journal, summary, summary.epoch))
    failed = [row for row in rows if row[ID] >= since and row[STATUS] != OK]
    if first is None and all(
        each.errors for each in _again(evaluate, failed[:1], settings.space.dim)
    ):
        return []
    return [int(row[ID]) for row in failed]


def _probes(summary: records.JournalSummary, settings: Settings) -> list[np.ndarray]:
    names = "highest" if settings.maximize else "lowest", "first", "later"
    found = summary.landmarks.rows
    return list({found[name][ID]: found[name] for name in names if name in found}.values())


def _again(evaluate: Evaluate, rows: list[np.ndarray], dim: int) -> list[Outcomes]:
    return evaluate([(int(row[ID]), row[None, -dim:].copy()) for row in rows])


def _numbers(outcome: np.ndarray) -> np.ndarray:
    """The violation, then the values."""
    numbers = outcome[VIOLATION:]
    return numbers[~np.isnan(numbers)]


def _worded(numbers: np.ndarray, settings: Settings) -> str:
    values = ", ".join(f"{value:.9g}" for value in numbers[1:])
    return f"{values} with a violation of {numbers[0]:.9g}" if settings.constrained else values

"""A search's journal records: how outcomes and events are written, and read back in blocks."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from evoray.search.history import History
from evoray.search.outcomes import ID, OK, STATUS, VALUES, VIOLATION, Outcomes
from evoray.storage.journal import Journal

BLOCK_RECORDS = 256


def write_event(journal: Journal, event: str, **details: Any) -> None:
    journal.append(json.dumps({"event": event, **details}).encode(), b"")


def write_outcomes(journal: Journal, outcomes: Outcomes, points: np.ndarray) -> None:
    rows = np.concatenate((outcomes.table, points), axis=1)
    errors = tuple(outcomes.errors.items())
    journal.append(_header(rows.shape[1], outcomes.worker, errors), rows.tobytes())


@lru_cache(maxsize=1024)
def _header(columns: int, worker: str, errors: tuple[tuple[int, str], ...]) -> bytes:
    return json.dumps({"columns": columns, "worker": worker, "errors": dict(errors)}).encode()


class Row(NamedTuple):
    """One journalled evaluation: its outcome's columns, then its point."""

    numbers: np.ndarray
    worker: str
    error: str | None


def _blocks(journal: Journal) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Each event, and the rows of records that follow one another under one header."""
    for header, records in groupby(journal.read(), key=itemgetter(0)):
        meta = json.loads(header)
        while bodies := [body for _, body in islice(records, BLOCK_RECORDS)]:
            yield meta, np.frombuffer(b"".join(bodies)).reshape(-1, meta.get("columns", 1))


class Landmarks:
    """A few journalled successes: the two extremes, the first, and one from the later half."""

    def __init__(self) -> None:
        self.rows: dict[str, np.ndarray] = {}
        self._seen = self._marked = 0

    def note(self, rows: np.ndarray) -> None:
        self._seen += len(rows)
        self.rows.setdefault("first", rows[0])
        if self._seen >= 2 * self._marked:
            self.rows["later"], self._marked = rows[len(rows) // 2], self._seen
        for name, sign in ("lowest", 1), ("highest", -1):
            rival = rows[np.lexsort((sign * rows[:, VALUES], rows[:, VIOLATION]))[0]]
            held = self.rows.setdefault(name, rival)
            if (rival[VIOLATION], sign * rival[VALUES]) < (held[VIOLATION], sign * held[VALUES]):
                self.rows[name] = rival


@dataclass
class JournalSummary:
    """What one pass over a journal shows.

    An epoch is a stretch that replays from one seed. Its ids count on from the evaluations of
    earlier epochs, which are adopted as they are.
    """

    epoch: int = 0
    first_epoch: int = 0
    budgets: list[tuple[int, int]] = field(default_factory=list)
    evaluations: int = 0
    next_id: int = 0
    last_success: int = -1
    stop: dict[str, Any] | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)
    withdrawn: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """For each epoch, the ids whose outcome was set aside, to be given again."""

    @classmethod
    def of(cls, journal: Journal) -> "JournalSummary":
        summary, at_start = cls(), 0
        for meta, rows in _blocks(journal):
            match meta.get("event"):
                case None:
                    summary.evaluations += len(rows)
                    summary.next_id = max(summary.next_id, int(rows[:, ID].max()) + 1)
                    if len(successes := rows[rows[:, STATUS] == OK]):
                        summary.last_success = max(
                            summary.last_success, int(successes[:, ID].max())
                        )
                        summary.landmarks.note(successes)
                case "accepted":
                    summary.landmarks = Landmarks()
                    for row in meta["rows"]:
                        summary.landmarks.note(np.array([row]))
                case "withdrawn":
                    summary.withdraw(meta["ids"])
                    at_start = min(at_start, summary.evaluations)
                case "start":
                    summary.budgets.append((meta["first"], meta["budget"]))
                    summary.stop, at_start = None, summary.evaluations
                case "stop":
                    # A later call that stopped sooner must not hide what earlier ones found.
                    hides = meta["evaluations"] < at_start
                    summary.stop = meta | {"evaluations": summary.evaluations} if hides else meta
                case "epoch":
                    summary.begin_epoch(meta["keep"])
        return summary

    def withdraw(self, ids: list[int]) -> None:
        self.withdrawn[self.epoch] += ids
        self.evaluations -= len(ids)

    def begin_epoch(self, keep: bool) -> None:
        self.epoch += 1
        if not keep:
            self.first_epoch, self.evaluations = self.epoch, 0
        self.budgets, self.next_id = [], self.evaluations


def rows_of(journal: Journal, summary: JournalSummary, epoch: int) -> Iterator[tuple[int, Row]]:
    """The evaluations of one epoch with their ids, in the order in which they finished."""
    current, withdrawn = 0, Counter(summary.withdrawn[epoch])
    for meta, rows in _blocks(journal):
        if meta.get("event") == "epoch":
            current = meta["number"]
        elif current > epoch:
            return
        elif current == epoch and len(rows):
            worker, errors = meta["worker"], meta["errors"]
            for evaluation, numbers in zip(rows[:, ID].astype(int).tolist(), rows, strict=True):
                if withdrawn and withdrawn[evaluation]:
                    withdrawn[evaluation] -= 1
                    continue
                error = errors.get(str(evaluation)) if errors else None
                yield evaluation, Row(numbers, worker, error)


def record_rows(history: History, first: int, rows: list[Row]) -> None:
    """Give `history` these outcomes, under the ids that count up from `first`."""
    for (worker, _), group in groupby(rows, key=lambda row: (row.worker, len(row.numbers))):
        alike = list(group)
        table = np.array([row.numbers for row in alike])[:, : -history.space.dim]
        table[:, ID] = np.arange(first, first + len(alike))
        errors = {i: row.error for i, row in enumerate(alike, first) if row.error is not None}
        history.record(Outcomes(table, worker, errors))
        first += len(alike)


def points_of(rows: list[Row], dim: int) -> np.ndarray:
    return np.array([row.numbers[-dim:] for row in rows])


def adopt(
    history: History,
    journal: Journal,
    summary: JournalSummary,
    until: int,
    limit: int | None = None,
) -> None:
    """Fill `history` with the epochs before `until`, in id order, closing the gaps."""
    for epoch in range(summary.first_epoch, until):
        in_order = _sorted(rows_of(journal, summary, epoch), history.admitted)
        wanted = islice(in_order, None if limit is None else max(limit - history.admitted, 0))
        while rows := list(islice(wanted, 4096)):
            record_rows(history, history.admit(points_of(rows, history.space.dim)), rows)
    history.commit(history.admitted)


def _sorted(rows: Iterator[tuple[int, Row]], next_id: int) -> Iterator[Row]:
    early: dict[int, Row] = {}
    for evaluation, row in rows:
        early[evaluation] = row
        while next_id in early:
            yield early.pop(next_id)
            next_id += 1
    yield from (early[evaluation] for evaluation in sorted(early))

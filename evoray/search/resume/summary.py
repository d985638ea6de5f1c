"""What one pass over a search's journal shows, and the evaluations of each of its epochs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from evoray.search.history import History
from evoray.search.outcomes import OK
from evoray.search.prior.prior import Prior
from evoray.search.resume import records
from evoray.search.resume.bundles import bundles
from evoray.search.resume.records import Block, Row
from evoray.storage.journal import Journal


class Landmarks:
    """A few journalled successes: the two extremes, the first, and one from the later half."""

    def __init__(self) -> None:
        self.rows: dict[str, np.void] = {}
        self._seen = self._marked = 0

    def note(self, rows: np.ndarray) -> None:
        self._seen += len(rows)
        self.rows.setdefault("first", rows[0])
        if self._seen >= 2 * self._marked:
            self.rows["later"], self._marked = rows[len(rows) // 2], self._seen
        for name, sign in ("lowest", 1), ("highest", -1):
            rival = rows[np.lexsort((sign * rows["values"][:, 0], rows["violation"]))[0]]
            held = self.rows.setdefault(name, rival)
            ranks = [(row["violation"], sign * row["values"][0]) for row in (rival, held)]
            if ranks[0] < ranks[1]:
                self.rows[name] = rival


@dataclass
class JournalSummary:
    """An epoch is a stretch that replays from one seed, in one order.

    Its ids count on from the evaluations of earlier epochs, which are adopted as they are.
    """

    journal: Journal
    dim: int
    prior_rows: int = 0
    """They have the first ids, and count among the evaluations."""
    epoch: int = 0
    first_epoch: int = 0
    evaluations: int = 0
    next_id: int = 0
    last_success: int = -1
    budget: int | None = None
    stop: dict[str, Any] | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)
    withdrawn: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """For each epoch, the ids whose outcome was set aside, to be given again."""
    # These describe the latest epoch.
    budgets: list[tuple[int, int]] = field(default_factory=list)
    asynchronous: bool = False
    asked: int = 0
    early_finals: dict[str, Any] | None = None
    # These describe a search whose loop the user runs.
    proposed: int = 0
    handed_out: int = 0
    workers: int = 1
    added: int = 0
    restarts: int = 0
    untold: set[int] = field(default_factory=set)
    exact: list[list[float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._at_start = self.evaluations = self.next_id = self.proposed = self.prior_rows

    @classmethod
    def of(cls, journal: Journal, dim: int, prior: Prior | None = None) -> "JournalSummary":
        summary = cls(journal, dim, len(prior.numbers) if prior else 0)
        for batch in journal.batches():
            for block, *_ in bundles(batch, dim):
                summary.note(block)
                summary._note_successes(block)
        return summary

    def note(self, block: Block) -> None:
        header, rows = block
        if header.get("restart"):
            self._note_restart(header, rows)
        match header.get("event"):
            case None:
                self.untold.difference_update(rows["id"].tolist() if self.untold else ())
                self.evaluations += len(rows)
                self.next_id = max(self.next_id, int(rows["id"].max()) + 1)
            case "ask":
                self.asked, self.workers = header["until"], header["workers"]
            case "proposed":
                self.untold.update(rows["id"].astype(int).tolist())
                self.proposed += len(rows)
            case "handed out":
                self.handed_out = header["until"]
            case "finals":
                self.early_finals = header
            case "withdrawn":
                self.withdraw(header["ids"])
                self._at_start = min(self._at_start, self.evaluations)
            case "start":
                self.budgets.append((header["first"], header["budget"]))
                self.budget, self.asynchronous = header["budget"], header.get("asynchronous", False)
                self.stop, self._at_start = None, self.evaluations
            case "stop":
                # A later call that stopped sooner must not hide what earlier ones found.
                hides = header["evaluations"] < self._at_start
                self.stop = header | {"evaluations": self.next_id} if hides else header
            case "epoch":
                self.begin_epoch(header["keep"])

    def _note_successes(self, block: Block) -> None:
        header, rows = block
        match header.get("event"):
            case None if len(successes := rows[rows["status"] == OK]):
                self.last_success = max(self.last_success, int(successes["id"].max()))
                self.landmarks.note(successes)
            case "accepted":
                self.landmarks = Landmarks()
            case "landmark":
                self.landmarks.note(rows)

    def _note_restart(self, header: dict[str, Any], rows: np.ndarray) -> None:
        added = len(rows) * ("source" in header)
        self.added, self.proposed = self.added + added, self.proposed + added
        self.restarts, self.asynchronous = self.restarts + 1, True
        self.exact += header.get("exact", [])

    def exact_numbers(self) -> np.ndarray:
        """The points that the user gave, in the space's own numbers."""
        return np.array(self.exact, float).reshape(-1, self.dim)

    def withdraw(self, ids: list[int]) -> None:
        self.withdrawn[self.epoch] += ids
        self.evaluations -= len(ids)

    def begin_epoch(self, keep: bool) -> None:
        self.epoch += 1
        if not keep:
            self.first_epoch, self.evaluations = self.epoch, self.prior_rows
        self.budgets, self.next_id, self.asked = [], self.evaluations, 0
        self.early_finals = None

    def blocks(self, epoch: int) -> Iterator[Block]:
        current = 0
        for block in records.blocks(self.journal, self.dim):
            if block.header.get("event") == "epoch":
                current = block.header["number"]
            elif current > epoch:
                return
            elif current == epoch:
                yield block

    def rows(self, epoch: int) -> Iterator[Row]:
        """The evaluations of one epoch that stand, in the order in which they finished."""
        withdrawn = Counter(self.withdrawn[epoch])
        for block in self.blocks(epoch):
            ids = [] if "event" in block.header else block.rows["id"].astype(int).tolist()
            for position, evaluation in enumerate(ids):
                if withdrawn and withdrawn[evaluation]:
                    withdrawn[evaluation] -= 1
                else:
                    yield Row(evaluation, block, position)

    def adopt(self, history: History, until: int) -> None:
        """Fill `history` with the epochs before `until`, in id order, closing the gaps."""
        for epoch in range(self.first_epoch, until):
            rows = _sorted(self.rows(epoch), history.admitted)
            while some := list(islice(rows, 4096)):
                for outcomes, points in records.joined(history.admitted, some):
                    history.admit(points)
                    history.record(outcomes)
        history.commit(history.admitted)


def _sorted(rows: Iterator[Row], next_id: int) -> Iterator[Row]:
    early: dict[int, Row] = {}
    for row in rows:
        early[row.id] = row
        while next_id in early:
            yield early.pop(next_id)
            next_id += 1
    yield from (early[evaluation] for evaluation in sorted(early))

"""A search's run folder: journal new outcomes, and answer from it when the search is replayed."""

from contextlib import ExitStack
from typing import Any, Self

import numpy as np

from evoray.errors import StorageError
from evoray.progress import log
from evoray.search.loop.engine import Batch, Engine
from evoray.search.loop.finals import reserve_for
from evoray.search.outcomes import Outcomes
from evoray.search.resume import records
from evoray.search.resume.opening import open_search
from evoray.search.resume.playback import OrderedPlayback, replayed_engine
from evoray.search.resume.rechecking import (
    Evaluate,
    accept_changes,
    failures_to_retry,
    require_same_objective,
    require_still_allowed,
)
from evoray.search.resume.summary import JournalSummary
from evoray.search.settings import Settings
from evoray.storage.files import Location

CONSTRAINT_NAMES = "constraint names"


class Recording:
    def __init__(
        self,
        location: Location,
        settings: Settings,
        constraint_names: list[str],
        evaluate: Evaluate,
        accept_edits: bool,
        accept_data: bool,
    ) -> None:
        """`evaluate` runs single points outside the budget."""
        self._settings, self._evaluate = settings, evaluate
        fixed = {CONSTRAINT_NAMES: constraint_names}
        with ExitStack() as stack:
            self._run = stack.enter_context(open_search(location, settings, **fixed))
            self._journal = self._run.journal
            self.heartbeat = stack.enter_context(self._run.heartbeat())
            self._summary = JournalSummary.of(self._journal, settings.space.dim, settings.prior)
            self._playback: OrderedPlayback | None = None
            self._prepare(accept_edits, accept_data)
            self._close = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._close.__exit__(*error)

    def _prepare(self, accept_edits: bool, accept_data: bool) -> None:
        summary, settings, where = self._summary, self._settings, self._run.location
        free = summary.prior_rows
        paid = summary.evaluations - free
        if summary.last_success < 0:
            # Nothing but failures: the user has mended the objective and wants a clean start.
            if paid or summary.asked:
                self._begin_epoch(keep=False)
            return
        if settings.budget < summary.next_id - free:
            raise StorageError(
                f"{where} already holds {summary.next_id - free} evaluations, "
                f"more than `budget={settings.budget}`"
            )
        # A noisy search ends in finals whose place depends on the budget.
        moves_finals = (
            settings.noisy and summary.budgets and summary.budgets[-1][1] != settings.budget
        )
        if moves_finals and settings.budget - paid < reserve_for(settings.budget):
            raise StorageError(
                f"a noisy search needs room to confirm its best: extend {where} to a budget "
                f"of at least {paid + reserve_for(2 * paid + 5)}"
            )
        require_still_allowed(where, summary, settings)
        if accept_edits:
            accept_changes(where, summary, settings, self._evaluate)
        else:
            require_same_objective(where, summary, settings, self._evaluate, accept_data)
        if retried := failures_to_retry(summary, self._evaluate):
            log.warning(f"evoray: the last {len(retried):,} evaluations had failed, and run again")
            self.withdraw(retried)
        # Early finals have ended an asynchronous replay; an ordered one may come to them again.
        is_over = summary.asynchronous and summary.early_finals
        if moves_finals or is_over or settings.budget < summary.asked - free:
            self._begin_epoch(keep=True)

    def withdraw(self, ids: list[int]) -> None:
        if ids:
            self._summary.withdraw(ids)
            self.note("withdrawn", ids=ids)

    def _begin_epoch(self, keep: bool) -> None:
        self._summary.begin_epoch(keep)
        self.note("epoch", keep=keep, number=self._summary.epoch)

    def engine(self, asynchronous: bool) -> Engine:
        """An asynchronous engine is up to date; `replay` brings an ordered one up as it goes.

        An asynchronous run stays so, also inline, since its searcher's state is worth keeping.
        """
        summary, settings = self._summary, self._settings
        if asynchronous and summary.budgets and not summary.asynchronous:
            self._begin_epoch(keep=True)
        summary.asynchronous |= asynchronous
        first = summary.next_id if summary.budgets else 0
        summary.budgets.append((first, settings.budget))
        details = {"first": first, "budget": settings.budget, "asynchronous": summary.asynchronous}
        self.note("start", **details)
        self._journal.flush()
        if summary.asynchronous:
            return replayed_engine(summary, settings)
        self._playback = OrderedPlayback(summary, settings)
        return self._playback.engine

    def replay(self, batch: Batch) -> list[Batch]:
        """Record what the journal holds of `batch`, and return the rest."""
        return self._playback.answer(batch) if self._playback else [batch]

    def go_on_from_the_best(self, evaluation: int) -> None:
        """Begin a new epoch, since the replay has diverged at `evaluation`."""
        # A noisy search that ended early holds its finals where the searcher now goes on.
        stop = self._summary.stop or {}
        if stop.get("confirmed_from") is None or stop["reason"] == "budget":
            log.warning(
                f"evoray: from evaluation {evaluation} on, the searcher proposes other points than "
                f"{self._run.location} holds, as it may under another release or processor. All "
                f"{self._summary.evaluations} evaluations are kept, and the search goes on."
            )
        self._begin_epoch(keep=True)

    def note(self, event: str, **details: Any) -> None:
        records.write_event(self._journal, event, **details)

    def add(self, outcomes: Outcomes, points: np.ndarray) -> None:
        for evaluation, kept in outcomes.files.items():
            for name, content in kept.items():
                self._run.write_bytes(f"evaluations/{evaluation}/{name}", content)
        records.write_outcomes(self._journal, outcomes, points)
        self._summary.evaluations += len(points)

    def finish(self, engine: Engine, **details: Any) -> None:
        records.write_stop(self._journal, engine, **details)

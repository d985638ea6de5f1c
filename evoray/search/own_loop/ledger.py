"""The run folder of a `Search`, from which another process picks it up with its open candidates."""

import weakref
from contextlib import ExitStack
from typing import Any

import numpy as np

from evoray.errors import StorageError
from evoray.progress import log
from evoray.search.loop.engine import Batch, Engine
from evoray.search.loop.finals import reserve_for
from evoray.search.outcomes import Outcomes
from evoray.search.resume import records
from evoray.search.resume.opening import open_search
from evoray.search.resume.playback import Diverged, OrderedPlayback, replayed_engine
from evoray.search.resume.rechecking import require_still_allowed
from evoray.search.resume.replay import stored_arguments
from evoray.search.resume.summary import JournalSummary
from evoray.search.settings import Settings
from evoray.spaces.files import space_from
from evoray.storage.files import Files, Location
from evoray.storage.folder import RunFolder

_writers: "weakref.WeakValueDictionary[str, Ledger]" = weakref.WeakValueDictionary()


class Ledger:
    """It is the run's only writer until it is closed or dropped, or its process ends."""

    def __init__(self, location: Location, settings: Settings) -> None:
        # A notebook's cell that runs again makes a second search while the first still lives.
        root = Files(location).root
        if earlier := _writers.get(root):
            earlier.close()
        stack = ExitStack()
        self.close: weakref.finalize = weakref.finalize(self, stack.close)
        self._run, self._settings = stack.enter_context(open_search(location, settings)), settings
        self.heartbeat = stack.enter_context(self._run.heartbeat())
        _writers[root] = self
        summary = self._read()
        self.handed_out, self.most_open = summary.handed_out, summary.workers
        """The ids below the first have been given to the user."""

    def _read(self) -> JournalSummary:
        settings = self._settings
        self._summary = JournalSummary.of(self._run.journal, settings.space.dim, settings.prior)
        return self._summary

    def engine(self) -> Engine:
        """As the journal leaves it, with the budget that is given now."""
        summary, settings = self._summary, self._settings
        settings.space.anchor(summary.exact_numbers())
        require_still_allowed(self._run.location, summary, settings)
        is_extended = bool(summary.budgets) and summary.budgets[-1][1] != settings.budget
        spent = summary.proposed - summary.prior_rows - summary.added
        if is_extended and settings.budget < (least := self._least_budget(spent)):
            raise StorageError(
                f"{self._run.location} has proposed {spent} points, so it needs at least "
                f"`budget={least}`, not {settings.budget}"
            )
        confirmed_from = None if is_extended else (summary.stop or {}).get("confirmed_from")
        was_ordered = bool(summary.budgets) and not summary.asynchronous
        asynchronous = settings.asynchronous or summary.asynchronous
        first = summary.proposed if summary.budgets else 0
        self.note("start", first=first, budget=settings.budget, asynchronous=asynchronous)
        # The place of a noisy search's finals depends on its budget.
        if not ((asynchronous and was_ordered) or (settings.noisy and is_extended)):
            try:
                return self._replayed()
            except Diverged as error:
                log.warning(
                    f"evoray: from evaluation {error.evaluation} on, the searcher proposes other "
                    f"points than {self._run.location} holds, as it may under another release or "
                    "processor. All results and open candidates are kept, and the search goes on."
                )
        self.note("restart", restart=True, confirmed_from=confirmed_from)
        return self._replayed()

    def _least_budget(self, spent: int) -> int:
        return spent + reserve_for(2 * spent + 5) * self._settings.noisy

    def _replayed(self) -> Engine:
        self._run.journal.flush()
        summary = self._read()
        engine = (replayed_engine if summary.asynchronous else _played)(summary, self._settings)
        history, untold = engine.history, list(summary.untold)
        for header, rows in summary.blocks(summary.epoch):
            if header.get("event") == "proposed":
                ids = rows["id"].astype(int)
                awaited = np.isin(ids, untold)
                ids, points = ids[awaited], rows["point"][awaited]
                is_there = ids.max(initial=-1) < history.admitted
                if not (is_there and np.array_equal(history.points.take(ids), points)):
                    raise Diverged(int(ids[0]))
        unnoted = history.points.read(summary.proposed, history.admitted)
        self.note_proposed(Batch(summary.proposed, unnoted))
        return engine

    def require_open(self) -> None:
        if not self.close.alive:
            raise StorageError(
                f"this search is closed, or another has opened {self._run.location}; go on with "
                "that one, or with Search.load"
            )

    def note(self, event: str, **details: Any) -> None:
        records.write_event(self._run.journal, event, **details)

    def note_proposed(self, batch: Batch) -> None:
        """The points are kept, since another release may not propose them again."""
        if len(batch.points):
            blank = Outcomes(batch.first, np.zeros((len(batch.points), 1)))
            records.write_outcomes(self._run.journal, blank, batch.points, event="proposed")

    def add(self, outcomes: Outcomes, points: np.ndarray, **marks: Any) -> None:
        marks |= {"source": outcomes.source} if outcomes.source else {}
        records.write_outcomes(self._run.journal, outcomes, points, **marks)

    def note_stop(self, engine: Engine) -> None:
        records.write_stop(self._run.journal, engine)


def stored_search(location: Location, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of the `Search` in a folder, with the code that is `given`."""
    run = RunFolder(location)
    if run.kind != "search":
        raise StorageError(f"{run.location} holds a run of {run.kind}, not of search")
    space = space_from(run.settings["space"])
    start = np.array(run.settings["start"]).reshape(-1, space.dim)
    arguments = stored_arguments(run, given.get("searcher"), given.get("allowed"))
    arguments |= {"space": space, "start": list(space.build(start)) or None}
    budgets = JournalSummary.of(run.journal, space.dim).budgets
    return arguments | ({"budget": budgets[-1][1]} if budgets else {})


def _played(summary: JournalSummary, settings: Settings) -> Engine:
    playback = OrderedPlayback(summary, settings)
    engine = playback.engine
    while True:
        for batch in engine.propose():
            playback.answer(batch)
        if engine.commit() is None:
            break
    if engine.history.admitted < summary.proposed:
        raise Diverged(engine.history.admitted)
    return engine

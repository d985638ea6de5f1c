"""A search's history from its run folder, finished or not, and brought up to date as it grows."""

from typing import Any

import numpy as np

from evoray.errors import StorageError
from evoray.search.history import History
from evoray.search.prior.prior import PRIOR, Prior
from evoray.search.resume import placing
from evoray.search.resume.bundles import Bundle, bundles
from evoray.search.resume.opening import OWN_LOOP
from evoray.search.resume.summary import JournalSummary
from evoray.searchers.protocol import TOLERANCE
from evoray.spaces.files import space_from
from evoray.storage.folder import DESCRIPTION, RunFolder

VOTERS = 1000
"""Until there are this many evaluations, the number of objectives is open to doubt."""


def stored_aims(run: RunFolder) -> dict[str, Any]:
    """A run's objectives and tolerance, which runs without any may not name."""
    objectives = dict(run.settings.get("objectives", ()))
    return {"objectives": objectives, "tolerance": run.settings.get("tolerance", TOLERANCE)}


class HistoryReader:
    """Each evaluation keeps its id, and those that have not finished leave gaps.

    A history can count an evaluation but not take it back. On the rare record that would, such
    as a new epoch, the journal is read again from its start, and counted only at its end.
    """

    def __init__(self, run: RunFolder) -> None:
        self.run = run
        self._begin()

    def _begin(self) -> None:
        run, settings = self.run, self.run.settings
        self._prior = Prior.stored_in(run)
        try:
            space = space_from(settings["space"])
            self._space = space.anchored(np.array(settings["start"]).reshape(-1, space.dim))
            self._named = {name: settings[name] for name in ("searcher", "seed", "noisy")}
            self._space.anchor(self._prior.anchors if self._prior else np.empty((0, space.dim)))
            self._clear()
        except (KeyError, TypeError, ValueError) as error:
            reason = f"it has no setting {error}" if isinstance(error, KeyError) else error
            raise StorageError(f"{run.location}: {DESCRIPTION} is damaged: {reason}") from None
        self.journal = run.journal.reader()
        self.summary = JournalSummary(run.journal, space.dim, self.history.free)
        self._has_counted = self._is_cut = False

    def _clear(self) -> None:
        aims = self.run.settings["maximize"], self.run.settings["constrained"]
        self.history = History(self._space, *aims, **stored_aims(self.run))
        self.history.begin_with(self._prior)

    def read(self) -> dict[str, Any]:
        """Read what is new, and give the arguments of the `Result`.

        Options that JSON cannot hold come back as text.
        """
        # Asked first: a search that ends meanwhile has journalled its ending by then.
        is_live = self.run.in_use()
        try:
            if not self._catch_up():
                self._begin()
                self._catch_up()
            self.history.count_finished()
        except (LookupError, TypeError, ValueError) as error:
            self._begin()
            where = self.run.location
            raise StorageError(
                f"{where}: the journal does not fit {DESCRIPTION}: {error}"
            ) from error
        self._has_counted = True
        stop = self.summary.stop or {}
        pause = "waiting" if self.run.settings.get(OWN_LOOP) else "interrupted"
        reason = stop.get("reason", pause)
        return self._named | {
            "history": self.history,
            "stopped": "running" if is_live and reason == pause else reason,
            "confirmed_from": stop.get("confirmed_from"),
            "asynchronous": self.summary.asynchronous,
        }

    def _catch_up(self) -> bool:
        """False if what has been counted no longer holds."""
        if self._has_counted and self.run.settings.get(PRIOR) and not self._prior:
            return False
        for records in self.journal.new_records():
            for bundle in bundles(records, self._space.dim):
                if self._has_counted and self._undoes(bundle):
                    return False
                self._take(bundle)
        limit = self._limit()
        if limit < self.history.admitted:
            if self._has_counted:
                return False
            self.history.drop_from(limit)
            self._is_cut = True
        return not self.journal.has_shrunk

    def _undoes(self, bundle: Bundle) -> bool:
        (header, rows), history = bundle.block, self.history
        if "event" in header:
            return self._is_cut or header["event"] in ("epoch", "withdrawn")
        is_odd = rows["values"].shape[1] != history.values.shape[1]
        return self._is_cut or (is_odd and history.evaluations < VOTERS)

    def _take(self, bundle: Bundle) -> None:
        header = bundle.block.header
        self.summary.note(bundle.block)
        if exact := header.get("exact"):
            self._space.anchor(np.array(exact, float))
        match header.get("event"):
            case None:
                placing.place(self.history, bundle)
            case "withdrawn":
                self.history.clear([id for id in header["ids"] if id < self.history.admitted])
            case "epoch" if header["keep"]:
                placing.close_gaps(self.history)
            case "epoch":
                self._clear()

    def _limit(self) -> int:
        """An ordered search that ended does not count what finished beyond its last batch."""
        stop = self.summary.stop
        is_ordered = not (self.summary.asynchronous or self.run.settings.get(OWN_LOOP))
        if stop and is_ordered and stop["reason"] != "interrupted":
            return stop["evaluations"]
        return self.history.admitted

"""The runs that are being looked at, each read once for all who look."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evoray.errors import EvorayError, InputError, StorageError
from evoray.reports.dashboard.folder import ITSELF, ServedFolder
from evoray.search.digest import SearchDigest
from evoray.search.query.columns import HistoryColumns
from evoray.search.result import Result
from evoray.search.resume.following import Follower
from evoray.search.watching.listing import RunList
from evoray.search.watching.pacing import PacedStatus
from evoray.search.watching.run_status import ENDINGS, RunStatus
from evoray.search.watching.status import status
from evoray.storage.folder import RunFolder

REPORT = "report.html"
KEPT_RUNS, IDLE_SECONDS = 2, 20.0
"""Beyond the latest few, a run that nobody has asked for in this long leaves memory."""
RESTING_SECONDS = 10.0
"""On a store, the longest that an open run at rest is not read."""


def brief(standing: RunStatus) -> dict[str, Any]:
    """Without the parts that can be long, which the page asks for when it shows them."""
    reason = standing.reason and ENDINGS.get(standing.reason, standing.reason)
    return vars(standing) | {"best": None, "failure_reasons": None, "reason": reason}


class Search:
    """A search as it stood at one moment."""

    def __init__(self, result: Result) -> None:
        self.result, self.version = result, uuid.uuid4().hex
        self.digest, self.columns = SearchDigest(result), HistoryColumns(result)


class OpenRun:
    """Its results share the follower's arrays, so it is used under its lock."""

    def __init__(self, folder: ServedFolder, name: str) -> None:
        self._folder, self._name, self.location = folder, name, folder.location_of(name)
        self.lock, self.used = threading.Lock(), time.monotonic()
        self._paced = PacedStatus(self._status_or_error, folder.files.local, RESTING_SECONDS)
        self.follower: Follower | None = None
        self._search: Search | None = None

    def poll(self) -> RunStatus:
        """As `refresh`, for a page that asks again and again."""
        if (standing := self._paced.current()).state == "damaged":
            raise StorageError(standing.reason)
        return standing

    def _status_or_error(self) -> RunStatus:
        try:
            return self.refresh()
        except EvorayError as error:  # As a status, a deleted run is paced too.
            return RunStatus(self.location, None, "damaged", str(error))

    def refresh(self) -> RunStatus:
        if RunFolder(self._folder.run(self._name)).kind != Result.kind:
            self.follower = self._search = None
            return status(self.location)
        self.follower = self.follower or Follower(self.location)
        standing, result = status(self.follower), self.follower.refresh()
        if not self._search or self._search.result is not result:
            self._search = Search(result)
        return standing

    @property
    def search(self) -> Search:
        """As of the last refresh, so that a page's plots and tables agree."""
        if not self._search:
            self.refresh()
        if not self._search:
            raise InputError("This run is not a search, so it has no history.")
        return self._search


class Runs:
    def __init__(self, folder: ServedFolder) -> None:
        self.folder, self._list = folder, RunList(folder.location)
        self._open: dict[str, OpenRun] = {}
        self._opening, self._listing = threading.Lock(), threading.Lock()
        self._drawing = threading.Lock()
        self._drawn: tuple[Any, bytes] = None, b""

    def listed(self) -> list[dict[str, Any]]:
        """If the folder is itself a run, the page goes straight to it, so it is not read here."""
        self._close_idle()
        with self._listing:
            if (names := self._list.names()) == [ITSELF]:
                return [{"name": ITSELF}]
            found = self._list.refresh(names)
        return [{"name": name} | self._vetted(name, each) for name, each in found.items()]

    def _vetted(self, name: str, standing: RunStatus) -> dict[str, Any]:
        try:
            self.folder.require_inside(name)
        except StorageError as error:
            return {"state": "damaged", "reason": str(error)}
        return brief(standing)

    @contextmanager
    def opened(self, name: str) -> Iterator[OpenRun]:
        if self.folder.files.local:  # A link may have been put into it since it was opened.
            self.folder.run(name)
        with self._opening:
            run = self._open.pop(name) if name in self._open else OpenRun(self.folder, name)
            self._open[name], run.used = run, time.monotonic()
        self._close_idle()
        with run.lock:
            yield run

    def report(self, name: str) -> bytes:
        """The stored report or, since a run from Python has none, one that is drawn in memory."""
        run = RunFolder(self.folder.run(name))
        if run.exists(REPORT):
            return run.read_bytes(REPORT)
        from evoray.reports.writing import to_html

        self.folder.require_inside(name, deep=True)
        state = name, run.created, status(run.location).updated
        with self._drawing:  # matplotlib's settings are global.
            if self._drawn[0] != state:
                self._drawn = state, to_html(run.location).encode(errors="replace")
            return self._drawn[1]

    def _close_idle(self) -> None:
        with self._opening:
            for name, run in list(self._open.items())[:-KEPT_RUNS]:
                if run.used + IDLE_SECONDS < time.monotonic():
                    del self._open[name]

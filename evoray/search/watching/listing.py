"""The runs under a folder, each with its status, cheaply enough to ask every second."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from time import time
from typing import Any

from evoray.errors import EvorayError, StorageError
from evoray.search.resume.following import Follower
from evoray.search.resume.opening import OWN_LOOP
from evoray.search.watching.pacing import PacedStatus
from evoray.search.watching.run_status import RunStatus
from evoray.search.watching.status import from_heartbeat, status
from evoray.storage import segments
from evoray.storage.files import Files, Location
from evoray.storage.folder import DESCRIPTION, RunFolder
from evoray.storage.reader import last_header

DEEPEST = 6
SKIPPED = "node_modules", "site-packages", "__pycache__"
WALK_SECONDS, RESTING_SECONDS = 15.0, 60.0
"""On a store, how often new runs are looked for, and the longest that a run at rest is not read."""


class RunList:
    """A search's journal is read only where its heartbeat will not do, and then only once."""

    def __init__(self, folder: Location) -> None:
        self._files = Files(folder)
        self._followers: dict[str, Follower] = {}
        self._at_rest: dict[str, tuple[Any, RunStatus]] = {}
        self._paced: dict[str, PacedStatus] = {}
        self._names: list[str] = []
        self._next_walk = 0.0

    def names(self) -> list[str]:
        """Each run's path in the folder, which is "." if the folder is itself a run."""
        if self._files.local or time() >= self._next_walk:
            self._names, self._next_walk = sorted(self._runs()), time() + WALK_SECONDS
        return self._names

    def refresh(self, names: list[str] | None = None) -> dict[str, RunStatus]:
        """The status of each of the runs, by default of all."""
        names = self.names() if names is None else names
        self._paced = {n: self._paced.get(n) or self._pace(n) for n in names}
        self._followers = {n: self._followers[n] for n in self._followers.keys() & names}
        self._at_rest = {n: self._at_rest[n] for n in self._at_rest.keys() & names}
        found = self._each(lambda name: self._paced[name].current(), names)
        return dict(zip(names, found, strict=True))

    def _pace(self, name: str) -> PacedStatus:
        return PacedStatus(partial(self._status, name), self._files.local, RESTING_SECONDS)

    def _each(self, action: Any, names: list[str]) -> list[Any]:
        return [*map(action, names)] if self._files.local else self._files.at_once(action, names)

    def _runs(self) -> Iterator[str]:
        """Hidden folders, links and the inside of a run are not searched."""
        level = [""]
        for _ in range(DEEPEST + 1):
            listings, deeper = self._each(self._entries, level), list[str]()
            for folder, entries in zip(level, listings, strict=True):
                if DESCRIPTION in entries:
                    yield folder.rstrip("/") or "."
                    continue
                names = (name for name, is_folder in entries.items() if is_folder)
                deeper += [f"{folder}{n}/" for n in names if n[:1] != "." and n not in SKIPPED]
            level = deeper

    def _entries(self, folder: str) -> dict[str, bool]:
        files, known = self._files, self._paced.get(folder.rstrip("/"))
        if not files.local and known and known.last and known.last.state != "damaged":
            return {DESCRIPTION: False}  # Its parent still lists it, which saves a request.
        entries = files.entries(folder)
        if not (folder or entries or (files.local and files.exists(""))):
            raise StorageError(f"{files.location} does not exist")
        return entries

    def _status(self, name: str) -> RunStatus:
        location = self._files.location
        location = location if name == "." else f"{location.rstrip('/')}/{name}"
        if "::" in name:  # fsspec would take it for a chain of addresses.
            return RunStatus(location, None, "damaged", "a run's path cannot contain '::'")
        try:
            run = RunFolder(location)
            told = from_heartbeat(run)
            return self._of_search(name, run, told) if run.kind == "search" else told
        except (EvorayError, OSError, LookupError, TypeError, ValueError) as error:
            return RunStatus(location, None, "damaged", str(error))

    def _of_search(self, name: str, run: RunFolder, told: RunStatus) -> RunStatus:
        if told.state == "running":
            if not _needs_journal(run, told):
                return told
            self._followers[name] = self._followers.get(name) or Follower(run.location)
            return status(self._followers[name])
        listing = segments.listed(files := Files(run.location))[0]
        mark = told, run.created, listing
        if self._at_rest.get(name, (None,))[0] != mark:
            follower = self._followers.pop(name, None)
            if _needs_journal(run, told) or not _looks_whole(files, listing, told):
                told = status(follower or Follower(run.location))
            self._at_rest[name] = mark, told
        return self._at_rest[name][1]


def _needs_journal(run: RunFolder, told: RunStatus) -> bool:
    """A heartbeat lags behind a kill, and knows no front, no interval and no open candidates."""
    if told.done is None or run.settings.get(OWN_LOOP):
        return True
    is_rough = told.reason == "killed" or told.noisy or told.objective is not None
    return is_rough and told.state != "running"


def _looks_whole(files: Files, listing: list[segments.Segment], told: RunStatus) -> bool:
    """A heartbeat outlasts the loss of the journal that it tells of."""
    with suppress(FileNotFoundError):  # A writer may have merged the segments meanwhile.
        if header := last_header(files, listing):
            return told.state != "finished" or json.loads(header).get("event") == "stop"
    return False

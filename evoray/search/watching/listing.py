"""The runs under a folder, each with its status, cheaply enough to ask every second."""

from collections.abc import Iterator
from typing import Any

from evoray.errors import EvorayError, StorageError
from evoray.search.resume.following import Follower
from evoray.search.resume.opening import OWN_LOOP
from evoray.search.watching.run_status import RunStatus
from evoray.search.watching.status import from_heartbeat, status
from evoray.storage import segments
from evoray.storage.files import Files, Location
from evoray.storage.folder import DESCRIPTION, RunFolder

DEEPEST = 6
SKIPPED = "node_modules", "site-packages", "__pycache__"


class RunList:
    """A search's journal is read only where its heartbeat will not do, and then only once."""

    def __init__(self, folder: Location) -> None:
        self._files = Files(folder)
        self._followers: dict[str, Follower] = {}
        self._at_rest: dict[str, tuple[Any, RunStatus]] = {}

    def refresh(self) -> dict[str, RunStatus]:
        """By each run's path in the folder, which is "." if the folder is itself a run."""
        names = sorted(self._runs())
        self._followers = {n: self._followers[n] for n in self._followers.keys() & names}
        self._at_rest = {n: self._at_rest[n] for n in self._at_rest.keys() & names}
        return dict(zip(names, self._each(self._status, names), strict=True))

    def _each(self, action: Any, names: list[str]) -> list[Any]:
        return [*map(action, names)] if self._files.local else self._files.at_once(action, names)

    def _runs(self) -> Iterator[str]:
        """Hidden folders, links and the inside of a run are not searched."""
        if not (self._files.exists("") if self._files.local else self._files.names()):
            raise StorageError(f"{self._files.location} does not exist")
        level = [""]
        for _ in range(DEEPEST + 1):
            listings, deeper = self._each(self._files.entries, level), list[str]()
            for folder, entries in zip(level, listings, strict=True):
                if DESCRIPTION in entries:
                    yield folder.rstrip("/") or "."
                    continue
                names = (name for name, is_folder in entries.items() if is_folder)
                deeper += [f"{folder}{n}/" for n in names if n[:1] != "." and n not in SKIPPED]
            level = deeper

    def _status(self, name: str) -> RunStatus:
        location = self._files.location
        location = location if name == "." else f"{location.rstrip('/')}/{name}"
        if "::" in name:  # fsspec would take it for a chain of addresses.
            return RunStatus(location, None, "damaged", "a run's path cannot contain '::'")
        try:
            run = RunFolder(location)
            told = from_heartbeat(run)
            return self._from_journal(name, run, told) if _needs_journal(run, told) else told
        except (EvorayError, OSError, LookupError, TypeError, ValueError) as error:
            return RunStatus(location, None, "damaged", str(error))

    def _from_journal(self, name: str, run: RunFolder, told: RunStatus) -> RunStatus:
        if told.state == "running":
            self._followers[name] = self._followers.get(name) or Follower(run.location)
            return status(self._followers[name])
        mark = told, run.created, segments.listed(Files(run.location))[0]
        if self._at_rest.get(name, (None,))[0] != mark:
            follower = self._followers.pop(name, None) or Follower(run.location)
            self._at_rest[name] = mark, status(follower)
        return self._at_rest[name][1]


def _needs_journal(run: RunFolder, told: RunStatus) -> bool:
    """A heartbeat lags behind a kill, and knows no front, no interval and no open candidates."""
    if run.kind != "search":
        return False
    if told.done is None or run.settings.get(OWN_LOOP):
        return True
    is_rough = told.reason == "killed" or told.noisy or told.objective is not None
    return is_rough and told.state != "running"

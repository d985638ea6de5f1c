"""How often a run is read. A store bills each request, so there a run at rest is seldom read."""

from collections.abc import Callable
from time import time

from evoray.search.watching.run_status import RunStatus
from evoray.storage.files import Files
from evoray.storage.heartbeat import read_heartbeat

SHORTEST_PAUSE, SHARE_OF_REST = 1.0, 0.25
"""A run that has only just stopped is the likeliest to go on, so pauses grow with its rest."""
TRUSTED_SECONDS = 600.0
"""For this long, an unchanged heartbeat stands for an unchanged run."""


class PacedStatus:
    """A run's status, which `read` renews at each call if the run is local or running."""

    def __init__(self, read: Callable[[], RunStatus], local: bool, longest_pause: float) -> None:
        self._read, self._local, self._longest_pause = read, local, longest_pause
        self.last: RunStatus | None = None
        self._due = self._read_at = self._changed_at = 0.0

    def current(self) -> RunStatus:
        last, now = self.last, time()
        if last is None or self._local or last.state == "running":
            found = self._renewed(now)
        elif now < self._due:
            return last
        else:
            found = last if self._is_unchanged(last, now) else self._renewed(now)
        rest = now - (found.updated or self._changed_at)
        self._due = now + min(max(SHARE_OF_REST * rest, SHORTEST_PAUSE), self._longest_pause)
        return found

    def _renewed(self, now: float) -> RunStatus:
        found = self._read()
        if self.last is None or self.last.state != found.state:
            self._changed_at = now
        self.last, self._read_at = found, now
        return found

    def _is_unchanged(self, last: RunStatus, now: float) -> bool:
        """This reads one file, where a status takes several and a listing."""
        if last.updated is None or now > self._read_at + TRUSTED_SECONDS:
            return False
        return read_heartbeat(Files(last.location)).get("updated") == last.updated

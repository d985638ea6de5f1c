"""A submitted job's run, served from a copy that is renewed while somebody looks."""

import threading
import time
from typing import TYPE_CHECKING

from evoray.errors import ClusterError
from evoray.reports.dashboard.folder import ServedFolder

if TYPE_CHECKING:
    from evoray.cluster.jobs.mirror import Mirror

UPDATE_SECONDS = 0.4


class ServedJob(ServedFolder):
    resume = "submit its command again"

    def __init__(self, mirror: "Mirror") -> None:
        super().__init__(mirror.location)
        self.title = f"job {mirror.status.id}"
        self._mirror, self._updating = mirror, threading.Lock()
        self._updated, self._trouble = 0.0, ""
        self._fetched: set[int] = set()

    def catch_up(self) -> str | None:
        # While one request waits for the cluster, the others are answered from the copy.
        if time.monotonic() > self._updated + UPDATE_SECONDS and self._updating.acquire(False):
            try:
                self._mirror.update()
                self._trouble = ""
            except ClusterError as error:
                self._trouble = f"This page is out of date: {error}"
            finally:
                self._updated = time.monotonic()
                self._updating.release()
        job = self._mirror.status
        if self._trouble or job.state in ("running", "succeeded"):
            return self._trouble or None
        return f"The job {'has' if job.ended else 'is'} {job.state}. {job.message}"

    def kept_files(self, run: str, evaluation: int) -> dict[str, int]:
        with self._updating:
            if evaluation not in self._fetched:
                self._mirror.fetch_files(evaluation)
                self._fetched.add(evaluation)
        return super().kept_files(run, evaluation)

"""One submitted job: its state, its log and its output."""

import json
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

from evoray.cluster.jobs.api import JobsApi
from evoray.cluster.jobs.fetching import fetch
from evoray.cluster.jobs.head_queries import ENDED, stop_job
from evoray.cluster.jobs.mirror import Mirror
from evoray.cluster.jobs.past_jobs import past_jobs, past_log
from evoray.errors import ClusterError, InputError

RECORD = "evoray"
"""The key of a job's metadata under which evoray describes it."""
POLL_SECONDS = 0.3
LOG_BYTES_PER_SECOND = 10**6


@dataclass(frozen=True)
class JobStatus:
    """The state of a job at one moment.

    Attributes:
        id: The job's id.
        command: The arguments of `evoray` that it runs.
        started: When it started, in ISO 8601.
        seconds: How long it has run.
        exit_code: The command's exit status, once it has one.
    """

    id: str
    state: str
    """pending, running, succeeded, failed or stopped."""
    command: list[str]
    started: str
    seconds: float
    exit_code: int | None
    message: str
    """Why a job waits or has failed."""
    run: str | None
    """Where the cluster keeps the job's `--out`."""
    out: str | None
    """Where that belongs on the submitter's machine."""

    @property
    def ended(self) -> bool:
        """Whether the job has succeeded, failed or been stopped."""
        return self.state.upper() in ENDED

    def require_success(self) -> None:
        """Raise a `ClusterError` with the cause, unless the job has succeeded."""
        if self.state != "succeeded":
            outcome = self.state if self.state == "failed" else f"is {self.state}"
            raise ClusterError(f"job {self.id} {outcome}{self.message and ': '}{self.message}")

    @classmethod
    def of(cls, api: JobsApi, info: dict[str, Any]) -> "JobStatus":
        record = json.loads((info["metadata"] or {}).get(RECORD, "null"))
        if record is None:
            raise InputError(f"job {info['submission_id']} was not submitted by evoray")
        start = info["start_time"] / 1000
        end = info["end_time"] / 1000 if info["end_time"] else max(time.time(), start)
        message = (info["message"] or "") if info["status"] in ("PENDING", "FAILED") else ""
        return cls(
            id=info["submission_id"],
            state=info["status"].lower(),
            command=record["command"],
            started=datetime.fromtimestamp(start, UTC).isoformat(timespec="seconds"),
            seconds=round(end - start, 1),
            exit_code=info["driver_exit_code"],
            message=api.redact(_gist(message, from_pip=info["driver_exit_code"] is None)),
            run=record["run"],
            out=record["out"],
        )


def _gist(message: str, from_pip: bool) -> str:
    """The line that names the cause, out of a log's tail or a traceback."""
    lines = [line.strip() for line in message.splitlines() if line.strip()] or [""]
    mark = "ERROR: " if from_pip else "evoray: "
    marked = [line.removeprefix(mark) for line in lines if line.startswith(mark)]
    return (marked or lines)[-1]


class Job:
    """A submitted job, from `JobClient`. The job keeps running if this process ends."""

    def __init__(self, api: JobsApi, job_id: str, out: Path | None = None) -> None:
        self.id = job_id
        self._api, self._out = api, out
        self._past: dict[str, Any] | None = None

    def __repr__(self) -> str:
        return f"Job({self.id!r} at {self._api.address})"

    def status(self) -> JobStatus:
        """The job's present status."""
        try:
            info, self._past = self._api.job("GET", self.id), None
        except InputError:
            self._past = self._past or past_jobs(self._api).get(self.id)
            if self._past is None:
                raise
            info = self._past
        return JobStatus.of(self._api, info)

    def logs(self) -> str:
        """What the command has printed so far, on standard output and standard error."""
        try:
            log = self._api.job("GET", self.id, "/logs")["logs"]
        except InputError:
            self.status()
            log = past_log(self._api, self.id)
        return self._api.redact(log)

    def wait(self, timeout: float | None = None) -> JobStatus:
        """Wait until the job ends, or for `timeout` seconds, and return its status."""
        start = time.monotonic()
        while not (status := self.status()).ended:
            if timeout is not None and time.monotonic() - start >= timeout:
                break
            time.sleep(POLL_SECONDS)
        return status

    def follow(self, stream: TextIO | None = None) -> JobStatus:
        """Print the log as it grows, until the job ends."""
        shown = 0
        while True:
            status, log = self.status(), self.logs()
            end = len(log) if status.ended else log.rfind("\n") + 1
            print(log[shown:end], end="", file=stream or sys.stdout, flush=True)
            if status.ended:
                return status
            shown = max(shown, end)
            # Ray sends the whole log each time, so a long one is asked for less often.
            time.sleep(POLL_SECONDS + len(log) / LOG_BYTES_PER_SECOND)

    def stop(self) -> JobStatus:
        """End the job as Ctrl-C would. Its run can be fetched, and resumed here or there."""
        if not self.status().ended:
            stop_job(self._api, self.id)
        return self.status()

    def fetch(self, out: str | Path | None = None) -> Path:
        """Copy the job's run, finished or not, into the folder `out`, and return its path.

        An earlier copy of the same run is brought up to date. Nothing else is overwritten.
        """
        status = self.status()
        if status.run is None:
            raise InputError(f"job {self.id} writes no output, so its result is in its log")
        destination = Path(out).expanduser() if out else self._out or _default_place(status)
        if not fetch(self._api, status.run, destination.absolute()):
            reason = f": {status.message}" if status.message else ""
            raise ClusterError(
                f"job {self.id} has written nothing to {status.run} ({status.state}{reason})"
            )
        return destination

    def mirror(self) -> Mirror:
        """Keep a temporary copy of the job's run, for `er.status` or `er.load_run` to read.

        Returns:
            A context manager. Its `location` is the copy, and `update()` fetches what is new.
        """
        return Mirror(self._api, self.status)


def _default_place(status: JobStatus) -> Path:
    """The job's `--out` if that is below this folder: a cluster may not pick just any path."""
    here = Path.cwd()
    if status.out and Path(status.out).is_relative_to(here):
        place = Path(status.out).relative_to(here)
        if not any(part.startswith(".") for part in place.parts):
            return place
    return Path(Path(status.id).name)

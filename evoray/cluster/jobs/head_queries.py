"""Short jobs that ask the cluster's head for something, and leave no trace in its job list."""

import json
import shlex
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evoray.cluster.jobs import on_head
from evoray.cluster.jobs.api import JobsApi
from evoray.cluster.jobs.archives import zip_files
from evoray.errors import ClusterError

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
POLL_SECONDS, START_SECONDS = 0.1, 180


@contextmanager
def query_head(api: JobsApi, *arguments: str) -> Iterator[dict[str, Any]]:
    """Run a function of `on_head`; give its answer, with its job and the node that it runs on."""
    job_id = f"evoray-{arguments[0]}-{uuid.uuid4().hex[:12]}"
    script = api.upload(zip_files({"on_head.py": Path(on_head.__file__)}))
    entrypoint = "exec " + shlex.join(["python", "on_head.py", *arguments])
    api.start(job_id, entrypoint, {"working_dir": script}, {})
    try:
        yield _await_answer(api, job_id)
    finally:
        with suppress(ClusterError):
            stop_job(api, job_id)
            api.job("DELETE", job_id)


def stop_job(api: JobsApi, job_id: str) -> None:
    """Stop a job and wait until it has ended."""
    api.job("POST", job_id, "/stop")
    deadline = time.monotonic() + START_SECONDS
    while api.job("GET", job_id)["status"] not in ENDED:
        if time.monotonic() > deadline:
            raise ClusterError(f"job {job_id} was told to stop, but has not ended yet")
        time.sleep(POLL_SECONDS)


def _await_answer(api: JobsApi, job_id: str) -> dict[str, Any]:
    deadline = time.monotonic() + START_SECONDS
    while True:
        info = api.job("GET", job_id)
        output = api.job("GET", job_id, "/logs")["logs"]
        answer, complete, _ = output.partition(on_head.ANSWER)[2].partition("\n")
        if complete and info["driver_node_id"]:
            return json.loads(answer) | {"node": info["driver_node_id"], "job": job_id}
        if info["status"] in ENDED:
            reason = (output.strip() or info["message"] or "").strip().rpartition("\n")[2]
            raise ClusterError(
                f"the cluster's head could not run `python` for evoray: {api.redact(reason)}"
            )
        if info["status"] == "PENDING" and time.monotonic() > deadline:
            raise ClusterError(f"the cluster started no job within {START_SECONDS} s")
        time.sleep(POLL_SECONDS)

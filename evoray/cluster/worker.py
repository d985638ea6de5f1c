"""What runs on a Ray worker."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import psutil
import ray

from evoray.cluster import placement
from evoray.cluster.shipping import Parcel
from evoray.cluster.threads import limit_threads

MARK = "EVORAY_TASK"
"""Programs inherit this variable, which finds them even after they have left the process tree."""


class Started(NamedTuple):
    node: str
    pid: int
    born: float
    mark: str


def _run(work: Any, threads: int, first: int, items: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    with limit_threads(threads):
        return work(first, items), time.perf_counter() - started


def _unpack(parcel: Parcel) -> Any:
    placement.inside_task = True
    return parcel.unpack()


@ray.remote(max_retries=0)
def run_chunk(parcel: Parcel, threads: int, first: int, items: Any) -> tuple[Any, float]:
    return _run(_unpack(parcel), threads, first, items)


@ray.remote(max_retries=0)
def run_watched_chunk(parcel: Parcel, threads: int, first: int, items: Any) -> Iterator[Any]:
    """Says where and when the work starts, and then gives its result."""
    work = _unpack(parcel)
    os.environ[MARK] = mark = os.urandom(12).hex()
    node = ray.get_runtime_context().get_node_id()
    try:
        yield Started(node, os.getpid(), psutil.Process().create_time(), mark)
        yield _run(work, threads, first, items)
    finally:
        os.environ.pop(MARK, None)


@ray.remote(num_cpus=0, max_retries=0)
def reap(started: Started) -> None:
    """On the task's node: kill its worker and every program that it started."""
    doomed = []
    with suppress(psutil.Error):
        worker = psutil.Process(started.pid)
        if abs(worker.create_time() - started.born) < 2:
            worker.suspend()
            doomed = [worker, *worker.children(recursive=True)]
    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get(MARK) == started.mark:
            doomed.append(process)
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()

"""What runs on a Ray worker."""

import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import psutil
import ray

from evoray.cluster import channels, cleanup, placement
from evoray.cluster.chunks import run_timed, set_up
from evoray.cluster.gpus import exit_if_gpu_changed
from evoray.cluster.shipping.parcel import Parcel
from evoray.cluster.signals import keep_handlers_from_children
from evoray.cluster.temporary import holding_work_folder, temporary_folder
from evoray.cluster.threads import limit_threads

REAP_SECONDS = 10.0


class Started(NamedTuple):
    node: str
    pid: int
    born: float
    prefix: str
    token: str
    """A folder that the worker removes when it has finished, unless a reaper takes it first."""


_loaded = lru_cache(maxsize=2)(pickle.loads)


def _unpack(parcel: Parcel | bytes) -> Any:
    exit_if_gpu_changed()
    placement.inside_task = True
    keep_handlers_from_children()
    return (_loaded(parcel) if isinstance(parcel, bytes) else parcel).unpack()


def run_chunk(parcel: Parcel | bytes, threads: int, first: int, items: Any) -> tuple[Any, float]:
    work = _unpack(parcel)
    with cleanup.marking_programs():
        return run_timed(work, threads, first, items)


def serve_chunks(
    address: str, number: int, parcel: Parcel | bytes, threads: int, first: int, items: Any
) -> Any:
    """Runs this chunk, and those that follow over a channel to the driver."""
    run = partial(run_timed, _unpack(parcel), threads)
    with cleanup.marking_programs(), limit_threads(threads):
        return channels.serve(address, number, run, first, items)


def run_watched_chunk(
    parcel: Parcel | bytes, threads: int, first: int, items: Any
) -> Iterator[Any]:
    """Says where and when the work starts, and then gives its result."""
    work, node = _unpack(parcel), ray.get_runtime_context().get_node_id()
    with temporary_folder("task") as token, cleanup.marking_programs():
        set_up(work, threads)  # The time limit runs from `Started`.
        yield Started(node, os.getpid(), psutil.Process().create_time(), cleanup.prefix(), token)
        # For as long as a reaper can take the token, it must find the files.
        with holding_work_folder():
            try:
                answer = run_timed(work, threads, first, items)
            finally:
                _give_up(Path(token))
    yield answer


@cache
def as_task(function: Callable[..., Any], job: str) -> Any:
    """Under a name that only this job uses.

    Ray 2.61 goes on counting a killed driver's tasks as running, and then starts other tasks of
    that name only seconds apart.
    """
    twin = FunctionType(function.__code__, function.__globals__, f"{function.__name__}_{job}")
    twin.__qualname__ = twin.__name__
    return ray.remote(max_retries=0)(twin)


def _give_up(token: Path) -> None:
    """A worker that a reaper is about to kill must not take another task."""
    try:
        token.rmdir()
    except FileNotFoundError:
        if _taken(token).exists():
            time.sleep(REAP_SECONDS)
            os._exit(1)


def _taken(token: Path) -> Path:
    return token.with_name(f"{token.name}-taken")


@ray.remote(num_cpus=0, max_retries=3)
def reap(started: Started, salvage: Callable[[str], Any] | None) -> Any:
    """On the task's node: unless it has finished, kill it with its programs and save its files."""
    token = Path(started.token)
    with suppress(FileNotFoundError):
        token.rename(_taken(token))
    if not _taken(token).exists():
        return None
    workers = []
    with suppress(psutil.Error):
        worker = psutil.Process(started.pid)
        if abs(worker.create_time() - started.born) < 2:
            worker.suspend()
            workers.append(worker)
            cleanup.kill_trees(worker.children())
    try:
        # The worker goes last, since its folders go with it.
        return salvage(started.prefix) if salvage else None
    finally:
        cleanup.kill_trees(workers)
        cleanup.kill_programs(started.prefix)
        cleanup.remove_folders(started.prefix)

"""Whether work should run inline or on Ray."""

import math
import os
import sys

from evoray.cluster.connection import address_from_environment, is_connected, our_target
from evoray.errors import InputError

ADAPTIVE = "adaptive"
STARTUP_SECONDS = 7.0
"""Starting the embedded Ray, and its workers importing what the work needs."""
DISPATCH_SECONDS = 0.5
"""Less work than this is not worth sending even to a Ray that is up."""
ROUND_TRIP_SECONDS = 0.04
"""A batch quicker than this gains nothing from workers."""
ACTOR_START_SECONDS = 4.0
"""Unlike a task, each actor is a new process that has everything to import."""

inside_task = False
"""True in a worker that runs evoray's tasks."""


def check_cluster(cluster: object) -> str:
    if not isinstance(cluster, str) or not (
        cluster in ("auto", "inline", "local", ADAPTIVE) or ":" in cluster
    ):
        raise InputError(f'cluster must be "auto", "inline", "local" or host:port, not {cluster!r}')
    return cluster


def when_it_pays(cluster: str) -> str:
    """The `cluster` argument for work that has no side effects, and so is safe to move.

    "auto" becomes a setting that starts inline and moves to Ray once that pays.
    """
    return ADAPTIVE if check_cluster(cluster) == "auto" else cluster


def user_has_ray() -> bool:
    """Whether the user connected this process to Ray, or named a cluster in RAY_ADDRESS."""
    if inside_task:
        return False
    return (is_connected() and our_target() is None) or address_from_environment() is not None


def stays_here(cluster: str) -> bool:
    """Whether all work runs on this machine."""
    return check_cluster(cluster) == "inline" or not (":" in cluster or user_has_ray())


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _inside_another_pool() -> bool:
    """Every worker of a process or thread pool would start a Ray of its own."""
    import multiprocessing
    import threading

    in_side_thread = threading.current_thread() is not threading.main_thread()
    return in_side_thread or multiprocessing.parent_process() is not None


def wants_ray(cluster: str, seconds: float, batch: float = math.inf, actors: bool = False) -> bool:
    """Decide whether some work should run on Ray.

    Args:
        cluster: As in `minimize`. Only "auto" leaves anything to decide.
        seconds: How long the work would take in this process.
        batch: How many seconds of it can be handed out at a time.
        actors: Whether it needs actors, which take longer to start than tasks.
    """
    if check_cluster(cluster) not in ("auto", ADAPTIVE):
        return cluster != "inline"
    seconds -= ACTOR_START_SECONDS * actors
    if seconds < DISPATCH_SECONDS or batch < ROUND_TRIP_SECONDS:
        return False
    if inside_task:
        return sys.modules["ray"].available_resources().get("CPU", 0) >= 2
    if user_has_ray() or our_target() == "local":
        return True
    return seconds * (1 - 1 / local_cores()) > STARTUP_SECONDS and not _inside_another_pool()

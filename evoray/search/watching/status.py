"""`status`: what a run's journal, its heartbeat and its lock say together."""

import math
import os
import shlex
import socket
import time
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from evoray.errors import InputError
from evoray.search.failure_kinds import commonest_reasons
from evoray.search.history import History
from evoray.search.result import Result
from evoray.search.resume.following import Follower
from evoray.search.resume.opening import OWN_LOOP
from evoray.search.watching.run_status import RunStatus
from evoray.storage.files import Location
from evoray.storage.folder import COMMAND, RunFolder
from evoray.storage.heartbeat import beats
from evoray.storage.kinds import SUMMARY

if TYPE_CHECKING:
    from evoray.cluster.jobs import Job

MOST_REASONS = 20
FIELDS = {each.name for each in fields(RunStatus)}
IDLE: dict[str, Any] = dict.fromkeys(("busy", "workers", "seconds_left", "stalled"))
JOB_STATES = {"succeeded": "finished", "stopped": "interrupted"}
_FOUND: WeakKeyDictionary[Result, dict[str, Any]] = WeakKeyDictionary()
"""So that asking again about a follower with no news costs nothing."""


def status(run: "Location | Job | Follower") -> RunStatus:
    """Say how a run stands: its progress, its best so far, failures, workers and the time left.

    It only reads, and the run may be going on in another process or on another machine.

    Args:
        run: A run's folder or storage URL, of any kind, or a job from `JobClient`.

    Returns:
        The status, which prints as `evoray status` does.
    """
    if isinstance(run, Follower):
        return _of_search(run)
    if isinstance(run, str | os.PathLike):
        folder = RunFolder(run)
        return _of_search(Follower(run)) if folder.kind == "search" else from_heartbeat(folder)
    if not hasattr(run, "mirror"):
        raise InputError(f"status takes a run's folder or a job, not a {type(run).__name__}")
    return _of_job(run)


def from_heartbeat(run: RunFolder) -> RunStatus:
    """Without the journal, so at a cost that does not grow with the run."""
    is_locked, heartbeat = run.in_use(), run.last_heartbeat()
    state = heartbeat.get("state")
    if beats(heartbeat) and (is_locked or heartbeat.get("host") != socket.gethostname()):
        found = _running(heartbeat)  # Not every shared disk shares its locks between machines.
    elif is_locked:  # The heartbeat may be that of an earlier call.
        found = heartbeat | IDLE | {"state": "running", "reason": None, "seconds": None}
    elif state in ("finished", "failed", "interrupted"):
        found = heartbeat | IDLE
    elif state == "running":
        found = heartbeat | IDLE | {"state": "interrupted", "reason": "killed"}
    else:
        found = {"state": "finished" if run.exists(SUMMARY) else "interrupted"}
    known = {name: value for name, value in found.items() if name in FIELDS}
    return _with_way_on(RunStatus(run.location, run.kind, **known), run)


def _running(heartbeat: dict[str, Any]) -> dict[str, Any]:
    age = max(time.time() - heartbeat["updated"], 0)
    signs = {"seconds": 1, "seconds_left": -1, "stalled": 1}
    times = {n: max(heartbeat[n] + sign * age, 0) for n, sign in signs.items() if n in heartbeat}
    return heartbeat | times


def _of_search(follower: Follower) -> RunStatus:
    told = from_heartbeat(follower.run)
    result, history = follower.refresh(), follower.history
    if result.stopped == "running" or (told.state == "running" and result.stopped == "interrupted"):
        ending: dict[str, Any] = {"state": "running", "reason": None}
    else:
        ending = _ending(result.stopped, told) | IDLE
    if follower.run.settings.get(OWN_LOOP):
        ending |= {"busy": follower.handed_out, "workers": None}
    if result not in _FOUND:
        _FOUND[result] = _findings(result, history)
    counts: dict[str, Any] = {"total": follower.budget, "damaged": follower.damaged}
    return _with_way_on(replace(told, **ending, **counts, **_FOUND[result]), follower.run)


def _findings(result: Result, history: History) -> dict[str, Any]:
    errors, is_single = result.errors, len(result.objectives) == 1
    has_best = history.best is not None
    value = result.value[0] if has_best and not is_single else result.value
    return {
        "done": result.evaluations,
        "unit": "evaluations",
        "value": None if math.isnan(value) else float(value),
        "objective": next(iter(result.objectives)) if has_best and not is_single else None,
        "best": result.best,
        "feasible": result.feasible if has_best and history.constrained else None,
        "noisy": result.noisy,
        "interval": result.interval,
        "front": None if is_single else len(result.front_values),
        "failures": len(errors),
        "failure_reasons": {why: n for why, n, _ in commonest_reasons(errors)[:MOST_REASONS]},
    }


def _ending(stopped: str, told: RunStatus) -> dict[str, Any]:
    """The journal says how a search ended, but only the heartbeat has the error that ended it."""
    knows_more = {"interrupted": ("interrupted", "failed"), "failing": ("failed",)}
    if told.state in knows_more.get(stopped, ()):
        return {"state": told.state, "reason": told.reason}
    if stopped == "interrupted" and told.state == "finished":
        return {"state": stopped, "reason": "the end of its journal is missing or damaged"}
    if stopped in ("interrupted", "waiting"):
        return {"state": stopped, "reason": None}
    return {"state": "failed" if stopped == "failing" else "finished", "reason": stopped}


def _with_way_on(found: RunStatus, run: RunFolder) -> RunStatus:
    where, way_on = shlex.quote(run.location), None
    if found.state == "waiting":
        way_on = f"evoray ask {where}, evoray tell {where} FILE, or er.Search.load"
    elif found.state in ("interrupted", "failed"):
        way_on = f"evoray resume {where}" if run.exists(COMMAND) else "repeat the Python call"
    return replace(found, resume=way_on)


def _of_job(job: "Job") -> RunStatus:
    found = RunStatus("", None, "pending")
    if (told := job.status()).run is not None and told.state != "pending":
        with job.mirror() as mirror:
            told = mirror.status
            if RunFolder.holds_run(mirror.location):
                found = status(mirror.location)
    state = JOB_STATES.get(told.state, told.state)
    if state != found.state and (told.ended or found.kind is None):
        found = replace(found, state=state, reason=told.message or None, **IDLE)
    elif state == "running" and found.state != "finished":  # It has yet to open its run.
        found = replace(found, state=state, reason=None)
    way_on = "submit its command again" if found.state in ("interrupted", "failed") else None
    kind = found.kind or told.command[0]
    return replace(found, location=f"job {job.id}", kind=kind, resume=way_on)

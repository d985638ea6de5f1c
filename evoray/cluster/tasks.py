"""Chunks as Ray tasks: keeping workers fed, and telling a lost node from a deadly candidate."""

import math
import os
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from evoray.cluster import worker
from evoray.cluster.capacity import Capacity
from evoray.cluster.channels import TURN_SECONDS, Channels, Left
from evoray.cluster.chunks import CHUNK_SECONDS, Backlog, Chunk, Done, Lost
from evoray.cluster.mailbox import Mailbox, run_announced_chunk
from evoray.cluster.ray_internals import is_client, is_driver
from evoray.cluster.resources import Needs
from evoray.cluster.shipping.parcel import NotDelivered, Parcel
from evoray.errors import ClusterError

MAX_CRASHES = 3
MAX_FALSE_STARTS = 20
MAX_PENDING = 10_000
POLL_SECONDS = 0.25
LISTEN_SECONDS = 0.02
QUICK_SECONDS = 0.0005

CRASHES = exceptions.WorkerCrashedError, exceptions.OutOfMemoryError
NODE_LOSSES = exceptions.NodeDiedError, exceptions.ObjectLostError
KINDS = worker.run_chunk, worker.run_watched_chunk, run_announced_chunk, worker.serve_chunks


@dataclass(slots=True)
class _Task:
    chunk: Chunk
    number: int = -1
    serves: bool = False
    """Whether it is to answer over a channel."""
    started: worker.Started | None = None
    deadline: float = math.inf
    reaping: Any = None
    """The task that was sent to end it."""
    verdict: Lost | None = None
    """Set once its worker is dead, while its node is asked to clear up after it."""


class Dispatcher:
    def __init__(
        self,
        parcel: Parcel,
        backlog: Backlog,
        needs: Needs,
        timeout: float | None,
        salvage: Callable[[str], Any] | None,
    ) -> None:
        self._backlog, self._timeout, self._threads = backlog, timeout, needs.threads
        self._watch_all, self._salvage = bool(timeout or salvage), salvage
        self.capacity, self._uses_gpu = Capacity(needs), needs.uses_gpu
        self._parcel = ray.put(parcel)
        self._receipt, self._deliveries = parcel.receipt(), 0
        job = ray.get_runtime_context().get_job_id()
        self._plain, self._watched, self._announced, self._serving = (
            worker.as_task(function, job).options(**needs.ray_options()) for function in KINDS
        )
        # A task that waited on a socket would keep its CPU from the tasks that it waits for.
        self._may_serve = os.name == "posix" and is_driver() and not self._watch_all
        self._channels: Channels | None = None
        self._is_client, self._numbers = is_client(), count()
        self._mailbox: Mailbox | None = None
        self._tasks: OrderedDict[Any, _Task] = OrderedDict()
        self._began = self._looked_at_all = time.monotonic()

    @property
    def in_flight(self) -> int:
        return len(self._tasks)

    def collect(self, timeout: float, in_hand: int) -> list[Done]:
        """`in_hand` counts the items that are waiting or running."""
        self._feed(in_hand)
        channels = self._channels
        if not (channels and (channels.busy or channels.expected)):
            return self._ask_ray(timeout)
        finished = [
            self._backlog.settle(self._tasks.pop(handle).chunk, *answer)
            for handle, answer in channels.receive(min(timeout, LISTEN_SECONDS))
        ]
        if finished and self._backlog.count:
            self._feed(in_hand)
        self.capacity.note_demand(len(self._tasks) + len(finished))
        if finished and len(self._tasks) == len(channels.busy):
            return finished
        return finished + self._ask_ray(0)

    def _ask_ray(self, timeout: float) -> list[Done]:
        # A wait costs in proportion to its list, and Ray runs tasks roughly in order.
        look_at_all = time.monotonic() > self._looked_at_all + POLL_SECONDS
        handles = list(islice(self._tasks, None if look_at_all else 2 * self.capacity.slots + 32))
        ready, rest = ray.wait(handles, timeout=min(timeout, POLL_SECONDS))
        if look_at_all:
            self._looked_at_all = time.monotonic()
        self.capacity.note_demand(len(self._tasks))
        if ready and len(rest) > 2:
            ready += ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        self._read_mail()
        finished = [done for handle in ready if (done := self._settle(handle))]
        if self._timeout:
            self._end_overdue()
        return finished

    def _feed(self, in_hand: int) -> None:
        backlog, slots = self._backlog, max(self.capacity.slots, 1)
        # Chunks are cut late so as to follow the measured cost. Where that cannot change them,
        # all are submitted, since pending tasks are what an autoscaler responds to.
        waited = time.monotonic() - self._began
        slow = waited > 5 if backlog.cost is None else backlog.cost >= CHUNK_SECONDS
        window = max(2 * slots, MAX_PENDING if slow or backlog.fixed_chunk else 0)
        quick = self._wants_channels(in_hand, slots)
        if self._channels and backlog.count:
            self._channels.release_idle(TURN_SECONDS)
        while backlog.count and len(self._tasks) < (slots if quick else window):
            chunk = backlog.take(slots)
            task = _Task(chunk, next(self._numbers), serves=quick and not chunk.suspect)
            if task.serves and self._channels and self._channels.idle:
                self._tasks[self._channels.send(chunk.first, chunk.items)] = task
                continue
            # Once every worker has probably had the parcel, quick tasks go without it.
            self._deliveries += 1
            is_known = self._deliveries > 2 * slots and window < MAX_PENDING
            parcel = self._receipt if is_known else self._parcel
            self._tasks[self._submit(task, parcel)] = task
        if self._channels and len(self._tasks) > len(self._channels.busy):
            self._channels.release_idle()  # The other tasks may be waiting for their resources.

    def _wants_channels(self, in_hand: int, slots: int) -> bool:
        """For quick work, unless it is so much that an autoscaler should see it waiting."""
        cost = self._backlog.cost or math.inf
        is_little = in_hand * cost < slots * CHUNK_SECONDS
        if not (is_little or (cost < QUICK_SECONDS and not self.capacity.bid)):
            return False
        if self._may_serve and not self._channels:
            try:
                self._channels = Channels()
            except OSError:  # The temporary folder's path may be too long for a socket.
                self._may_serve = False
        return self._may_serve

    def _submit(self, task: _Task, parcel: Any) -> Any:
        arguments = parcel, self._threads, task.chunk.first, task.chunk.items
        if task.serves and (channels := self._channels):
            handle = self._serving.remote(channels.address, task.number, *arguments)
            return channels.expected.setdefault(task.number, handle)
        if not (self._watch_all or task.chunk.suspect):
            return self._plain.remote(*arguments)
        if not self._is_client:
            return self._watched.remote(*arguments)
        self._mailbox = self._mailbox or Mailbox()
        return self._announced.remote(self._mailbox.actor, task.number, *arguments)

    def _read_mail(self) -> None:
        letters = self._mailbox.take() if self._mailbox else {}
        for task in self._tasks.values() if letters else ():
            if task.number in letters:
                self._note_start(task, letters[task.number])

    def _note_start(self, task: _Task, started: worker.Started) -> None:
        task.started, task.deadline = started, time.monotonic() + (self._timeout or math.inf)

    def _settle(self, handle: Any) -> Done | None:
        task = self._tasks.pop(handle)
        if task.verdict is not None:
            return self._judge(handle, task.chunk, task.verdict)
        chunk = task.chunk
        if task.serves and self._channels:
            self._channels.forget(task.number, handle)
        try:
            answer = ray.get(handle if isinstance(handle, ray.ObjectRef) else next(handle))
        except exceptions.RayTaskError as error:
            if not isinstance(error.cause, NotDelivered):
                raise error.cause from error
            self._deliveries = 0
            self._backlog.add_chunks([chunk])
            return None
        except NODE_LOSSES:
            self._backlog.add_chunks([chunk])
            return None
        except CRASHES as error:
            self._after_crash(task, error)
            return None
        except exceptions.RayError as error:
            raise ClusterError(f"Ray could not run a task: {error}") from error
        if isinstance(answer, worker.Started):
            self._note_start(task, answer)
            self._tasks[handle] = task
            self._tasks.move_to_end(handle, last=False)
            return None
        if isinstance(answer, Left):
            if answer.first != chunk.first:
                self._backlog.add_chunks([chunk])
                return None
            answer = answer.answer
        elif task.serves:  # It could not connect, being on another machine.
            self._may_serve = False
        done = self._backlog.settle(chunk, *answer)
        if self._timeout and done.seconds > self._timeout:
            return done._replace(result=self._timed_out()._replace(late=done.result))
        return done

    @property
    def _gpu_slots(self) -> int:
        return self.capacity.slots if self._uses_gpu else 0

    def _timed_out(self) -> Lost:
        return Lost(f"still running after {self._timeout:g} s", timed_out=True)

    def _after_crash(self, task: _Task, error: Exception) -> None:
        chunk = task.chunk
        memory = isinstance(error, exceptions.OutOfMemoryError)
        verdict = Lost("it ran out of memory" if memory else "it crashed its worker")
        if task.started:
            verdict = self._timed_out() if task.reaping else verdict
            self._tasks[task.reaping or self._reap(task)] = _Task(chunk, verdict=verdict)
        elif chunk.suspect:
            chunk.false_starts += 1
            # Each idle worker may leave once because it last had another GPU.
            if chunk.false_starts >= MAX_FALSE_STARTS + self._gpu_slots:
                raise ClusterError(f"workers keep dying before they start the work: {error}")
            self._backlog.add_chunks([chunk])
        elif self._backlog.fixed_chunk:
            chunk.suspect = True
            self._backlog.add_chunks([chunk])
        else:
            self._backlog.add_chunks(chunk.cut(1, suspect=True))

    def _reap(self, task: _Task) -> Any:
        assert task.started is not None
        there = NodeAffinitySchedulingStrategy(task.started.node, soft=False)
        return worker.reap.options(scheduling_strategy=there).remote(task.started, self._salvage)

    def _judge(self, reaping: Any, chunk: Chunk, verdict: Lost) -> Done | None:
        """A node that could clear up is alive, so the candidate was to blame."""
        try:
            verdict = verdict._replace(salvaged=ray.get(reaping))
        except exceptions.RayError:
            self._backlog.add_chunks([chunk])
            return None
        chunk.crashes += 1
        chunk.suspect = True
        if len(chunk.items) > 1:
            self._backlog.add_chunks(chunk.cut(1, suspect=True))
        elif verdict.timed_out or chunk.crashes >= MAX_CRASHES:
            seconds = (self._timeout or 0) if verdict.timed_out else 0
            return Done(chunk.first, chunk.items, verdict, seconds)
        else:
            self._backlog.add_chunks([chunk])
        return None

    def _end_overdue(self) -> None:
        """The task stays in hand: it may yet finish before the reaper comes."""
        now = time.monotonic()
        for handle, task in self._tasks.items():
            if now > task.deadline and not ray.wait([handle], timeout=0)[0]:
                task.deadline, task.reaping = math.inf, self._reap(task)

    def cancel(self) -> None:
        """End whatever is still queued or running."""
        tasks, self._tasks = self._tasks, OrderedDict()
        if self._channels:
            self._channels.close()
            self._channels = None
        if not tasks or not ray.is_initialized():
            return
        clearing = [handle for handle, task in tasks.items() if task.verdict]
        with suppress(exceptions.RayError):
            for handle, task in reversed(tasks.items()):
                if task.started:
                    clearing.append(task.reaping or self._reap(task))
                elif not task.verdict:
                    ray.cancel(handle, force=True)
            if clearing:
                ray.wait(clearing, num_returns=len(clearing), timeout=worker.REAP_SECONDS)

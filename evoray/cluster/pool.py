"""Runs work on chunks of items, inline or as Ray tasks."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any, Self

from evoray.cluster import placement
from evoray.cluster.chunks import Backlog, Chunk, Done, Work, run_timed
from evoray.cluster.connection import connect
from evoray.cluster.pace import Pace
from evoray.cluster.resources import Needs
from evoray.cluster.shipping.parcel import Parcel, Unshippable
from evoray.errors import InputError
from evoray.progress import log

if TYPE_CHECKING:
    from evoray.cluster.tasks import Dispatcher

WARM_UP_SECONDS = 10.0
"""A first call may spend this long importing and compiling, so it says little about the rest."""
HINT_SECONDS = 60.0


class Pool:
    def __init__(
        self,
        work: Work,
        cluster: str,
        *,
        expected: int,
        resources: Mapping[str, float] | None = None,
        timeout: float | None = None,
        fixed_chunk: int | None = None,
        report_each: bool = False,
        salvage: Callable[[str], Any] | None = None,
    ) -> None:
        """`expected` counts the items to come; `report_each` returns inline results one by one.

        `salvage` runs on the node of work that is being killed, and gets its temporary prefix.
        """
        self._work, self._cluster = work, placement.check_cluster(cluster)
        self._needs, self._timeout, self._salvage = Needs(resources), timeout, salvage
        self._fixed_chunk = fixed_chunk or (1 if timeout else None)
        self._inline_chunk = fixed_chunk or (1 if report_each else None)
        self._expected = self._left = expected
        if timeout and cluster == "inline":
            raise InputError(
                'evaluation_timeout needs Ray to kill evaluations; use `cluster="local"`'
            )
        on_ray = cluster != "inline" and (
            cluster not in ("auto", placement.ADAPTIVE)
            or bool(timeout or resources)
            or (cluster == "auto" and placement.user_has_ray())
        )
        self._undecided = not on_ray and cluster != "inline"
        self._parcel = Parcel(work) if on_ray else None

    @property
    def on_ray(self) -> bool:
        return self._parcel is not None

    @property
    def workers(self) -> int:
        """How many items can run at once, as of now."""
        return max(self._on_ray().capacity.slots, 1) if self.on_ray else 1

    def occupancy(self) -> dict[str, int]:
        """How many workers there are, and how many are `busy`. Any thread may ask."""
        if (dispatcher := self._dispatcher) is None:
            return {} if self.on_ray else {"busy": min(self._in_hand, 1), "workers": 1}
        workers = dispatcher.capacity.known_slots
        return {"busy": min(dispatcher.in_flight, workers), "workers": workers}

    def __enter__(self) -> Self:
        self._backlog = Backlog(self._inline_chunk)
        self._dispatcher: Dispatcher | None = None
        self._calls = self._batch_size = self._in_hand = 0
        self._pace: Pace | None = None
        return self

    def __exit__(self, *error: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        """End whatever is still queued or running."""
        if self._dispatcher is not None:
            self._dispatcher.cancel()
        self._backlog, self._dispatcher = Backlog(self._inline_chunk), None
        self._in_hand = 0

    def run_apart(self, jobs: Sequence[tuple[int, Any]]) -> list[Done]:
        """Run single items, each under its id, beside whatever else the pool has in hand."""
        finished: dict[int, Done] = {}
        with copy.copy(self) as pool:
            for job in jobs:
                pool.submit(*job)
            while len(finished) < len(dict(jobs)):
                finished |= {done.first: done for done in pool.collect(math.inf)}
        return [finished[first] for first, _ in jobs]

    def skip(self, count: int) -> None:
        """Fewer items are to come than were expected."""
        self._left -= count

    def demand(self) -> tuple[int | None, int]:
        """For a caller that makes items as needed: how many to submit now, and to have out at once.

        Inline, any number will do once the last are done.
        """
        if self._parcel is None:
            return 0 if self._in_hand else None, 1
        self._pace = self._pace or Pace(self._expected, self._fixed_chunk)
        capacity = self._on_ray().capacity
        width = self._pace.plan(capacity.slots, capacity.bid, self._backlog.cost)
        return max(width - self._in_hand, 0) // self._pace.chunk * self._pace.chunk, width

    def submit(self, first: int, items: Any) -> None:
        if self._pace:
            self._backlog.add_chunks(Chunk(first, items).cut(self._pace.chunk))
        else:
            self._backlog.add(first, items)
        self._batch_size = len(items)
        self._in_hand += len(items)

    def collect(self, timeout: float) -> list[Done]:
        """Some finished chunks; none if a wait of `timeout` seconds, or a shorter one, ends."""
        if self._parcel is None:
            finished = [self._run_inline()]
        else:
            with self._pace.waiting() if self._pace else nullcontext():
                finished = self._on_ray().collect(timeout, self._in_hand)
        for done in finished:
            self._in_hand -= len(done.items)
        return finished

    def _on_ray(self) -> "Dispatcher":
        if self._dispatcher is None:
            connect(self._cluster)
            from evoray.cluster.tasks import Dispatcher

            assert self._parcel is not None
            self._backlog.fixed_chunk = self._fixed_chunk
            self._dispatcher = Dispatcher(
                self._parcel, self._backlog, self._needs, self._timeout, self._salvage
            )
        return self._dispatcher

    def shortfall(self) -> tuple[int, float] | None:
        """The workers and the share of them that had work, if many were left without."""
        if self._dispatcher is None or placement.inside_task:
            return None
        return self._dispatcher.capacity.shortfall()

    def _run_inline(self) -> Done:
        chunk = self._backlog.take(workers=1)
        timed = run_timed(self._work, self._needs.threads, chunk.first, chunk.items)
        done = self._backlog.settle(chunk, *timed)
        self._calls += 1
        self._left -= len(done.items)
        if self._undecided and (self._calls > 1 or done.seconds > WARM_UP_SECONDS):
            self._consider_ray(min(done.seconds / len(done.items), self._backlog.cost or 0))
        return done

    def _consider_ray(self, cost: float) -> None:
        remaining, spreads = cost * self._left, self._batch_size > (self._fixed_chunk or 1)
        if not (spreads and placement.wants_ray(self._cluster, remaining, cost * self._batch_size)):
            return
        if self._cluster == placement.ADAPTIVE and self._left > 1:
            self._undecided = False
            with suppress(Unshippable):
                self._parcel = Parcel(self._work)
        elif self._cluster == "auto" and remaining > HINT_SECONDS:
            # A user's objective may have side effects, so it is never moved.
            self._undecided = False
            log.warning(
                f"evoray: about {remaining / 60:.0f} min of evaluations remain on one core; "
                '`cluster="local"` would use all cores'
            )

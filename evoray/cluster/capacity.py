"""How many tasks the cluster can run now, whether it ever could, and how full it is kept."""

import os
import time

import ray

from evoray.cluster.connection import FIXED_SIZE, our_target
from evoray.cluster.ray_internals import autoscaler_may_add
from evoray.cluster.resources import Needs
from evoray.errors import ClusterError
from evoray.progress import log

REFRESH_SECONDS = 1.0
PATIENCE_SECONDS = 60.0
LONGEST_BOOT_SECONDS = 600.0
FIRST_BID = 16
LOW_SHARE = 0.7
JUDGE_AFTER_SECONDS = 5.0


class Capacity:
    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self.known_slots = 0
        self._has_fitted, self._is_embedded = False, our_target() == "local"
        self._noted = self._next_check = self._last_fitted = time.monotonic()
        self._watched = self._filled = 0.0
        self._grew, self._bids_until = self._noted, 0.0
        self._last_slots: int | None = None

    @property
    def slots(self) -> int:
        """Nodes come and go, so this is read again every second."""
        now = time.monotonic()
        if now >= self._next_check:
            alive = [node for node in ray.nodes() if node["Alive"]]
            nodes = [node["Resources"] for node in alive if self._needs.may_use(node["Labels"])]
            self.known_slots, self._next_check = self._needs.slots(nodes), now + REFRESH_SECONDS
            self._note_growth(now)
            if self.known_slots:
                self._has_fitted, self._last_fitted = True, now
            elif not self._has_fitted and not _may_gain(self._needs):
                most = {
                    name: max([0, *(n.get(name, 0) for n in nodes)]) for name in self._needs.amounts
                }
                raise ClusterError(
                    f"each task needs {self._needs}, but no node has more than "
                    f"{', '.join(f'{amount:g} {name}' for name, amount in most.items())}, "
                    "and no autoscaler offers one that does; lower the resources"
                )
            elif now > self._last_fitted + PATIENCE_SECONDS:
                self._last_fitted = now + 10 * PATIENCE_SECONDS
                log.warning(f"evoray: waiting for a node with {self._needs} to join the cluster")
        return self.known_slots

    def _note_growth(self, now: float) -> None:
        """The next nodes may take as long to come as these did, and some more."""
        if self._last_slots is not None and self.known_slots > self._last_slots:
            wait = min(now - self._grew, LONGEST_BOOT_SECONDS)
            self._grew, self._bids_until = now, max(self._bids_until, now + 2 * wait)
        self._last_slots = self.known_slots

    @property
    def bid(self) -> int:
        """Tasks to keep waiting, since only those make an autoscaler add nodes.

        One is enough to find out. While nodes do come, enough wait to double the cluster.
        """
        if self._is_embedded:
            return 0
        is_growing = not self.known_slots or time.monotonic() < self._bids_until
        return max(self.known_slots, FIRST_BID) if is_growing else 1

    def note_demand(self, tasks: int) -> None:
        now = time.monotonic()
        if self.known_slots:
            self._watched += now - self._noted
            self._filled += (now - self._noted) * min(tasks / self.known_slots, 1)
        self._noted = now

    def shortfall(self) -> tuple[int, float] | None:
        """The slots and the share of them that had a task, once that is known to be low."""
        if not self._filled or self._watched < JUDGE_AFTER_SECONDS:
            return None
        share = self._filled / self._watched
        return (self.known_slots, share) if share < LOW_SHARE else None


def _may_gain(needs: Needs) -> bool:
    """False once it is known that no node that fits will be added."""
    is_fixed = our_target() == "local" or FIXED_SIZE in os.environ
    return not is_fixed and autoscaler_may_add(needs.amounts)

"""How many tasks the cluster can run now, and whether it ever could."""

import time

import ray

from evoray.cluster.connection import our_target
from evoray.cluster.resources import Needs
from evoray.errors import ClusterError

REFRESH_SECONDS = 1.0


class Capacity:
    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._slots = 0
        self._has_fitted = False
        self._checked = -REFRESH_SECONDS

    @property
    def slots(self) -> int:
        """Nodes come and go, so this is read again every second."""
        if time.monotonic() > self._checked + REFRESH_SECONDS:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            self._slots, self._checked = self._needs.slots(nodes), time.monotonic()
            self._has_fitted = self._has_fitted or self._slots > 0
            if not self._has_fitted and not _may_grow():
                most = {n: max(node.get(n, 0) for node in nodes) for n in self._needs.amounts}
                raise ClusterError(
                    f"each task needs {self._needs}, but no node has more than "
                    f"{', '.join(f'{amount:g} {name}' for name, amount in most.items())}, "
                    "and no autoscaler offers one that does; lower resources="
                )
        return self._slots


def _may_grow() -> bool:
    return our_target() != "local"

"""A group of objects that keep state between calls: in this process, or as Ray actors."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from evoray.cluster.connection import connect
from evoray.cluster.placement import wants_ray
from evoray.cluster.threads import limit_threads


def cluster_cpus(cluster: str) -> int:
    """Connect, and count the CPUs that actors could use."""
    connect(cluster)
    import ray

    return max(int(ray.cluster_resources().get("CPU", 0)), 1)


class ActorGroup:
    """Builds one member from each maker, and calls a method on all of them at once.

    `seconds` is the work ahead, which decides `cluster="auto"`. Members run the same code on one
    thread wherever they are. A member that dies is built again and repeats every `update`, so
    its methods must be deterministic. Leaving the `with` block ends the actors. `without`
    names optional packages that actors treat as absent, so that they start sooner.

        with ActorGroup([partial(Model, depth) for depth in (2, 4)], cluster) as group:
            group.update("train", X, y)
            shallow, deep = group.call("predict", X)
    """

    def __init__(
        self,
        makers: Sequence[Callable[[], Any]],
        cluster: str = "auto",
        seconds: float = 0.0,
        without: Sequence[str] = (),
    ) -> None:
        self.on_ray = wants_ray(cluster, seconds, actors=True)
        self._members: Any
        if self.on_ray:
            connect(cluster)
            from evoray.cluster.remote_members import RemoteMembers

            self._members = RemoteMembers(makers, without)
        else:
            self._members = _LocalMembers(makers)

    def call(self, method: str, *arguments: Any) -> list[Any]:
        """Each member's answer, for a method that leaves the member as it was."""
        return self._members.run(method, arguments, changes_state=False)

    def update(self, method: str, *arguments: Any) -> list[Any]:
        """Each member's answer, for a method whose effect later calls depend on."""
        return self._members.run(method, arguments, changes_state=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._members.release()


class _LocalMembers:
    def __init__(self, makers: Sequence[Callable[[], Any]]) -> None:
        with limit_threads(1):
            self._objects = [make() for make in makers]

    def run(self, method: str, arguments: tuple[Any, ...], changes_state: bool) -> list[Any]:
        with limit_threads(1):
            return [getattr(member, method)(*arguments) for member in self._objects]

    def release(self) -> None:
        self._objects = []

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
    """A group of objects, in this process or in Ray actors, whose methods are called together.

    Each member runs on one thread. A member that dies is built again and repeats every `update`, so
    its methods must be deterministic. Leaving the `with` block ends the actors.

    Args:
        makers: Functions without arguments, each of which builds one member.
        cluster: Where the members live, as in `minimize`.
        seconds: An estimate of the work ahead, from which "auto" decides whether to use Ray.
        without: Optional packages that the actors treat as absent, so that they start sooner.

    Examples:
        >>> with ActorGroup([partial(Model, depth) for depth in (2, 4)], cluster) as group:
        ...     group.update("train", X, y)
        ...     shallow, deep = group.call("predict", X)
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
        """Call a method that changes nothing on every member, and return their answers."""
        return self._members.run(method, arguments, changes_state=False)

    def update(self, method: str, *arguments: Any) -> list[Any]:
        """Like `call`, for a method that changes the member. A replacement member repeats it."""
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

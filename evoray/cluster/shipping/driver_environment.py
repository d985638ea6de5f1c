"""The driver's folder and environment, which the embedded Ray's long-lived workers follow."""

import os
from pathlib import Path
from typing import NamedTuple

from evoray.cluster import cleanup, embedded
from evoray.cluster.connection import our_target


class DriverEnvironment(NamedTuple):
    folder: str
    changes: dict[str, str | None]
    """The variables that differ from when Ray started; None for one that is gone."""


_followed: DriverEnvironment | None = None
_replaced: dict[str, str | None] = {}
_home: Path | None = None


def to_share() -> DriverEnvironment | None:
    """None on a cluster, where the folder may not exist and the environment stays private."""
    if our_target() != "local":
        return _followed
    then, now = embedded.environment_at_start, os.environ
    shared = (then.keys() | now.keys()) - {cleanup.MARK}
    names = (name for name in shared if then.get(name) != now.get(name))
    return DriverEnvironment(str(Path.cwd()), {name: now.get(name) for name in names})


def follow(environment: DriverEnvironment | None) -> None:
    """On a worker, before each chunk. It also undoes an earlier objective's `chdir`."""
    global _followed, _replaced, _home
    _home = _home or Path.cwd()
    os.chdir(environment.folder if environment else _home)
    if environment and environment != _followed:
        _assign(_replaced)
        _followed, _replaced = environment, {n: os.environ.get(n) for n in environment.changes}
        _assign(environment.changes)


def _assign(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value

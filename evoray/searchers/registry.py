"""Searchers by name, from the `evoray.searchers` entry-point group."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from evoray.errors import InputError
from evoray.searchers.protocol import Searcher

GROUP = "evoray.searchers"


@cache
def _entries() -> dict[str, EntryPoint]:
    # Built-ins come last, so that no plugin changes what a built-in name means.
    found = sorted(entry_points(group=GROUP), key=lambda entry: entry.module.startswith("evoray."))
    return {entry.name.lower(): entry for entry in found}


def names() -> list[str]:
    """The names of the built-in searchers and of installed plugins."""
    return sorted(_entries())


def resolve(searcher: str | Searcher | type, **settings: Any) -> Searcher:
    """Return a searcher, given its name or class and its `settings`, or the searcher itself."""
    if isinstance(searcher, str):
        entry = _entries().get(searcher.lower())
        if entry is None:
            raise InputError(f"unknown searcher {searcher!r}; choose from {', '.join(names())}")
        searcher = entry.load()
    try:
        ready = searcher(**settings) if isinstance(searcher, type) else searcher
    except TypeError as error:
        raise InputError(str(error)) from error
    if not callable(getattr(ready, "run", None)):
        raise InputError(f"searcher must be a name or have a run(task) generator, not {ready!r}")
    return ready

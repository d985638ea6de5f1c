"""A map that skips what a run has finished, computes the rest, and journals each as it comes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from evoray.storage.folder import RunFolder

Key = TypeVar("Key")
Value = TypeVar("Value")
Record = tuple[dict[str, Any], dict[str, np.ndarray]]
"""Plain values, and arrays."""


@dataclass(frozen=True)
class ResumableMap(Generic[Key, Value]):
    name: str
    """What a record calls its key. One run may hold several maps."""
    encode: Callable[[Value], Record]
    decode: Callable[[dict[str, Any], dict[str, np.ndarray]], Value]

    def finished(self, run: RunFolder | None) -> dict[Key, Value]:
        found: dict[Any, Value] = {}
        for meta, arrays in run.records() if run else ():
            if (key := meta.pop(self.name, None)) is not None:
                found[tuple(key) if isinstance(key, list) else key] = self.decode(meta, arrays)
        return found

    def complete(
        self,
        run: RunFolder | None,
        keys: Sequence[Key],
        compute: Callable[[list[Key]], Iterable[tuple[int, Value]]],
        check: Callable[[RunFolder, dict[Key, Value]], None] | None = None,
    ) -> dict[Key, Value]:
        """Every key's value. `compute` yields (position, value) for the keys that it is given.

        First `check` sees what a run holds already, and may refuse to build on it.
        """
        values = self.finished(run)
        if run and check:
            check(run, values)
        waiting = [key for key in keys if key not in values]
        for position, value in compute(waiting):
            values[waiting[position]] = value
            if run:
                meta, arrays = self.encode(value)
                run.append({self.name: waiting[position], **meta}, **arrays)
        return {key: values[key] for key in keys}

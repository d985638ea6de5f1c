"""Keeping an objective's edits to the options of a Choice from outliving its call."""

import copy
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from evoray.spaces import Space


class ChoiceGuard:
    """Options that compare by value, such as lists and dicts, are handed over as copies.

    Other objects may be told apart by `is`, so they are lent, and put back as they were if changed.
    """

    def __init__(self, space: Space) -> None:
        self._copied: list[Any] = []
        self._lent: list[tuple[Any, bytes]] = []
        for option in _options(space):
            with suppress(Exception):  # What cannot be copied, such as a connection, is shared.
                if copy.deepcopy(option) is option:
                    continue
                if type(option).__eq__ is object.__eq__:
                    self._lent.append((option, pickle.dumps(vars(option))))
                else:
                    self._copied.append(option)

    def __bool__(self) -> bool:
        return bool(self._copied or self._lent)

    def private(self, point: Any) -> Any:
        """The point, with copies in place of the options that have them."""
        if any(point is option for option in self._copied):
            return copy.deepcopy(point)
        if self._copied and type(point) is dict:
            return {name: self.private(value) for name, value in point.items()}
        return point

    def call(self, function: Callable[..., Any], point: Any, **extras: Any) -> Any:
        try:
            return function(self.private(point), **extras)
        finally:
            for option, state in self._lent:
                _restore(option, state)

    def call_batch(self, function: Callable[..., Any], points: Any, **extras: Any) -> Any:
        if not self:
            return function(points, **extras)
        return self.call(function, [self.private(point) for point in points], **extras)


def _options(space: Space) -> Iterator[Any]:
    yield from getattr(space, "options", ())
    for part in getattr(space, "parts", {}).values():
        yield from _options(part)


def _restore(option: Any, state: bytes) -> None:
    with suppress(Exception):  # It may have gained something that cannot be pickled.
        if pickle.dumps(vars(option)) == state:
            return
    vars(option).clear()
    vars(option).update(pickle.loads(state))

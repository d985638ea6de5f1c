"""The errors that evoray raises on purpose. Commands print them as one line."""

import importlib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from types import ModuleType
from typing import Any


class EvorayError(Exception):
    """The base of the errors that evoray raises on purpose. The message names the cause."""


class InputError(EvorayError, ValueError):
    """An argument, a setting or a file cannot be used."""


class ObjectiveError(EvorayError):
    """The objective gives no usable values, or has stopped giving them."""

    result: Any = None
    """What the search had found, if its objective worked for a while."""


class Stopped(Exception):
    """Ends one evaluation early. `report` raises it, and an objective may raise it too."""


class ClusterError(EvorayError):
    """Ray cannot be reached, or cannot run the work."""


class StorageError(EvorayError):
    """A run folder or model file cannot be read, written or resumed."""


class OtherRunError(StorageError):
    """A run folder holds a search with other settings, whose results could serve as a prior."""

    def __init__(self, reason: str, location: str = "") -> None:
        way_on = f"; to go on from its results there, pass `prior={location!r}`"
        super().__init__(reason + way_on * bool(location))
        self.reason, self.location = reason, location


class MissingExtraError(EvorayError, ImportError):
    """A feature needs an optional dependency."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this feature needs {error.name}: install evoray with its {extra} extra, "
            f'as in pip install ".[{extra}]"'
        ) from error


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """Return `value` if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise InputError(f"{name} must be a whole number of at least {low}, not {value!r}")
    if int(value) > high:
        raise InputError(f"{name} must be at most {high:,}, not {value:,}")
    return int(value)


def check_between(name: str, value: object, low: float, high: float) -> None:
    """Refuse anything but a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


def check_choice(name: str, value: Any, options: Iterable[Any]) -> Any:
    """Return `value` if it is among `options`."""
    if value not in list(options):
        named = ", ".join(str(option) for option in options if option is not None)
        raise InputError(f"{name} must be one of {named}, not {value!r}")
    return value

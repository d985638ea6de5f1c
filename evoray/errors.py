"""The errors that evoray raises on purpose. Commands print them as one line."""

import importlib
from numbers import Integral
from types import ModuleType
from typing import Any


class EvorayError(Exception):
    """A failure whose message tells the user the cause."""


class InputError(EvorayError, ValueError):
    """An argument, a setting or a file that cannot be used."""


class ObjectiveError(EvorayError):
    """The objective gives no usable value."""

    result: Any = None
    """What the search had found, if its objective worked for a while."""


class ClusterError(EvorayError):
    """Ray cannot be reached, or cannot run the work."""


class StorageError(EvorayError):
    """A run folder or model file cannot be read, written or resumed."""


class MissingExtraError(EvorayError, ImportError):
    """A feature needs an optional dependency."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this feature needs {error.name}: in evoray's source folder, "
            f'run pip install ".[{extra}]"'
        ) from error


def check_count(name: str, value: object, minimum: int = 1) -> int:
    """Return `value` if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)

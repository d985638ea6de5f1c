"""Checks of a searcher's settings."""

from numbers import Real

from evoray.errors import InputError, check_count

MAX_POPULATION = 100_000


def check_between(name: str, value: object, low: float, high: float) -> None:
    """Refuse anything but a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


def check_size(name: str, value: object, low: int = 1, high: int = MAX_POPULATION) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    if check_count(name, value, low) > high:
        raise InputError(f"{name} must be at most {high:,}, not {value:,}")

"""Pickling the user's functions and classes by value, for workers and for their own processes."""

import functools
import io
import multiprocessing
import pickle
import pkgutil
from collections.abc import Callable
from multiprocessing.context import get_spawning_popen
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

from evoray.cluster.shipping.user_code import is_user_module

CACHED = type(functools.cache(len))

_arrived: "WeakValueDictionary[int, Any]" = WeakValueDictionary()
"""On a worker: the definitions that came by value, and so cannot be found by their names."""


def dumps(work: Any) -> list[Any]:
    """The pickle, and then its arrays."""
    from ray import cloudpickle

    definitions = []

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, functools.cached_property):  # It holds a lock.
                return functools.cached_property, (value.func,), {"attrname": value.attrname}
            if isinstance(value, FunctionType | type | CACHED) and is_user_module(value.__module__):
                definitions.append(value)
                if isinstance(value, CACHED):
                    return _cached, (value.__wrapped__, value.cache_parameters())
            return super().reducer_override(value)

    buffers: list[pickle.PickleBuffer] = []
    file = io.BytesIO()
    # The list is written after the work, by which time it is full.
    Pickler(file, protocol=5, buffer_callback=buffers.append).dump((work, definitions))
    return [file.getvalue(), *(buffer.raw() for buffer in buffers)]


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def loads(pickled: Any, buffers: list[Any]) -> Any:
    work, definitions = pickle.loads(pickled, buffers=buffers)
    _arrived.update({id(definition): definition for definition in definitions})
    ForkingPickler.reducer_override = _reduce_for_child  # type: ignore[method-assign]
    return work


def _reduce_for_child(pickler: Any, value: Any) -> Any:
    """How `multiprocessing` sends such a definition: a forked child has it at the same address."""
    if _arrived.get(id(value), pickler) is not value:
        return NotImplemented
    children = multiprocessing.active_children()
    if not get_spawning_popen() and all(map(_is_forked, children)):
        return _inherited, (id(value),)
    if value.__module__ != "__main__":
        return pkgutil.resolve_name, (f"{value.__module__}:{value.__qualname__}",)
    raise pickle.PicklingError(
        f"a process that a Ray worker spawns cannot import {value.__qualname__} from your script: "
        'move it to a module of its own, or use multiprocessing.get_context("fork")'
    )


def _is_forked(process: Any) -> bool:
    return (process._start_method or multiprocessing.get_start_method()) == "fork"


def _inherited(address: int) -> Any:
    return _arrived[address]

"""The searchers of a comparison, ours and other libraries', and their names."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evoray.errors import InputError
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve
from evoray.storage.fingerprints import label

Contender = Searcher | Callable[..., object]


def as_contenders(searchers: Any) -> list[tuple[str, Contender]]:
    """Named searchers, from one searcher, a list or a dict."""
    if isinstance(searchers, Mapping):
        return [(str(name), _ready(searcher)) for name, searcher in searchers.items()]
    alone = isinstance(searchers, str) or not isinstance(searchers, Iterable)
    named = []
    for given in [searchers] if alone else searchers:
        ready = _ready(given)
        named.append((given if isinstance(given, str) else describe(ready, defaults=False), ready))
    return named


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def describe(thing: Any, defaults: bool = True) -> str:
    """A name that is the same in every process, with a dataclass's settings."""
    if not dataclasses.is_dataclass(thing):
        return name_of(thing)
    settings = [
        f"{field.name}={label(value)}"
        for field in dataclasses.fields(thing)
        for value in [getattr(thing, field.name)]
        if field.repr and (defaults or repr(value) != repr(field.default))
    ]
    return type(thing).__name__ + (f"({', '.join(settings)})" if settings else "")


def _ready(searcher: Any) -> Contender:
    if isinstance(searcher, type | Searcher) or not callable(searcher):
        return resolve(searcher)
    try:
        inspect.signature(searcher).bind(*range(5))
    except TypeError as error:
        raise InputError(
            f"to be compared, {describe(searcher)} must take (func, lower, upper, budget, seed)"
        ) from error
    return searcher

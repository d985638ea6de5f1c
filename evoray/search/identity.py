"""What an objective is made of, so that a resumed run can tell whether it is the same one.

The identity maps each of the user's functions that the objective reaches to a hash of its code,
and each value that they read to a hash of its content. Counters and logs are left out. Anything
else that the code changes as it runs counts as it was when this process first saw it.
"""

import dataclasses
import functools
import importlib.util
import inspect
from collections import deque
from collections.abc import Iterator
from pathlib import Path, PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from evoray.cluster.user_code import is_user_file, is_user_module
from evoray.search.functions import FunctionFacts
from evoray.storage.fingerprints import fingerprint, holds_data, is_plain, label

MAX_DEPTH = 12
TRANSPARENT = {"argparse", "types", "evoray", "sklearn", "scipy", "torch", "xgboost", "lightgbm"}
"""Libraries whose objects hold settings and data. Others hold sockets, clocks and the like."""
BOOKKEEPING = {"__annotations__", "__annotate_func__", "__dataclass_fields__", "__orig_bases__"}

Identity = dict[str, dict[str, str]]
Entry = tuple[str, str, str]
"""The kind ("code", "values" or "data"), the name and the hash."""

_first_seen: dict[object, tuple[Any, list[Entry]]] = {}


class Part(NamedTuple):
    name: str
    value: Any
    place: object = None
    """Where the variable that holds it lives."""
    owner: Any = None
    """The object whose attribute it is."""


def identify(*parts: tuple[str, Any]) -> Identity:
    identity: Identity = {"code": {}, "values": {}, "data": {}}
    walk = _Walk()
    # One function may change what another reads, so a first pass only looks.
    for walk.hashing in False, True:
        walk.seen.clear()
        entries = [entry for name, value in parts for entry in walk.visit(Part(name, value), 0)]
    for kind, name, digest in entries:
        identity[kind][name] = fingerprint(identity[kind].get(name), digest)
    return identity


def differences(old: Identity, new: Identity) -> tuple[list[str], list[str]]:
    """The names of the data that differ, and of everything else that does."""

    def changed(kind: str) -> list[str]:
        names = old[kind].keys() | new[kind].keys()
        return sorted(name for name in names if old[kind].get(name) != new[kind].get(name))

    data = [name for name in changed("data") if name in old["data"] and name in new["data"]]
    edits = [f"the code of {name}" for name in changed("code")]
    return data, edits + changed("values") + [n for n in changed("data") if n not in data]


class _Walk:
    def __init__(self) -> None:
        self.hashing = False
        self.seen: dict[int, Any] = {}
        self._rebound: set[object] = set()
        self._mutated: set[int] = set()
        self._set_attributes: set[str] = set()
        self._mutated_attributes: set[str] = set()
        self._homes: set[Path] = set()

    def visit(self, part: Part, depth: int) -> list[Entry]:
        value = part.value
        attribute = None if part.owner is None else part.name.rpartition(".")[2]
        mutated = id(value) in self._mutated or attribute in self._mutated_attributes
        if part.place in self._rebound or (mutated and isinstance(value, list | set | deque)):
            return []
        reassigned = attribute in self._set_attributes and not holds_data(value)
        if not (self.hashing and (mutated or reassigned)):
            return self._entries(part.name, value, depth)
        key = (id(part.owner), attribute) if reassigned else id(value)
        if key not in _first_seen:
            _first_seen[key] = part, self._entries(part.name, value, depth)
        return _first_seen[key][1]

    def _entries(self, name: str, value: Any, depth: int) -> list[Entry]:
        if is_plain(value) or holds_data(value):
            kind = "data" if holds_data(value) else "values"
            return [(kind, name, fingerprint(self._portable(value)))] if self.hashing else []
        if depth > MAX_DEPTH or id(value) in self.seen:
            return []
        self.seen[id(value)] = value
        entries = []
        if isinstance(value, FunctionType) and is_user_module(value.__module__):
            facts = FunctionFacts(value)
            entries.append(("code", value.__name__, facts.code_hash()))
            parts = self._read_by(value, facts)
        else:
            parts = _inside(name, value)
        return entries + [entry for part in parts for entry in self.visit(part, depth + 1)]

    def _read_by(self, function: FunctionType, facts: FunctionFacts) -> Iterator[Part]:
        reads, (variables, attributes) = facts.reads(), facts.mutates()
        self._rebound |= {reads[name][0] for name in facts.rebinds() & reads.keys()} - {None}
        self._mutated |= {id(reads[name][1]) for name in variables & reads.keys()}
        self._mutated_attributes |= attributes
        self._set_attributes |= facts.sets_attributes()
        self._note_home(function.__globals__)
        for name, (place, value) in reads.items():
            if isinstance(value, ModuleType):
                used = facts.names & vars(value).keys() if is_user_module(value.__name__) else ()
                for key in sorted(used):
                    yield Part(f"{name}.{key}", vars(value)[key], (id(vars(value)), key), value)
            elif type(value).__name__ == "Namespace" and facts.names & vars(value).keys():
                # Only the options that it uses: others, such as the budget, may change.
                yield from (
                    p for p in _attributes(name, value) if p.name.split(".")[-1] in facts.names
                )
            else:
                yield Part(name, value, place)
        for module in sorted(facts.imports()):
            spec = importlib.util.find_spec(module.partition(".")[0])
            if spec and spec.origin and is_user_file(spec.name, spec.origin):
                yield Part(f"the module {spec.name}", Path(spec.origin).read_bytes())

    def _note_home(self, scope: dict[str, Any]) -> None:
        if file := scope.get("__file__"):
            depth = len((scope.get("__package__") or "").replace(".", " ").split())
            for parents in Path(file).absolute().parents, Path(file).resolve().parents:
                self._homes.add(parents[min(depth, len(parents) - 1)])

    def _portable(self, value: Any) -> Any:
        """A path inside the project counts from there, since projects and jobs move."""
        if isinstance(value, list | tuple):
            return [self._portable(item) for item in value]
        if isinstance(value, dict):
            return {key: self._portable(item) for key, item in value.items()}
        if isinstance(value, str | PurePath):
            for home in sorted(self._homes):
                if PurePath(value).is_relative_to(home):
                    return PurePath(value).relative_to(home)
        return value


def _inside(name: str, value: Any) -> Iterator[Part]:
    """The parts of anything but the user's functions."""
    library = type(value).__module__.partition(".")[0]
    if isinstance(value, functools.partial):
        yield Part(name, value.func)
        yield from (Part(f"{name}'s argument {i}", given) for i, given in enumerate(value.args))
        yield from (Part(*pair) for pair in value.keywords.items())
    elif isinstance(value, MethodType):
        yield from (Part(name, value.__func__), Part(name, value.__self__))
    elif isinstance(value, property | functools.cached_property):
        yield Part(name, value.fget if isinstance(value, property) else value.func)
    elif isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        yield from (Part(f"{name}[{label(key)!r}]", item) for key, item in items)
    elif isinstance(value, type) and is_user_module(value.__module__):
        for key, item in list(vars(value).items()):
            if not (key.startswith("_") and is_plain(item)) and key not in BOOKKEEPING:
                yield Part(f"{value.__name__}.{key}", getattr(item, "__func__", item), owner=value)
        yield from (Part(name, base) for base in value.__bases__)
    elif inspect.isroutine(value) or isinstance(value, type | ModuleType):
        yield Part(name, getattr(value, "__wrapped__", getattr(value, "__name__", "")))
    elif "__wrapped__" in getattr(value, "__dict__", ()):
        yield Part(name, value.__wrapped__)
    elif library == "xgboost" and hasattr(value, "get_data"):
        yield from (Part(name, value.get_data()), Part(f"{name}'s labels", value.get_label()))
    elif library == "xgboost" and hasattr(value, "save_raw"):
        yield Part(name, bytes(value.save_raw()))
    elif (
        library in TRANSPARENT
        or is_user_module(type(value).__module__)
        or dataclasses.is_dataclass(value)
    ):
        yield Part(name, type(value))
        yield from _attributes(name, value)


def _attributes(name: str, value: Any) -> Iterator[Part]:
    for key in list(getattr(value, "__dict__", None) or getattr(value, "__slots__", ())):
        # Where an estimator runs has no bearing on its result.
        if key not in ("cluster", "n_jobs"):
            yield Part(f"{name}.{key}", getattr(value, key, None), owner=value)

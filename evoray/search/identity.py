"""What an objective is made of, so that a resumed run can tell whether it is the same one.

The identity maps each of the user's functions that the objective reaches to a hash of its code,
and each value that they read to a hash of its content. Values that the code changes as it runs,
such as a counter or a list of calls, are state and are left out.
"""

import ast
import dataclasses
import dis
import functools
import inspect
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from evoray.cluster.user_code import is_user_module
from evoray.storage.fingerprints import fingerprint, holds_data, is_plain, label

MAX_DEPTH = 8
MUTATORS = frozenset(
    {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "pop", "clear"}
)

Identity = dict[str, dict[str, str]]


def identify(*functions: Any) -> Identity:
    walk = _Walk()
    for index, function in enumerate(functions):
        walk.visit(f"constraint {index}" if index else "objective", function, 0)
    return walk.identity()


def differences(old: Identity, new: Identity) -> tuple[list[str], list[str]]:
    """The names of the data that differ, and of everything else that does."""

    def changed(part: str) -> list[str]:
        names = old[part].keys() | new[part].keys()
        return sorted(name for name in names if old[part].get(name) != new[part].get(name))

    data = [name for name in changed("data") if name in old["data"] and name in new["data"]]
    edits = [f"the code of {name}" for name in changed("code")]
    return data, edits + changed("values") + [n for n in changed("data") if n not in data]


class _Walk:
    def __init__(self) -> None:
        self._code: dict[str, str] = {}
        self._values: dict[str, tuple[str, Any]] = {}
        self._written: set[str] = set()
        self._homes: set[Path] = set()
        self._seen: dict[int, Any] = {}

    def identity(self) -> Identity:
        identity: Identity = {"code": self._code, "values": {}, "data": {}}
        for name, (variable, value) in self._values.items():
            if variable not in self._written:
                part = "data" if holds_data(value) else "values"
                identity[part][name] = fingerprint(self._portable(value))
        return identity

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

    def visit(self, name: str, value: Any, depth: int) -> None:
        if is_plain(value) or (holds_data(value) and not isinstance(value, list | tuple | dict)):
            self._values[_unused(name, self._values)] = name.split(".")[-1], value
            return
        if depth > MAX_DEPTH or id(value) in self._seen or name.split(".")[-1] in self._written:
            return
        self._seen[id(value)] = value
        for inner_name, inner in self._parts(name, value):
            self.visit(inner_name, inner, depth + 1)

    def _parts(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, functools.partial):
            yield name, value.func
            yield from ((f"{name}'s argument {i}", given) for i, given in enumerate(value.args))
            yield from value.keywords.items()
        elif isinstance(value, MethodType):
            yield from ((name, value.__func__), (name, value.__self__))
        elif isinstance(value, dict | list | tuple):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}[{label(key)!r}]", item) for key, item in items)
        elif isinstance(value, FunctionType) and is_user_module(value.__module__):
            yield from self._read_function(value)
        elif isinstance(value, type) and is_user_module(value.__module__):
            members = {key: getattr(item, "__func__", item) for key, item in vars(value).items()}
            for key, item in members.items():
                if callable(item) or not key.startswith("_"):
                    yield f"{value.__name__}.{key}", item
            yield from ((name, base) for base in value.__bases__)
        elif inspect.isroutine(value) or isinstance(value, type | ModuleType):
            yield name, getattr(value, "__wrapped__", getattr(value, "__name__", ""))
        elif hasattr(value, "get_params"):
            yield name, fingerprint(value)
        elif "__wrapped__" in getattr(value, "__dict__", ()):
            yield name, value.__wrapped__
        elif is_user_module(type(value).__module__):
            yield name, type(value)
            yield from _attributes(name, value)
        elif isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(value):
            yield from _attributes(name, value)

    def _read_function(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        if file := function.__globals__.get("__file__"):
            depth = len((function.__globals__.get("__package__") or "").replace(".", " ").split())
            for parents in Path(file).absolute().parents, Path(file).resolve().parents:
                self._homes.add(parents[min(depth, len(parents) - 1)])
        codes = list(_nested(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        self._written |= _written_names(function, steps)
        self._code[_unused(function.__name__, self._code)] = _code_hash(function, codes)
        attributes = {name for code in codes for name in code.co_names}
        loaded = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        reached = {
            name: function.__globals__[name] for name in loaded & function.__globals__.keys()
        }
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The variable has no value yet.
                reached[name] = cell.cell_contents
        for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if parameter.default is not parameter.empty:
                reached[name] = parameter.default
        for name, value in sorted(reached.items()):
            if type(value) is Namespace or isinstance(value, ModuleType):
                if type(value) is Namespace or is_user_module(value.__name__):
                    used = sorted(attributes & vars(value).keys())
                    yield from ((f"{name}.{key}", vars(value)[key]) for key in used)
            else:
                yield name, value


def _attributes(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    for key in getattr(value, "__dict__", None) or getattr(value, "__slots__", ()):
        yield f"{name}.{key}", getattr(value, key, None)


def _unused(name: str, taken: dict[str, Any]) -> str:
    count = 1
    while (candidate := name if count == 1 else f"{name} ({count})") in taken:
        count += 1
    return candidate


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _syntax(function: FunctionType) -> ast.FunctionDef | None:
    """A named function's syntax tree. A lambda's line holds other code too, so it has none."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body[0]
    except (OSError, SyntaxError, IndexError):
        return None
    named = isinstance(tree, ast.FunctionDef) and tree.name == function.__code__.co_name
    return tree if named else None  # type: ignore[return-value]


def _code_hash(function: FunctionType, codes: list[CodeType]) -> str:
    """Comments, layout and docstrings do not count."""
    tree = _syntax(function)
    if tree is not None:
        body = tree.body[1:] if ast.get_docstring(tree) else tree.body
        return fingerprint([ast.unparse(node) for node in (tree.args, *body)])
    return fingerprint(
        [
            (
                code.co_code,
                code.co_names,
                [c for c in code.co_consts if not isinstance(c, CodeType)],
            )
            for code in codes
        ]
    )


def _written_names(function: FunctionType, steps: list[dis.Instruction]) -> set[str]:
    """Variables and attributes that the function assigns to or changes in place."""
    if function.__name__ in ("__init__", "__post_init__"):
        return set()
    free = function.__code__.co_freevars
    written = {
        step.argval
        for step in steps
        if step.opname in ("STORE_GLOBAL", "STORE_ATTR")
        or (step.opname == "STORE_DEREF" and step.argval in free)
    }
    for owner, step in pairwise(steps):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in MUTATORS:
            written.add(str(owner.argval))
    tree = _syntax(function)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            written.add(getattr(node.value, "id", None) or getattr(node.value, "attr", ""))
    return written

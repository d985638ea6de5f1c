"""What a Python file imports, and which paths it spells out."""

import ast
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

PATH_FUNCTIONS = {"Path", "join", "joinpath", "with_name", "listdir", "scandir", "walk"}
LONGEST_PATH = 250
LOOKS_LIKE_PATH = re.compile(r"\w/|/\w|\.\w+$")


def parse(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes(), str(path))
    except (SyntaxError, ValueError):
        # It may never be imported; if it is, the job reports the error.
        return ast.Module([], [])


def imported_names(tree: ast.Module) -> Iterator[str]:
    """The top-level names of imported modules."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield module.partition(".")[0]
            case ast.Call(args=[ast.Constant(value=str(module)), *_]):
                if _function_name(node) == "import_module":
                    yield module.partition(".")[0]


def mentioned_paths(tree: ast.Module) -> Iterator[tuple[str, bool]]:
    """Glob patterns of the paths in the code, each with whether it is clearly used as a path.

    A lone word such as "data" may be a dictionary key, and is no reason to upload a folder.
    """
    unvisited: list[ast.AST] = [tree]
    while unvisited:
        node = unvisited.pop()
        parts = _parts(node)
        texts = [_text(part) for part in parts]
        unvisited += [part for part in parts if _text(part) is None]
        unvisited += [] if parts else ast.iter_child_nodes(node)
        # What comes before the first literal is taken for the working folder or the module's own.
        pattern = "/".join(text or "*" for text in dropwhile(lambda text: not text, texts))
        if re.search(r"\w", pattern) and "\n" not in pattern and len(pattern) < LONGEST_PATH:
            is_path = _text(node) is None or bool(LOOKS_LIKE_PATH.search(pattern))
            if is_path or "*" not in pattern:
                yield pattern, is_path


def _parts(node: ast.AST) -> list[ast.AST]:
    """The pieces that a path expression joins; none if this is not one."""
    match node:
        case ast.BinOp(op=ast.Div(), left=left, right=right):
            return [*(_parts(left) or [left]), right]
        case ast.Call(func=ast.Attribute(value=ast.Constant())):
            return []  # ", ".join(...)
        case ast.Call(args=arguments) if _function_name(node) in PATH_FUNCTIONS:
            return [part for argument in arguments for part in _parts(argument) or [argument]]
    return [node] if _text(node) is not None else []


def _text(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=values):
            return "".join(_text(value) or "*" for value in values).removeprefix("*/")
    return None


def _function_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")

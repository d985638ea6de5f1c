"""What a Python file imports, and which paths it spells out."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

PATH_FUNCTIONS = {"Path", "join", "joinpath", "with_name", "listdir", "scandir", "walk"}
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


def mentioned_paths(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Glob patterns of the paths in the code, each with whether it is clearly used as a path.

    A lone word such as "data" may be a dictionary key, and is no reason to upload a folder.
    """
    parts, built = _parts(node), not isinstance(node, ast.Constant | ast.JoinedStr)
    texts = [_text(part) for part in parts]
    # What comes before the first literal is taken for the working folder or the module's own.
    pattern = "/".join(text or "*" for text in texts[_first_literal(texts) :])
    if re.search(r"\w", pattern) and "\n" not in pattern and len(pattern) < 250:
        is_path = built or bool(LOOKS_LIKE_PATH.search(pattern))
        if is_path or "*" not in pattern:
            yield pattern, is_path
    literals = [part for part, text in zip(parts, texts, strict=True) if text is not None]
    for child in [part for part in parts if part not in literals] or (
        () if parts else ast.iter_child_nodes(node)
    ):
        yield from mentioned_paths(child)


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


def _first_literal(texts: list[str | None]) -> int:
    return next((index for index, text in enumerate(texts) if text), len(texts))


def _function_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")

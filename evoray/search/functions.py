"""What a Python function's code says: its hash, what it reads, and what it changes."""

import ast
import dis
import inspect
import textwrap
from contextlib import suppress
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from evoray.storage.fingerprints import fingerprint

MUTATORS = frozenset(
    [
        "append",
        "appendleft",
        "extend",
        "insert",
        "add",
        "update",
        "setdefault",
        "pop",
        "clear",
        "set_params",
        "fit",
    ]
)


class FunctionFacts:
    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self._codes = _nested(function.__code__)
        self._steps = [step for code in self._codes for step in dis.get_instructions(code)]
        self._tree = _syntax(function)
        self.names = {name for code in self._codes for name in code.co_names}
        """Every global and attribute name that the code mentions."""

    def _operands(self, *operations: str) -> set[str]:
        return {step.argval for step in self._steps if step.opname in operations}

    def code_hash(self) -> str:
        """Comments, layout and docstrings do not count."""
        tree = self._tree
        if tree is not None:
            body = tree.body[1:] if ast.get_docstring(tree) else tree.body
            return fingerprint([ast.unparse(node) for node in (tree.args, *body)])
        constants = [c for code in self._codes for c in code.co_consts if type(c) is not CodeType]
        return fingerprint([(code.co_code, code.co_names) for code in self._codes], constants)

    def reads(self) -> dict[str, tuple[object, Any]]:
        """Each outside variable that it reads: a key for where that lives, and its value."""
        function, scope = self._function, self._function.__globals__
        names = self._operands("LOAD_GLOBAL") & scope.keys()
        found: dict[str, tuple[object, Any]] = {n: ((id(scope), n), scope[n]) for n in names}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            with suppress(ValueError):  # The variable has no value yet.
                found[name] = id(cell), cell.cell_contents
        for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if parameter.default is not parameter.empty:
                found[name] = None, parameter.default
        return dict(sorted(found.items()))

    def imports(self) -> set[str]:
        return self._operands("IMPORT_NAME") - {""}

    def rebinds(self) -> set[str]:
        """Outside variables that it assigns to."""
        free = set(self._function.__code__.co_freevars)
        return self._operands("STORE_GLOBAL") | (self._operands("STORE_DEREF") & free)

    def sets_attributes(self) -> set[str]:
        constructs = self._function.__name__ in ("__init__", "__post_init__")
        return set() if constructs else self._operands("STORE_ATTR")

    def mutates(self) -> tuple[set[str], set[str]]:
        """The variables, and the attributes, whose values it changes in place."""
        variables: set[str] = set()
        attributes: set[str] = set()
        for owner, step in pairwise(self._steps):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in MUTATORS:
                (attributes if owner.opname == "LOAD_ATTR" else variables).add(str(owner.argval))
        for node in ast.walk(self._tree) if self._tree else ():
            match node:
                case ast.Subscript(ast.Name(name), ctx=ast.Store()):
                    variables.add(name)
                case ast.Subscript(ast.Attribute(attr=name), ctx=ast.Store()):
                    attributes.add(name)
        return variables, attributes


def _nested(code: CodeType) -> list[CodeType]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(nested for constant in inner for nested in _nested(constant))]


def _syntax(function: FunctionType) -> ast.FunctionDef | None:
    """A named function's syntax tree. A lambda's line holds other code too, so it has none."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body[0]
    except (OSError, SyntaxError, IndexError):
        return None
    if isinstance(tree, ast.FunctionDef) and tree.name == function.__code__.co_name:
        return tree
    return None

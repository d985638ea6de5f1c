"""The user's functions, named on the command line."""

import importlib
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from evoray.errors import InputError


def load_objective(name: str) -> Any:
    """Import `module:function` or `path/to/file.py:function`."""
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise InputError(f"name the function as module:function or file.py:function, not {name!r}")
    folder = Path.cwd()
    if module.endswith(".py"):
        if not Path(module).is_file():
            raise InputError(f"there is no file {module}")
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        imported = importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {module}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, attribute.split("."), imported)
    except AttributeError:
        where = getattr(imported, "__file__", None) or module
        raise InputError(f"{where} has no {attribute!r}") from None


def load_searcher(name: str) -> Any:
    """A registered name as it is, or the user's own searcher, named like a function."""
    return load_objective(name) if ":" in name or name.endswith(".py") else name

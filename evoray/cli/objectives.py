"""The user's functions and programs, named on the command line."""

import importlib
import sys
from functools import reduce
from pathlib import Path
from typing import Any

import evoray as er
from evoray.cli.garbage import collect_as_usual
from evoray.cluster.shipping.programs import source_and_target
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
    collect_as_usual()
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


def function_or_program(
    objective: str | None,
    program: str | None,
    templates: list[str] | None,
    files: list[str] | None,
    stdin: str | None,
    result_file: str | None,
) -> Any:
    if objective is not None and program is not None:
        raise InputError(f"give {objective} or --command, not both; a command goes in quotes")
    if program is not None:
        inputs = {"templates": _renamed(templates), "files": _renamed(files)}
        return er.Command(program, **inputs, stdin=stdin, result_file=result_file)
    if objective is None:
        raise InputError("name the objective: module:function, or --command './sim.sh {flow}'")
    if templates or files or stdin or result_file:
        raise InputError("--template, --file, --stdin and --result-file go with --command")
    return load_objective(objective)


def _renamed(paths: list[str] | None) -> Any:
    return dict(source_and_target(text, Path.cwd()) for text in paths or ())

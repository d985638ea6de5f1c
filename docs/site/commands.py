"""The command-line reference, written from the help that each command prints."""

import html
import inspect
import re
from collections.abc import Iterator
from typing import Any

import typer

from evoray.cli.main import build_app

INTRODUCTION = """\
# Commands

Each command prints the same help with `--help`. Results go to standard output, and progress and
notes to standard error. A mistake in the input gives a one-line message and exit status 2.
"""


def pages() -> dict[str, str]:
    program = typer.main.get_command(build_app())
    sections = _sections(program, typer.Context(program, info_name="evoray"))
    return {"reference/commands.md": "\n\n".join([INTRODUCTION, *sections]) + "\n"}


def _sections(group: Any, parent: typer.Context) -> Iterator[str]:
    for name in sorted(group.list_commands(parent)):
        command = group.get_command(parent, name)
        context = typer.Context(command, parent, info_name=name)
        if hasattr(command, "list_commands"):
            yield from _sections(command, context)
        else:
            yield from _describe(command, context)


def _describe(command: Any, context: typer.Context) -> Iterator[str]:
    text, *examples = re.split(r"\s*Example: ", inspect.cleandoc(command.help))
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    yield f"## {context.command_path}"
    yield _literal(text)
    yield "\n".join(["```sh", usage, "```"])
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = [f"| `{flags}` | {_literal(' '.join(meaning.split()))} |" for flags, meaning in records]
    yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
    yield "\n".join(["```sh title='Example'", *examples, "```"])


def _literal(text: str) -> str:
    """Help is plain text, in which only backticks mark anything up."""
    pieces = text.split("`")
    pieces[::2] = [re.sub(r"([\\*_\[\]|])", r"\\\1", html.escape(it, False)) for it in pieces[::2]]
    return re.sub(r"(?<![\w`-])(--[a-z][a-z-]*)", r"`\1`", "`".join(pieces))

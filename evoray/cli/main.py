"""The `evoray` program: finds the commands and turns a user's mistake into one line."""

import importlib
import io
import pkgutil
import signal
import sys
from typing import Annotated

import typer

from evoray._version import __version__
from evoray.cli import commands
from evoray.cli.garbage import collect_less
from evoray.cli.output import logging_with_flags, showing_progress, with_flags
from evoray.cli.priors import prior_command
from evoray.cluster.signals import endings_as_ctrl_c
from evoray.errors import EvorayError, OtherRunError
from evoray.progress.wording import printable
from evoray.storage.launch import launched_by

USER_MISTAKE, SIGNALLED = 2, 128


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"evoray {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Metaheuristic search on Ray, and gene panels that hold on new samples.

    Example: evoray demo
    """


def build_app(wanted: str = "") -> typer.Typer:
    """With only the `wanted` command if there is one, since each takes time to build."""
    app = typer.Typer(
        callback=_root, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if arguments is None:
        collect_less()
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every letter.
    with endings_as_ctrl_c() as received:
        status = _run(arguments)
    return SIGNALLED + received[0] if received else status


def _run(arguments: list[str]) -> int:
    try:
        with launched_by(arguments), logging_with_flags(), showing_progress(arguments[0]):
            app = build_app(arguments[0])
            return app(arguments, prog_name="evoray", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _refuse(error.format_message())
    except OtherRunError as error:
        return _refuse(
            f"{error.reason}. To go on from its results", prior_command(arguments, error.location)
        )
    except (EvorayError, OSError) as error:
        return _refuse(str(error))
    except (KeyboardInterrupt, typer.Abort):
        return SIGNALLED + signal.SIGINT


def _refuse(message: str, command: str = "") -> int:
    line = " ".join(with_flags(message).split()) + f": {command}" * bool(command)
    print("evoray:", printable(line), file=sys.stderr)
    return USER_MISTAKE

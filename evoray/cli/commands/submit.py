"""`evoray submit`: any command, run on a cluster."""

import os
import shlex
import sys
from dataclasses import asdict
from typing import Annotated, Any

import typer

import evoray as er
from evoray.cli.commands.jobs import Address
from evoray.cli.objectives import function_or_program
from evoray.cli.options import Json, option, switch
from evoray.cli.output import print_json
from evoray.errors import InputError
from evoray.progress import log


def command(
    context: typer.Context,
    address: Address,
    arguments: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND ...", help="The evoray command to run.")
    ],
    wait: Annotated[bool, switch("--wait", "Follow the log, then fetch the run.")] = False,
    pip: Annotated[
        list[str] | None, option("A package, wheel or project folder to install.", "PACKAGE")
    ] = None,
    requirements: Annotated[
        str | None,
        option(
            "A requirements file. Default: requirements.txt, if any.", None, "--requirements", "-r"
        ),
    ] = None,
    include: Annotated[
        list[str] | None, option("A further file, folder or pattern to upload.", "PATH")
    ] = None,
    exclude: Annotated[list[str] | None, option("A pattern not to upload.", "PATTERN")] = None,
    env: Annotated[
        list[str] | None,
        option("NAME=VALUE for the job, or NAME for its value here.", "NAME[=VALUE]"),
    ] = None,
    name: Annotated[str | None, option("The job's id. Default: a new one.")] = None,
    as_json: Json = False,
) -> None:
    """Run an evoray command on a cluster, and print the job's id.

    evoray, the files that the command names and the code that they import are uploaded.
    Submitting a command again with the same --out resumes it.

    Example: evoray submit 127.0.0.1:8265 --wait -- select colon.csv --out runs/colon
    """

    arguments = arguments[1:] if arguments[0] == "evoray" else arguments
    check_usage(context.find_root(), arguments)
    job = er.cluster.jobs.JobClient(address).submit(
        arguments,
        pip=pip or (),
        requirements=requirements,
        include=include or (),
        exclude=exclude or (),
        env=dict(map(_variable, env or ())),
        name=name,
    )
    if not as_json:
        print(job.id, flush=True)
    status, where = job.status(), shlex.join([address, job.id])
    fetch = shlex.join(["--out", os.path.relpath(status.out)]) if status.out else ""
    log.warning(f"The job runs on even if you leave. Its log: evoray jobs logs {where} --follow")
    if status.run:
        log.warning(f"Its progress: evoray status {where}")
        log.warning(f"Its output: evoray jobs fetch {where} {fetch}")
    if wait:
        status = job.follow(sys.stderr)
        status.require_success()
        if status.run and status.out:
            log.warning(f"Fetched {os.path.relpath(job.fetch())}")
    if as_json:
        print_json(asdict(status))


def check_usage(root: Any, arguments: list[str]) -> None:
    """Find a mistyped command, option or placeholder here, not after an upload and a wait."""
    from evoray.cli.main import build_app

    program: Any = typer.main.get_command(build_app(*arguments[:1]))
    name, command, rest = program.resolve_command(root, arguments)
    given, _, _ = command.make_parser(command.context_class(command, root, name)).parse_args(rest)
    if given.get("program") and os.path.isfile(given.get("space") or ""):  # noqa: PTH113
        from evoray.search.command.program import Program
        from evoray.spaces.files import read_space

        names = "program", "templates", "files", "stdin", "result_file"
        Program(function_or_program(None, *map(given.get, names)), read_space(given["space"]), ())


def _variable(text: str) -> tuple[str, str]:
    name, given, value = text.partition("=")
    if not name.isidentifier() or not (given or name in os.environ):
        raise InputError(f"--env takes NAME=VALUE or the name of a variable that is set: {name!r}")
    return name, value if given else os.environ[name]

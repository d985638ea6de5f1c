"""`evoray resume`."""

from contextlib import chdir
from typing import Annotated

import typer

from evoray.cli.options import AcceptData, AcceptEdits, Json, option, switch


def command(
    run: Annotated[str, typer.Argument(help="The folder or URL that --out named.")],
    budget: Annotated[int | None, option("A larger budget extends a search.")] = None,
    cluster: Annotated[str | None, option("Where to run. Default: where it ran before.")] = None,
    asynchronous: Annotated[
        bool, switch("--asynchronous", "Make an ordered search asynchronous from here on.")
    ] = False,
    accept_edits: AcceptEdits = False,
    accept_data: AcceptData = False,
    as_json: Json = False,
) -> None:
    """Continue a run that was interrupted, or extend a finished search.

    Example: evoray resume runs/first --budget 2000
    """
    from evoray.cli.main import main
    from evoray.cluster.jobs.command_lines import stored_command

    arguments, folder = stored_command(run)
    flags = {"--accept-edits": accept_edits, "--accept-data": accept_data, "--json": as_json}
    arguments = [word for word in arguments if word not in flags]
    # Of an option that is given twice, the last counts.
    arguments += ["--budget", str(budget)] if budget is not None else []
    arguments += ["--cluster", cluster] if cluster else []
    arguments += ["--asynchronous"] * asynchronous
    arguments += [flag for flag, given in flags.items() if given]
    with chdir(folder):
        raise typer.Exit(main(arguments))

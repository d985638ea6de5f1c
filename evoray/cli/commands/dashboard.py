"""`evoray dashboard`: a live page of the runs under a folder."""

from contextlib import suppress
from typing import Annotated

import typer

import evoray as er
from evoray.cli.options import option
from evoray.progress import log


def command(
    folder: Annotated[
        str,
        typer.Argument(
            metavar="FOLDER",
            help="A folder or storage URL that holds runs, or is one. With JOB, Ray's address.",
        ),
    ],
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", help="The id that `evoray submit` printed.")
    ] = None,
    port: Annotated[
        int | None,
        option("The port on 127.0.0.1. Default: the first free one from 8642.", min=0, max=65535),
    ] = None,
) -> None:
    """Serve a page that follows the runs under a folder, or a submitted job, and print its address.

    Example: evoray dashboard runs
    """
    source = er.cluster.jobs.JobClient(folder).job(job) if job else folder
    with er.reports.Dashboard(source, port) as dashboard, suppress(KeyboardInterrupt):
        print(dashboard.url, flush=True)
        log.warning("Open this address in a browser. Ctrl-C stops the dashboard; runs keep going.")
        dashboard.wait()

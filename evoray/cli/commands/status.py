"""`evoray status`: how a run stands, or each of the runs under a folder."""

from typing import Annotated

import typer

import evoray as er
from evoray.cli.options import Json
from evoray.cli.output import print_json
from evoray.errors import StorageError
from evoray.progress.wording import printable


def command(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN",
            help="A run's folder or storage URL, or a folder of runs. With JOB, Ray's dashboard.",
        ),
    ],
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", help="The id that `evoray submit` printed.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a run's progress, its best so far, failures, busy workers and the time left.

    Example: evoray status runs/first

    Example: evoray status 127.0.0.1:8265 search-0314-0926-5f3a
    """
    if job is None and not er.storage.RunFolder.holds_run(run):
        return _list_runs(run, as_json)
    status = er.status(run if job is None else er.cluster.jobs.JobClient(run).job(job))
    print_json(vars(status)) if as_json else print(status)


def _list_runs(folder: str, as_json: bool) -> None:
    from evoray.search.watching.listing import RunList

    try:
        runs = RunList(folder).refresh()
    except StorageError as error:
        if "://" in folder and not folder.startswith("http"):
            raise
        raise StorageError(f"{error}. For a submitted job: evoray status ADDRESS JOB") from None
    if not runs:
        raise StorageError(f"{folder} is not a run folder, and holds no runs")
    if as_json:
        return print_json([vars(status) for status in runs.values()])
    width = max(len(printable(name)) for name in runs)
    for name, status in runs.items():
        kind = printable(status.kind or "")
        print(f"{printable(name):{width}}  {kind:8}  {status.state:11}  {status.line()}".rstrip())

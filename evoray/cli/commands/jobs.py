"""`evoray jobs`: following submitted jobs and bringing their runs back."""

import shlex
from dataclasses import asdict
from typing import Annotated

import typer

import evoray as er
from evoray.cli.options import Json, option
from evoray.cli.output import print_json
from evoray.progress import log

Address = Annotated[str, typer.Argument(help="Ray's dashboard, such as 127.0.0.1:8265.")]
JobId = Annotated[str, typer.Argument(metavar="JOB", help="The id that `evoray submit` printed.")]

command = typer.Typer(
    help="Follow, stop and fetch submitted jobs.\n\nExample: evoray jobs list 127.0.0.1:8265"
)


@command.command("list")
def list_jobs(address: Address, as_json: Json = False) -> None:
    """List evoray's jobs on a cluster, oldest first.

    Example: evoray jobs list 127.0.0.1:8265
    """

    jobs = er.cluster.jobs.JobClient(address).jobs()
    if as_json:
        return print_json(list(map(asdict, jobs)))
    width = max((len(job.id) for job in jobs), default=0)
    for job in jobs:
        print(f"{job.id:{width}}  {job.state:9}  {job.started}  {shlex.join(job.command)}")


@command.command()
def status(address: Address, job: JobId, as_json: Json = False) -> None:
    """Show a job's state and, if it failed, the cause.

    Example: evoray jobs status 127.0.0.1:8265 select-0314-0926-5f3a
    """
    _print_status(_find(address, job).status(), as_json)


@command.command()
def logs(
    address: Address,
    job: JobId,
    follow: Annotated[
        bool, option("Keep printing until the job ends.", None, "--follow", "-f")
    ] = False,
) -> None:
    """Print what a job has printed. With --follow, exit with 0 only if it succeeds.

    Example: evoray jobs logs 127.0.0.1:8265 select-0314-0926-5f3a --follow
    """
    if follow:
        _find(address, job).follow().require_success()
    else:
        print(_find(address, job).logs(), end="")


@command.command()
def stop(address: Address, job: JobId, as_json: Json = False) -> None:
    """Stop a job. Its run is kept, and submitting the command again resumes it.

    Example: evoray jobs stop 127.0.0.1:8265 select-0314-0926-5f3a
    """
    _print_status(_find(address, job).stop(), as_json)


@command.command()
def fetch(
    address: Address,
    job: JobId,
    out: Annotated[
        str | None, option("Default: the job's --out if that is below this folder, else its id.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Copy a job's run here, finished or not, and print its path.

    Example: evoray jobs fetch 127.0.0.1:8265 select-0314-0926-5f3a
    """

    found = _find(address, job)
    state = found.status().state
    path = found.fetch(out)
    if state != "succeeded":
        log.warning(f"The run is unfinished (job {state}).")
    if as_json:
        print_json({"id": job, "state": state, "path": str(path)})
    else:
        print(path)


def _find(address: str, job_id: str) -> "er.cluster.jobs.Job":

    return er.cluster.jobs.JobClient(address).job(job_id)


def _print_status(job: "er.cluster.jobs.JobStatus", as_json: bool) -> None:
    if as_json:
        return print_json(asdict(job))
    for name, value in (asdict(job) | {"command": shlex.join(job.command)}).items():
        if value not in (None, ""):
            print(f"{name.replace('_', ' '):10} {value}")

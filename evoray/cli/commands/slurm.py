"""`evoray slurm`: any command, as a Slurm batch job."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from evoray.cli.commands.submit import check_usage
from evoray.cli.options import Json, option
from evoray.cli.output import print_json


def command(
    context: typer.Context,
    arguments: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND ...", help="The evoray command to run.")
    ],
    nodes: Annotated[int, option("How many machines.")] = 1,
    cpus: Annotated[int, option("CPUs per node.")] = 8,
    gpus: Annotated[int, option("GPUs per node.")] = 0,
    memory: Annotated[str | None, option("Memory per node, such as 32G.")] = None,
    time: Annotated[str, option("The job's time limit, as Slurm writes it.")] = "4:00:00",
    partition: Annotated[str | None, option("Slurm's partition.")] = None,
    account: Annotated[str | None, option("The account to charge.")] = None,
    name: Annotated[str, option("The job's name, and its log's.")] = "evoray",
    max_requeues: Annotated[
        int, option("How often the job may restart, as after its time limit.")
    ] = 10,
    sbatch: Annotated[
        list[str] | None, option("A further option, as in --sbatch=--qos=long.", "OPTION")
    ] = None,
    prepare: Annotated[list[str] | None, option("A shell line to run first.", "LINE")] = None,
    script: Annotated[Path | None, option("The file to write. Default: NAME.sbatch.")] = None,
    as_json: Json = False,
) -> None:
    """Write a batch script that runs an evoray command on Ray across a Slurm allocation.

    The job resumes after its time limit or a requeue. Nothing is submitted.

    Example: evoray slurm --nodes 4 --cpus 32 --time 12:00:00 -- select colon.csv --out runs/colon
    """
    from evoray.cluster.slurm import BatchJob, write_script

    size = nodes, cpus, gpus, memory, time
    job = BatchJob(*size, partition, account, name, max_requeues, sbatch or (), prepare or ())
    check_usage(context.find_root(), arguments[1:] if arguments[0] == "evoray" else arguments)
    script = script or Path(f"{name}.sbatch")
    written = write_script(script, arguments, job)
    submit = shlex.join(["sbatch", str(script)])
    if as_json:
        return print_json({"script": str(script), "command": written, "submit": submit})
    print(f"Wrote {script}, which runs: evoray {shlex.join(written)}\nNext: {submit}")

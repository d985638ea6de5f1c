"""The batch script: Slurm's options, the user's preparations, and one call of `supervisor`."""

import os
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from evoray.cluster.jobs.command_lines import read_command, split_option, with_option
from evoray.cluster.jobs.outputs import put_output, take_output
from evoray.cluster.slurm.batch_job import BatchJob
from evoray.errors import InputError

HEADING = "#!/bin/bash\n# Written by `evoray slurm`. Submit it again to resume its run.\n"


def write_script(
    path: str | os.PathLike[str], command: str | Sequence[object], job: BatchJob | None = None
) -> list[str]:
    """Write a script for sbatch that runs an evoray command in this folder, with this Python.

    Args:
        path: The file to write.
        command: The arguments of `evoray`, as a list or as one string.
        job: The resources to ask for.

    Returns:
        The command, with an `--out` added if it needs one to resume.
    """
    path, job = Path(path), job or BatchJob()
    arguments = _resumable(read_command(command, "evoray slurm"))
    if path.exists() and not path.read_bytes().startswith(HEADING.encode()):
        raise InputError(f"{path} exists and was not written by evoray; give another `script=`")
    start = ["exec", sys.executable, "-P", "-m", f"{__package__}.supervisor"]
    lines = [
        *(f"#SBATCH {option}" for option in job.options()),
        "",
        "set -e",
        f"cd {shlex.quote(str(Path.cwd()))}",
        *job.prepare,
        f"{shlex.join(start)} {job.max_requeues} \\\n    {shlex.join(arguments)}",
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADING + "\n".join(lines) + "\n", "utf-8", "surrogateescape", newline="\n")
    return arguments


def _resumable(arguments: list[str]) -> list[str]:
    arguments, cluster = split_option(arguments, "--cluster")
    if cluster not in (None, "auto"):
        raise InputError(f"leave out `cluster={cluster!r}`: the job runs on its own allocation")
    if arguments[0] in ("resume", "demo"):  # Left alone, these may choose another cluster.
        arguments = with_option(arguments, "--cluster", "auto")
    default = f"runs/{arguments[0]}-{time.strftime('%m%d-%H%M%S')}"
    return put_output(*take_output(arguments, default))

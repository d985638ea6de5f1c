"""What a batch job asks of Slurm."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evoray.errors import InputError, check_count

WARNING_SECONDS = 60
"""The job stops this long before its time limit. Slurm may signal up to a minute sooner."""
LEAST_MINUTES = 5
WORD = re.compile(r"\w[\w.,+@-]*", re.ASCII)
TIME = re.compile(r"(?P<minutes>\d+)|(?:(?P<days>\d+)-)?(?P<clock>\d+(?::\d\d){0,2})")
MEMORY = re.compile(r"(\d+) ?([KMGT])(?:i?B)?", re.IGNORECASE)
FIXED = ("ntasks", "ntasks-per-node", "signal", "no-requeue", "array", "open-mode")
"""Options of sbatch that would undo how the job starts Ray or resumes."""


@dataclass(frozen=True)
class BatchJob:
    """What a Slurm job asks for.

    Args:
        nodes: The number of machines.
        cpus: CPUs per node.
        gpus: GPUs per node.
        memory: Memory per node, such as "32G". By default Slurm decides.
        time: The time limit, as Slurm writes it. The job requeues itself when it reaches this.
        partition: Slurm's partition.
        account: The account to charge.
        name: The name of the job and of its log.
        max_requeues: After this many restarts, the job no longer requeues itself.
        sbatch: Further options of sbatch.
        prepare: Shell lines to run before Ray starts, such as `module load gcc`.
    """

    nodes: int = 1
    cpus: int = 8
    gpus: int = 0
    memory: str | None = None
    time: str = "4:00:00"
    partition: str | None = None
    account: str | None = None
    name: str = "evoray"
    max_requeues: int = 10
    sbatch: Sequence[str] = ()
    prepare: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, least in {"nodes": 1, "cpus": 1, "gpus": 0, "max_requeues": 0}.items():
            check_count(f"`{name}=`", getattr(self, name), least)
        for name in "partition", "account", "name":
            if (value := getattr(self, name)) is not None and not WORD.fullmatch(value):
                raise InputError(f"`{name}=` takes letters, digits and '-_.,+@', not {value!r}")
        for name in "sbatch", "prepare":
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, [value])
        for option in self.sbatch:
            _check_option(option)
        if _minutes(str(self.time)) < LEAST_MINUTES:
            raise InputError(
                f"`time={self.time!r}` is under {LEAST_MINUTES} minutes, and the job stops a "
                "minute or two early; four hours are 4:00:00"
            )
        if self.memory is not None and not MEMORY.fullmatch(str(self.memory)):
            raise InputError(f"`memory=` is a whole size such as 32G, not {self.memory!r}")

    def options(self) -> list[str]:
        """The job's options for sbatch."""
        memory = MEMORY.fullmatch(self.memory or "")
        values = {
            "job-name": self.name,
            "nodes": self.nodes,
            "ntasks-per-node": 1,
            "cpus-per-task": self.cpus,
            "gres": self.gpus and f"gpu:{self.gpus}",
            "mem": memory and memory[1] + memory[2].upper(),
            "time": self.time,
            "partition": self.partition,
            "account": self.account,
            "output": "%x-%j.log",
            "open-mode": "append",
            "signal": f"B:USR1@{WARNING_SECONDS}",
        }
        given = [f"--{name}={value}" for name, value in values.items() if value]
        return [*given, "--requeue", *self.sbatch]


def _check_option(option: str) -> None:
    found = re.fullmatch(r"--([a-z][a-z-]*)([= ].*)?", option)
    if not (found and option.isprintable()):
        raise InputError(f"`sbatch=` takes one long option, such as --qos=long, not {option!r}")
    if found[1] in FIXED:
        raise InputError(
            f"sbatch's --{found[1]} cannot be set: the job is one resumable run, with one task "
            "per node"
        )


def _minutes(time: str) -> int:
    found = TIME.fullmatch(time)
    # Slurm reads 12:00 as twelve minutes, which few people mean.
    if not found or (not found["days"] and time.count(":") == 1):
        raise InputError(f"`time=` is minutes, hours:minutes:seconds or days-hours, not {time!r}")
    if found["minutes"]:
        return int(time)
    hours, minutes, *_ = *map(int, found["clock"].split(":")), 0
    return (int(found["days"] or 0) * 24 + hours) * 60 + minutes

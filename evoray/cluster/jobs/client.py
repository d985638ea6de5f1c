"""Submitting evoray commands to a cluster, and finding them again."""

import json
import os
import re
import secrets
import shlex
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from evoray.cluster.jobs import archives, environment, on_head
from evoray.cluster.jobs.api import JobsApi
from evoray.cluster.jobs.arguments import shipped_arguments
from evoray.cluster.jobs.command_lines import read_command, stored_command
from evoray.cluster.jobs.head_queries import query_head
from evoray.cluster.jobs.job import RECORD, Job, JobStatus
from evoray.cluster.jobs.outputs import MAKE_RUNS, Output, put_output, take_output
from evoray.cluster.jobs.past_jobs import past_jobs
from evoray.cluster.jobs.shipment import Shipment
from evoray.cluster.jobs.stores import store_packages, store_variables
from evoray.cluster.ray_versions import require_supported
from evoray.errors import ClusterError, InputError
from evoray.progress import log
from evoray.storage.files import Location
from evoray.storage.folder import RunFolder
from evoray.storage.launch import SUBMITTED_AS

JOB_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}")
STOP_LIKE_CTRL_C = {"RAY_JOB_STOP_SIGNAL": "SIGINT", "RAY_JOB_STOP_WAIT_TIME_S": "10"}
INSTALL_SECONDS = 3600
"""Ray's own 600 are too few for torch."""

Texts = Iterable[str | os.PathLike[str]]


class JobClient:
    """Submits jobs to a Ray cluster, and finds earlier ones.

    Args:
        address: The address of Ray's dashboard.
        token: Ray's token. By default it is read from RAY_AUTH_TOKEN, from the file that
            RAY_AUTH_TOKEN_PATH names, or from ~/.ray/auth_token.

    Examples:
        >>> job = JobClient("127.0.0.1:8265").submit(["select", "colon.csv", "--out", "runs/colon"])
        >>> job.follow()
        >>> job.fetch()
    """

    def __init__(self, address: str, token: str | None = None) -> None:
        self._api = JobsApi(address, token)
        self.address = self._api.address

    def job(self, job_id: str) -> Job:
        """A job that was submitted earlier, by any process."""
        job = Job(self._api, job_id)
        job.status()
        return job

    def jobs(self) -> list[JobStatus]:
        """The status of each of evoray's jobs, oldest first, also from before Ray restarted."""
        found = self._known_to_ray()
        try:
            found = past_jobs(self._api) | found
        except ClusterError as error:
            log.warning(f"Any jobs from before Ray last started are left out: {error}")
        in_order = sorted(found.values(), key=itemgetter("start_time"))
        return [JobStatus.of(self._api, job) for job in in_order]

    def _known_to_ray(self) -> dict[str, dict[str, Any]]:
        found = self._api.request("GET", "/api/jobs/").json()
        ours = (job for job in found if job["submission_id"] and RECORD in (job["metadata"] or {}))
        return {job["submission_id"]: job for job in ours}

    def submit(
        self,
        command: str | Sequence[object],
        *,
        folder: str | os.PathLike[str] = ".",
        pip: Texts = (),
        requirements: str | os.PathLike[str] | None = None,
        include: Texts = (),
        exclude: Texts = (),
        env: Mapping[str, str] | None = None,
        name: str | None = None,
    ) -> Job:
        """Start an evoray command on the cluster, and return its job.

        evoray is uploaded with it, and so are the files that the command names and the local
        modules and files that their code uses.

        Args:
            command: The arguments of `evoray`, as a list or as one string.
            folder: The folder that relative paths refer to.
            pip: Packages, wheels or project folders to install.
            requirements: A requirements file. By default the folder's requirements.txt, if any.
            include: Further files, folders or patterns to upload.
            exclude: Patterns not to upload.
            env: Environment variables for the job.
            name: The job's id. By default a new one is made.
        """
        require_supported(self._api.ray_version)
        arguments, home = _resolved(command, Path(folder).expanduser().resolve(), self.jobs)
        job_id = self._new_id(name, arguments[0])
        arguments, out = take_output(arguments, default=job_id)
        output = None if out is None else Output.of(out, home)
        typed = put_output(arguments, out)

        shipment = Shipment(home, _texts(exclude))
        remote = [arguments[0], *shipped_arguments(shipment, arguments[1:])]
        for pattern in _texts(include):
            shipment.include(pattern)
        packages = _packages(shipment, requirements, [*_texts(pip), *store_packages(typed)])
        variables = store_variables(typed, {key: str(value) for key, value in (env or {}).items()})
        if self._api.holds_token([*typed, *variables.values(), *_texts(pip)]):
            raise InputError(
                "the cluster's token cannot be part of a job: Ray logs what it is given"
            )
        earlier = _earlier_work(output, makes_run=arguments[0] in MAKE_RUNS)
        upload = archives.zip_files(shipment.files)

        with query_head(self._api, "describe", output.twin if output else "") as head:
            environment.check_python(head["python"])
        run = output.location(head["runs"]) if output else ""
        self._require_unused(run)
        local, uploaded = output.local if output else None, ""
        # Of two copies of a run, the one with more work in it is continued.
        if local and earlier > head["journalled"]:
            uploaded = shipment.add_run(local)
            upload = archives.zip_files(shipment.files)
        record = {"command": typed, "run": run or None, "out": local and str(local)}
        metadata = {RECORD: json.dumps(record)}
        note = json.dumps({"submission_id": job_id, "metadata": metadata})
        launch = ["exec", "python", "-m", on_head.__name__, "launch", note]
        launch += [run if local else "", uploaded]
        entrypoint = shlex.join([*launch, *put_output(remote, run or None)])

        missing = packages.missing(head["packages"])
        _announce(shipment, missing, run)
        # Ray would expand a dollar sign in a variable's value.
        submitted_as = json.dumps({"arguments": typed, "folder": str(home)}).replace("$", r"\u0024")
        runtime_env = {
            "working_dir": self._api.upload(upload),
            # Apart from the user's files, so that its compiled kernels last from job to job.
            "py_modules": [self._api.upload(archives.zip_files(archives.own_files()))],
            "env_vars": variables | STOP_LIKE_CTRL_C | {SUBMITTED_AS: submitted_as},
            **({"pip": {"packages": missing}} if missing else {}),
            "config": {"setup_timeout_seconds": INSTALL_SECONDS},
        }
        self._api.start(job_id, entrypoint, runtime_env, metadata)
        return Job(self._api, job_id, local)

    def _new_id(self, name: str | None, command: str) -> str:
        if name is None:
            return f"{command}-{time.strftime('%m%d-%H%M')}-{secrets.token_hex(2)}"
        if not JOB_NAME.fullmatch(name):
            raise InputError(f"a job's name is letters, digits, '-', '_' and '.', not {name!r}")
        if name in self._known_to_ray():
            raise InputError(f"{self.address} has a job named {name} already")
        return name

    def _require_unused(self, run: str) -> None:
        for job in (JobStatus.of(self._api, info) for info in self._known_to_ray().values()):
            if run and job.run == run and not job.ended:
                raise InputError(
                    f"job {job.id} is still writing that run; stop it, or name another folder"
                )


def _texts(given: Texts) -> list[str]:
    return [os.fspath(text) for text in ([given] if isinstance(given, str | Path) else given)]


def _resolved(
    command: str | Sequence[object], folder: Path, jobs: Callable[[], list[JobStatus]]
) -> tuple[list[str], Path]:
    """A command's arguments and working folder; for `resume`, those of the run's own command."""
    arguments = read_command(command, "evoray submit ADDRESS")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if arguments[0] == "resume" and len(arguments) > 1:
        run = Output.of(arguments[1], folder)
        if run.local and not run.local.exists():  # It was never fetched, so the head alone has it.
            for job in reversed(jobs()):
                if job.out == str(run.local) and job.command[0] in MAKE_RUNS:
                    stored, _ = take_output(job.command, job.id)
                    return [*put_output(stored, run.text), *arguments[2:]], folder
        stored, folder = stored_command(str(run.local or run.text))
        return [*stored, *arguments[2:]], folder
    return arguments, folder


def _packages(
    shipment: Shipment, requirements: Location | None, pip: list[str]
) -> environment.Packages:
    path = shipment.folder / (requirements or "requirements.txt")
    wanted = requirements or (path.is_file() and not shipment.excludes(path))
    lines = [*(environment.read_requirements(path) if wanted else ()), *pip]
    return environment.Packages(lines, shipment)


def _earlier_work(output: Output | None, makes_run: bool) -> int:
    """The size of the journal in a local run that the job may have to go on from."""
    local = output.local if output else None
    if local and RunFolder.holds_run(local):
        return on_head.journalled_bytes(local)
    if makes_run and local and local.exists() and (local.is_file() or any(local.iterdir())):
        raise InputError(f"{local} already holds other files; name a new folder")
    return on_head.NO_RUN


def _announce(shipment: Shipment, missing: list[str], run: str) -> None:
    if shipment.files:
        log.warning("Uploading %s.", archives.largest(shipment.files, count=8))
    if withheld := sorted(shipment.withheld - shipment.files.keys()):
        log.warning(
            "Left behind as private or unrelated (name one in `include=` to send it): %s",
            ", ".join(withheld[:8]),
        )
    if missing:
        log.warning("The cluster will install %d requirements first.", len(missing))
    if run:
        log.warning("The cluster keeps the output in %s.", run)

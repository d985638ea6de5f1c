"""What a cluster should be, whichever provider runs it."""

import re
import sys
from dataclasses import dataclass
from importlib import metadata

from evoray.errors import InputError, check_count

WORKER_SIZES = (2, 4, 8, 16, 32, 48, 64)
HEAD_CPUS = GPU_WORKER_CPUS = 4
IDLE_MINUTES = 5
# The strictest provider's rule, with room for the node names that Ray builds from it.
NAME = re.compile(r"[a-z]([a-z0-9-]{0,22}[a-z0-9])?")


@dataclass(frozen=True)
class ClusterPlan:
    """A cloud cluster with an on-demand head that evaluates nothing, and autoscaling workers.

    Args:
        name: The cluster's name.
        region: An AWS region, a GCP zone or an Azure location.
        project: The GCP project, or the id of the Azure subscription.
        max_workers: The most worker machines at a time.
        cpus: The CPUs of each of those machines.
        gpu_workers: The most additional machines with one GPU each.
        spot: Whether workers are spot instances.
    """

    name: str = "evoray"
    region: str | None = None
    project: str | None = None
    max_workers: int = 10
    cpus: int = 16
    gpu_workers: int = 0
    spot: bool = True

    def __post_init__(self) -> None:
        if not NAME.fullmatch(self.name):
            raise InputError(
                "a cluster's name is up to 24 lower-case letters, digits and inner hyphens, "
                f"starting with a letter, not {self.name!r}"
            )
        check_count("max_workers", self.max_workers)
        check_count("gpu_workers", self.gpu_workers, 0)
        if self.cpus not in WORKER_SIZES:
            raise InputError(f"cpus must be one of {WORKER_SIZES}, not {self.cpus!r}")


def ray_version() -> str:
    return metadata.version("ray")


def ray_image(gpu: bool = False) -> str:
    """Ray's own image, with the versions of Ray and Python that run here."""
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    return f"rayproject/ray:{ray_version()}-{python}-{'gpu' if gpu else 'cpu'}"

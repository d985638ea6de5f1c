"""What the configs for `ray up` share, and the layout that each VM provider fills in."""

import shlex
from collections.abc import Callable
from typing import Any

from evoray.cluster.cloud.plan import (
    GPU_WORKER_CPUS,
    HEAD_CPUS,
    IDLE_MINUTES,
    ClusterPlan,
    ray_image,
)
from evoray.cluster.shipping.requirements import own_requirements, pinned

DISK_GB = 200
RUNS_ON_HOST = "/var/lib/evoray-runs"

Config = dict[str, Any]
Machine = Callable[[int, bool, bool], Config]
"""A provider's description of a VM, given its CPUs, whether it is spot and whether it has a GPU."""


def launcher_config(plan: ClusterPlan, provider: Config, machine: Machine) -> Config:
    nodes: Config = {
        # With no CPUs on offer, no objective can take the memory of the node that holds the runs.
        "head": {"resources": {"CPU": 0}, "node_config": machine(HEAD_CPUS, False, False)},
        "cpu": {
            "min_workers": 0,
            "max_workers": plan.max_workers,
            "resources": {"CPU": plan.cpus},
            "node_config": machine(plan.cpus, plan.spot, False),
        },
    }
    if plan.gpu_workers:
        nodes["gpu"] = {
            "min_workers": 0,
            "max_workers": plan.gpu_workers,
            "resources": {"CPU": GPU_WORKER_CPUS, "GPU": 1},
            "docker": {"worker_image": ray_image(gpu=True)},
            "node_config": machine(GPU_WORKER_CPUS, plan.spot, True),
        }
    packages = map(pinned, own_requirements(["torch"] if plan.gpu_workers else []))
    start = "ulimit -n 65536; ray start --object-manager-port=8076 --disable-usage-stats"
    return {
        "cluster_name": plan.name,
        "auth_mode": "token",
        "max_workers": plan.max_workers + plan.gpu_workers,
        "idle_timeout_minutes": IDLE_MINUTES,
        "provider": provider,
        "auth": {"ssh_user": "ubuntu"},
        "docker": {
            "image": ray_image(),
            "container_name": "ray",
            "run_options": ["--ulimit nofile=65536:65536"],
            # Runs outlive the container, which `ray up` replaces when the config changes.
            "head_run_options": [f"--volume {RUNS_ON_HOST}:/home/ray/evoray-runs"],
        },
        "head_node_type": "head",
        "available_node_types": nodes,
        "initialization_commands": [
            "sudo usermod -aG docker $USER",
            f"sudo install -d -m 1777 {RUNS_ON_HOST}",
        ],
        "setup_commands": [shlex.join(["pip", "install", "--no-cache-dir", *packages])],
        "head_start_ray_commands": [
            "ray stop",
            f"{start} --head --port=6379 --num-cpus=0 --dashboard-host=127.0.0.1 "
            "--autoscaling-config=~/ray_bootstrap_config.yaml",
        ],
        "worker_start_ray_commands": ["ray stop", f"{start} --address=$RAY_HEAD_IP:6379"],
    }

"""Ray's autoscaler, with its fake provider, from zero workers and back."""

import json
import os
import subprocess
import time
from pathlib import Path

import ray

import evoray as er

CONFIG = {
    "cluster_name": "fake",
    "max_workers": 2,
    "idle_timeout_minutes": 0.04,
    "provider": {
        "type": "fake_multinode",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "head_node_type": "ray.head.default",
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "worker": {
            "resources": {"CPU": 1, "object_store_memory": 80 * 2**20},
            "node_config": {},
            "min_workers": 0,
            "max_workers": 2,
        },
    },
    "auth": {},
    "docker": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    "initialization_commands": [],
    "setup_commands": [],
    "head_setup_commands": [],
    "worker_setup_commands": [],
    "head_start_ray_commands": [],
    "worker_start_ray_commands": [],
}


def workers():
    return sum(node["Alive"] for node in ray.nodes()) - 1


def objective(x):
    time.sleep(0.1)
    return x.sum()


Path("config.json").write_text(json.dumps(CONFIG))
os.environ.update(
    RAY_AUTH_TOKEN=os.urandom(16).hex(), AUTOSCALER_UPDATE_INTERVAL_S="1", RAY_FAKE_CLUSTER="1"
)
start = "ray start --head --num-cpus=0 --include-dashboard=false --autoscaling-config=config.json"
subprocess.run(start.split(), check=True, capture_output=True)
er.cluster.connect("127.0.0.1:6379")
counts = [workers()]
result = er.minimize(
    objective,
    er.Box([0, 0], 1),
    budget=1000,
    cluster="127.0.0.1:6379",
    callback=lambda result: result.timings["worker"].nunique() == 2,
)
counts.append(workers())
while workers():
    time.sleep(0.2)
print(json.dumps({"workers": [*counts, workers()], "stopped": result.stopped}))

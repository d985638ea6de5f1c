import json
import shlex
from importlib import metadata

import pytest
import yaml
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)
from ray.autoscaler._private.util import prepare_config, validate_config

from evoray.cluster.cloud import ClusterPlan, cluster_config

# From the KubeRay API reference for ray.io/v1.
CLUSTER_FIELDS = {
    *("authOptions", "autoscalerOptions", "enableInTreeAutoscaling", "gcsFaultToleranceOptions"),
    *("headGroupSpec", "headServiceAnnotations", "rayVersion", "suspend", "workerGroupSpecs"),
}
HEAD_FIELDS = {"template", "headService", "enableIngress", "rayStartParams", "serviceType"}
WORKER_FIELDS = {
    "groupName",
    "replicas",
    "minReplicas",
    "maxReplicas",
    "rayStartParams",
    "template",
}


def written(cli, folder, provider, *options):
    done = cli("cloud", "init", provider, "--out", folder / "cluster.yaml", *options)
    assert done.status == 0 and "evoray submit" in done.out
    return list(yaml.safe_load_all((folder / "cluster.yaml").read_text()))


def is_spot(node):
    return "spot" in json.dumps(node["node_config"]).lower()


@pytest.mark.parametrize("gpus", [0, 2])
@pytest.mark.parametrize("provider", ["aws", "gcp", "azure"])
def test_a_launcher_config_passes_rays_schema(cli, tmp_path, provider, gpus):
    [config] = written(cli, tmp_path, provider, "--gpu-workers", gpus, "--max-workers", 7)
    config = prepare_config(config)
    validate_config(config)
    workers = dict(config["available_node_types"])
    assert not is_spot(workers.pop(config["head_node_type"]))
    assert all(is_spot(node) and node["min_workers"] == 0 for node in workers.values())
    assert (
        sum(node["max_workers"] for node in workers.values()) == config["max_workers"] == 7 + gpus
    )
    assert any("GPU" in node["resources"] for node in workers.values()) == bool(gpus)

    # With Ray's defaults merged in, which would install a nightly and open the dashboard.
    text = json.dumps(config)
    assert config["auth_mode"] == "token"
    assert "0.0.0.0" not in text and "ray-wheels" not in text and "security_group" not in text
    assert f"ray:{metadata.version('ray')}-" in config["docker"]["image"]
    packages = shlex.split(config["worker_setup_commands"][0])[3:]
    assert all("==" in package and "+" not in package for package in packages)
    assert f"numpy=={metadata.version('numpy')}" in packages


@pytest.mark.parametrize("provider", ["aws", "gcp", "azure"])
def test_workers_may_be_on_demand(provider):
    nodes = cluster_config(provider, ClusterPlan(spot=False, gpu_workers=1))["available_node_types"]
    assert not any(map(is_spot, nodes.values()))


def test_rays_autoscaler_reads_the_kuberay_resource(cli, tmp_path):
    cluster, claim = written(cli, tmp_path, "kuberay", "--gpu-workers", 2, "--cpus", 8)
    spec = cluster["spec"]
    assert spec.keys() <= CLUSTER_FIELDS and spec["headGroupSpec"].keys() <= HEAD_FIELDS
    assert all(group.keys() == WORKER_FIELDS for group in spec["workerGroupSpecs"])
    assert spec["authOptions"] == {"mode": "token"}
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    assert claim["metadata"]["name"] in json.dumps(spec["headGroupSpec"])

    cluster["metadata"]["namespace"] = "default"
    nodes = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"]
    found = [
        (node["min_workers"], node["max_workers"], *map(node["resources"].get, ("CPU", "GPU")))
        for node in nodes.values()
    ]
    assert found == [(0, 0, 0, None), (0, 10, 8, None), (0, 2, 4, 1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["oracle"], "choose from aws, gcp"),
        (["aws", "--name", "x; rm -r ~"], "lower-case letters"),
        (["aws", "--cpus", "3"], "cpus must be one of"),
        (["aws", "--max-workers", "0"], "max_workers"),
        (["aws", "--region", "us-west1-a"], "an AWS region"),
        (["gcp", "--region", "us-west1"], "a GCP zone"),
        (["kuberay", "--region", "eu-west-1"], "does not apply"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(cli, tmp_path, arguments, message):
    done = cli("cloud", "init", *arguments, "--out", tmp_path / "cluster.yaml")
    assert done.status == 2 and message in done.err and not list(tmp_path.iterdir())


def test_an_edited_config_is_never_replaced(cli, tmp_path):
    (tmp_path / "cluster.yaml").write_text("mine")
    assert cli("cloud", "init", "aws", "--out", tmp_path / "cluster.yaml").status == 2
    assert (tmp_path / "cluster.yaml").read_text() == "mine"

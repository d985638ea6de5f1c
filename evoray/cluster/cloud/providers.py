"""Configs for Ray's cluster launcher on AWS, GCP and Azure."""

import re

from evoray.cluster.cloud.launcher import DISK_GB, Config, launcher_config
from evoray.cluster.cloud.plan import ClusterPlan
from evoray.errors import InputError

GCP_IMAGES = "projects/deeplearning-platform-release/global/images/family"


def aws(plan: ClusterPlan) -> Config:
    def machine(cpus: int, spot: bool, gpu: bool) -> Config:
        size = {2: "large", 4: "xlarge"}.get(cpus, f"{cpus // 4}xlarge")
        disk = {"VolumeSize": DISK_GB, "VolumeType": "gp3", "Encrypted": True}
        return {
            "InstanceType": f"{'g4dn' if gpu else 'm6i'}.{size}",
            "BlockDeviceMappings": [{"DeviceName": "/dev/sda1", "Ebs": disk}],
            **({"InstanceMarketOptions": {"MarketType": "spot"}} if spot else {}),
        }

    region = _region(plan, "us-west-2", r"[a-z]+(-[a-z]+)+-\d", "an AWS region")
    # Stopped nodes would go on costing money after `ray down`.
    provider = {"type": "aws", "region": region, "cache_stopped_nodes": False}
    return launcher_config(plan, provider, machine)


def gcp(plan: ClusterPlan) -> Config:
    def machine(cpus: int, spot: bool, gpu: bool) -> Config:
        image = f"{GCP_IMAGES}/common-{'gpu' if gpu else 'cpu'}"
        disk = {"diskSizeGb": DISK_GB, "sourceImage": image}
        node: Config = {
            "machineType": f"{'n1' if gpu else 'n2'}-standard-{cpus}",
            "disks": [
                {"boot": True, "autoDelete": True, "type": "PERSISTENT", "initializeParams": disk}
            ],
            "scheduling": {"onHostMaintenance": "TERMINATE" if spot or gpu else "MIGRATE"},
        }
        if spot:
            node["scheduling"] |= {
                "provisioningModel": "SPOT",
                "instanceTerminationAction": "DELETE",
                "automaticRestart": False,
            }
        if gpu:
            card = {"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": 1}
            node["guestAccelerators"] = [card]
            node["metadata"] = {"items": [{"key": "install-nvidia-driver", "value": "True"}]}
        return node

    zone = _region(plan, "us-west1-a", r"[a-z]+-[a-z]+\d+-[a-z]", "a GCP zone")
    provider = {
        "type": "gcp",
        "region": zone.rpartition("-")[0],
        "availability_zone": zone,
        "project_id": plan.project,
    }
    return launcher_config(plan, provider, machine)


def azure(plan: ClusterPlan) -> Config:
    def machine(cpus: int, spot: bool, gpu: bool) -> Config:
        parameters = {
            "vmSize": f"Standard_NC{cpus}as_T4_v3" if gpu else f"Standard_D{cpus}s_v5",
            "imagePublisher": "microsoft-dsvm",
            "imageOffer": "ubuntu-2204",
            "imageSku": "2204-gen2",
            "imageVersion": "latest",
            **({"priority": "Spot", "evictionPolicy": "Delete"} if spot else {}),
        }
        return {"azure_arm_parameters": parameters}

    provider = {
        "type": "azure",
        "location": _region(plan, "westus2", r"[a-z]+\d?", "an Azure location"),
        "resource_group": f"{plan.name}-ray",
        "cache_stopped_nodes": False,
        **({"subscription_id": plan.project} if plan.project else {}),
    }
    return launcher_config(plan, provider, machine)


def _region(plan: ClusterPlan, default: str, form: str, meaning: str) -> str:
    if plan.region is not None and not re.fullmatch(form, plan.region):
        raise InputError(f"region must be {meaning} such as {default}, not {plan.region!r}")
    return plan.region or default

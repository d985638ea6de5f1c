"""A provider's config as data and as a file, and the commands that put it to use."""

import shlex
from pathlib import Path

import yaml

from evoray.cluster.cloud.kuberay import kuberay, runs_claim
from evoray.cluster.cloud.launcher import Config
from evoray.cluster.cloud.plan import ClusterPlan
from evoray.cluster.cloud.providers import aws, azure, azure_group, gcp
from evoray.errors import InputError

PROVIDERS = {"aws": aws, "gcp": gcp, "azure": azure, "kuberay": kuberay}


def cluster_config(provider: str, plan: ClusterPlan | None = None) -> Config:
    """Return the config of the cluster that `plan` describes, as plain values.

    For the `provider` "aws", "gcp" or "azure" it is a config for `ray up`, and for "kuberay" a
    RayCluster.
    """
    plan = plan or ClusterPlan()
    if provider not in PROVIDERS:
        raise InputError(f"unknown provider {provider!r}; choose from {', '.join(PROVIDERS)}")
    if plan.project and provider in ("aws", "kuberay"):
        raise InputError(f"a project applies to gcp and azure, not to {provider}")
    if plan.region and provider == "kuberay":
        raise InputError("a region does not apply to kuberay; kubectl's context decides it")
    return PROVIDERS[provider](plan)


def write_config(provider: str, path: str | Path, plan: ClusterPlan | None = None) -> None:
    """Write `cluster_config(provider, plan)` to `path` as YAML. No existing file is replaced."""
    plan = plan or ClusterPlan()
    documents = [cluster_config(provider, plan)]
    documents += [runs_claim(plan)] if provider == "kuberay" else []
    text = yaml.safe_dump_all(documents, sort_keys=False, width=100)
    try:
        with Path(path).open("x", encoding="utf-8") as file:
            file.write(f"# Written by `evoray cloud init {provider}`; yours to edit.\n{text}")
    except FileExistsError:
        raise InputError(f"{path} exists already; delete it or choose another name") from None


def next_steps(provider: str, path: str | Path, plan: ClusterPlan) -> dict[str, str]:
    """Return the shell commands that start, use and delete the cluster, by what each does.

    The arguments are those of `write_config`.
    """
    file = shlex.quote(str(path))
    check = f"evoray cloud check {file}{' --pin-images' * (provider == 'aws')}"
    steps = {"start": f"ray up {file}", "connect": f"ray dashboard {file}"}
    teardown = f"ray down {file}"
    if provider == "azure":
        # An evicted spot worker leaves its public address, which Ray never deletes.
        subscription = f" --subscription {shlex.quote(plan.project)}" if plan.project else ""
        teardown += f" && az group delete --name {azure_group(plan)}{subscription}"
    if provider == "kuberay":
        secret = f"kubectl get secret {plan.name} -o jsonpath='{{.data.auth_token}}'"
        steps = {
            "start": f"kubectl apply -f {file}",
            "connect": f"kubectl port-forward service/{plan.name}-head-svc 8265",
            "token": f"export RAY_AUTH_TOKEN=$({secret} | base64 -d)",
        }
        teardown = f"kubectl delete -f {file}"
    return {
        "check": check,
        **steps,
        "submit": "evoray submit 127.0.0.1:8265 --wait -- demo",
        "end": teardown,
        "confirm": f"evoray cloud leftovers {file}",
    }

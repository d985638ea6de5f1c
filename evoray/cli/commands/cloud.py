"""`evoray cloud`: configs for clusters."""

from pathlib import Path
from typing import Annotated

import typer

from evoray.cli.options import Json, option, switch
from evoray.cli.output import print_json
from evoray.progress import log

command = typer.Typer(
    help="Write configs for Ray clusters in the cloud.\n\nExample: evoray cloud init aws"
)


@command.command()
def init(
    provider: Annotated[str, typer.Argument(help="aws, gcp, azure or kuberay.")],
    out: Annotated[Path, option("The file to write.")] = Path("cluster.yaml"),
    name: Annotated[str, option("The cluster's name.")] = "evoray",
    region: Annotated[str | None, option("An AWS region, a GCP zone or an Azure location.")] = None,
    project: Annotated[str | None, option("The GCP project or the Azure subscription.")] = None,
    max_workers: Annotated[int, option("The most workers at a time.")] = 10,
    cpus: Annotated[int, option("CPUs of each worker.")] = 16,
    gpu_workers: Annotated[int, option("The most one-GPU workers, besides.")] = 0,
    spot: Annotated[bool, switch("--spot/--on-demand", "The kind of worker.")] = True,
    as_json: Json = False,
) -> None:
    """Write the config of a cluster that scales up from no workers. Nothing is started.

    Example: evoray cloud init aws --region eu-west-1 --max-workers 20
    """
    from evoray.cluster.cloud import ClusterPlan, next_steps, write_config

    plan = ClusterPlan(name, region, project, max_workers, cpus, gpu_workers, spot)
    write_config(provider, out, plan)
    if provider == "gcp" and not project:
        log.warning("Set provider.project_id in %s before you start the cluster.", out)
    steps = next_steps(provider, out, plan)
    if as_json:
        return print_json({"config": str(out), "steps": steps})
    print(f"Wrote {out}. Next (keep `connect` running in a terminal of its own):")
    for step, line in steps.items():
        print(f"  {step:8} {line}")

"""`evoray cloud`: configs for clusters, and checks before and after their use."""

from pathlib import Path
from typing import Annotated

import typer

from evoray.cli.options import Json, option, switch
from evoray.cli.output import print_json
from evoray.progress import log

PROJECT_FIELDS = {"gcp": "project_id", "azure": "subscription_id"}
ConfigFile = Annotated[Path, typer.Argument(help="The cluster's config.")]

command = typer.Typer(
    help="Write and check configs for Ray clusters in the cloud.\n\nExample: evoray cloud init aws"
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
    gpu_workers: Annotated[int, option("The most additional workers with one GPU each.")] = 0,
    spot: Annotated[
        bool, switch("--spot/--on-demand", "Whether workers are spot or on-demand machines.")
    ] = True,
    as_json: Json = False,
) -> None:
    """Write the config of a cluster that scales up from no workers. Nothing is started.

    Example: evoray cloud init aws --region eu-west-1 --max-workers 20
    """
    from evoray.cluster.cloud import ClusterPlan, next_steps, write_config

    plan = ClusterPlan(name, region, project, max_workers, cpus, gpu_workers, spot)
    write_config(provider, out, plan)
    if provider in PROJECT_FIELDS and not project:
        log.warning(
            f"Set provider.{PROJECT_FIELDS[provider]} in {out} before you start the cluster."
        )
    steps = next_steps(provider, out, plan)
    if as_json:
        return print_json({"config": str(out), "steps": steps})
    print(f"Wrote {out}. Next (keep `connect` running in a terminal of its own):")
    for step, line in steps.items():
        print(f"  {step:8} {line}")


@command.command()
def check(
    config: ConfigFile = Path("cluster.yaml"),
    pin_images: Annotated[
        bool, switch("--pin-images", "AWS: first write the current image's id into the file.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Ask the provider whether the cluster could start. The exit status is 1 if not.

    Example: evoray cloud check cluster.yaml
    """
    from evoray.cluster import cloud

    if pin_images and (pinned := cloud.pin_images(config)):
        log.warning(f"Wrote the ImageId of {', '.join(pinned)} into {config}.")
    findings = cloud.check_config(config)
    failed = any(finding.remedy for finding in findings)
    if as_json:
        print_json({"ok": not failed, "findings": [finding._asdict() for finding in findings]})
    for subject, detail, remedy in () if as_json else findings:
        print(f"{'FAILED' if remedy else 'ok':7} {subject:13} {detail}")
        if remedy:
            print(f"{'':7} {'remedy':13} {remedy}")
    raise typer.Exit(int(failed))


@command.command()
def leftovers(config: ConfigFile = Path("cluster.yaml"), as_json: Json = False) -> None:
    """List what the cluster has that may still be billed. The exit status is 1 if there is any.

    Example: evoray cloud leftovers cluster.yaml
    """
    from evoray.cluster import cloud

    found = cloud.leftovers(config)
    if as_json:
        print_json({"leftovers": [leftover._asdict() for leftover in found]})
    elif found:
        print("These may be billed:", *(f"{kind} {name}" for kind, name, _ in found), sep="\n  ")
        commands = dict.fromkeys(leftover.delete for leftover in found)
        print("To delete them, with all that they hold:", *commands, sep="\n  ")
    else:
        print("Nothing of this cluster is left. Buckets and Kubernetes nodes are not looked at.")
    raise typer.Exit(int(bool(found)))

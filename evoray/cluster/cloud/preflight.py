"""Checking a config before money is spent, and afterwards that none is still being spent."""

import copy
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from evoray.cluster.cloud.accounts.base import Account, Finding, Leftover, Obstacle, Size, attempt
from evoray.cluster.cloud.accounts.kuberay import Kuberay
from evoray.cluster.cloud.launcher import Config
from evoray.cluster.cloud.providers import AWS_GPU_IMAGE
from evoray.errors import InputError, MissingExtraError

VM_PROVIDERS = "aws", "gcp", "azure"
UNPINNED = None, "latest_dlami", AWS_GPU_IMAGE
REWRITE = "correct the file, or write a new one with `evoray cloud init`"


def check_config(path: str | Path) -> list[Finding]:
    """Ask the provider whether the cluster in the config at `path` could start.

    Nothing is created. Checks that depend on a failed one are left out.

    Returns:
        A finding for each check, with a `subject`, a `detail` and, if it failed, a `remedy`.
    """
    documents = _read(path)
    findings = [attempt("config", partial(_validate, documents[0]), REWRITE)]
    if findings[0].remedy:
        return findings
    findings += _account_findings(documents)
    return [*findings, attempt("most workers", partial(_most_workers, documents[0]), REWRITE)]


def leftovers(path: str | Path) -> list[Leftover]:
    """List the resources of the cluster in the config at `path` that may still be billed.

    Returns:
        Each one's `kind`, its `name`, and the command that would `delete` it. Nothing is deleted.
    """
    account = _logged_in(_read(path))
    with _plainly(account):
        return list(account.leftovers())


def pin_images(path: str | Path) -> list[str]:
    """Write the current AMI into each AWS node type at `path` that has none.

    Returns:
        The names of those node types.
    """
    documents = _read(path)
    if _provider(documents[0]) != "aws":
        raise InputError("`pin_images=True` is for aws; the other providers look images up by name")
    account: Any = _logged_in(documents)
    editor = YAML()  # It keeps the user's comments.
    editor.width, editor.preserve_quotes = 10_000, True
    config = editor.load(Path(path))
    nodes = {name: kind["node_config"] for name, kind in config["available_node_types"].items()}
    loose = [name for name, node in nodes.items() if node.get("ImageId") in UNPINNED]
    if loose:
        with _plainly(account):
            image = account.current_image()
        for name in loose:
            nodes[name]["ImageId"] = image
        editor.dump(config, Path(path))
    return loose


def _read(path: str | Path) -> list[Config]:
    """The file's documents, the cluster first."""
    try:
        documents = YAML(typ="safe").load_all(Path(path).read_bytes())
        mappings = [document for document in documents if isinstance(document, dict)]
    except (OSError, YAMLError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    mappings.sort(key=lambda document: _provider(document) is None)
    if not mappings or not _provider(mappings[0]):
        raise InputError(
            f"{path} is not a config for aws, gcp, azure or kuberay; `evoray cloud init` writes one"
        )
    return mappings


def _provider(config: Config) -> str | None:
    match config:
        case {"kind": "RayCluster", "metadata": {"name": _}}:
            return "kuberay"
        case {"cluster_name": _, "provider": {"type": name}} if name in VM_PROVIDERS:
            return name
    return None


def _account(documents: list[Config]) -> Account:
    config, provider = documents[0], str(_provider(documents[0]))
    if provider == "kuberay":
        return Kuberay(config, [d for d in documents if d.get("kind") == "PersistentVolumeClaim"])
    try:
        module = importlib.import_module(f"{__package__}.accounts.{provider}")
    except ImportError as error:
        raise MissingExtraError(f"{error}; {_install(provider)}") from error
    return getattr(module, provider.title())(config)


def _install(provider: str | None) -> str:
    return f'install evoray with its {provider} extra, as in pip install ".[{provider}]"'


def _account_findings(documents: list[Config]) -> Iterator[Finding]:
    try:
        account = _account(documents)
    except MissingExtraError as error:
        yield Finding("SDK", str(error.__cause__), _install(_provider(documents[0])))
        return
    if not isinstance(account, Kuberay):
        yield Finding("SDK", "installed")
    yield (login := attempt("login", account.login, account.log_in))
    if not login.remedy:
        yield from account.findings()


def _logged_in(documents: list[Config]) -> Account:
    account = _account(documents)
    with _plainly(account):
        account.login()
    return account


@contextmanager
def _plainly(account: Account) -> Iterator[None]:
    try:
        yield
    except Obstacle:
        raise
    except Exception as error:  # Each SDK has several families of errors.
        raise Obstacle(str(error).rstrip(".\n"), account.log_in) from error


def _as_ray_reads(config: Config) -> Config:
    from ray.autoscaler._private.kuberay import autoscaling_config
    from ray.autoscaler._private.util import prepare_config

    config = copy.deepcopy(config)
    if _provider(config) != "kuberay":
        return prepare_config(config)
    config["metadata"].setdefault("namespace", "default")
    return autoscaling_config._derive_autoscaling_config_from_ray_cr(config)


def _validate(config: Config) -> str:
    from ray.autoscaler._private.util import validate_config

    try:
        validate_config(_as_ray_reads(config))
    except KeyError as error:
        raise LookupError(f"it lacks the field {error}") from None
    return "Ray accepts it"


def _most_workers(config: Config) -> str:
    config = _as_ray_reads(config)
    kinds = [
        k for name, k in config["available_node_types"].items() if name != config["head_node_type"]
    ]
    if any("CPU" not in kind.get("resources", {}) for kind in kinds):
        return "unknown, since a node type declares no `resources`"

    def most(resource: str) -> float:
        """The cluster's own limit may be lower than the sum of its node types' limits."""
        room, total = config["max_workers"], 0
        for kind in sorted(kinds, key=lambda kind: -kind["resources"].get(resource, 0)):
            count = min(kind["max_workers"], room)
            room, total = room - count, total + count * kind["resources"].get(resource, 0)
        return total

    count = min(config["max_workers"], sum(kind["max_workers"] for kind in kinds))
    return f"{count}, with {Size(most('CPU'), most('GPU'))} in all"

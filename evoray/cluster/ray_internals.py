"""Every use of Ray's private parts, for what it has no public switch or call.

A patch whose target has moved raises, so Ray then fails to start rather than reaching out.
"""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import ray
from ray._private import worker
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._raylet import Config

from evoray.cluster.ray_versions import require_proven

BEYOND_LOOPBACK = "ray._private.ray_constants.ENABLE_RAY_CLUSTER"
UNDER_UV = "ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV"
SKIPPED = (
    "ray._private.node.Node.start_api_server",  # It reports usage and probes metadata addresses.
    "ray._private.node.Node.start_monitor",  # There is nothing to scale.
    "ray._private.node.Node.start_ray_client_server",
    "ray._private.accelerators.tpu._get_tpu_metadata",
)
NO_EXPORTER = "exporter agent"
"""Older Rays complain that they cannot export metrics without the dashboard."""


@contextmanager
def contacting_nobody(loopback: bool) -> Iterator[None]:
    """A node that is started inside follows the present environment, and calls nothing outside."""
    require_proven(ray.__version__)
    with ExitStack() as undo:
        for constant in (UNDER_UV, BEYOND_LOOPBACK) if loopback else (UNDER_UV,):
            undo.enter_context(mock.patch(constant, False))
        for function in SKIPPED:
            undo.enter_context(mock.patch(function, return_value=None))
        Config.initialize("")  # Reads RAY_AUTH_MODE again.
        yield


def ensure_token() -> None:
    ensure_token_if_auth_enabled(create_token_if_missing=True)


def start_node(head: str | None, **options: Any) -> str:
    """Start a head, or a worker for one, on free ports, and return the head's address.

    `ray start` would run without the patches, and refuses a worker on loopback.
    """
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    ports = dict.fromkeys(("min_worker_port", "max_worker_port", "dashboard_agent_listen_port"), 0)
    settings = RayParams(gcs_address=head, **ports, **options)
    return Node(settings, head=head is None, shutdown_at_exit=False, spawn_reaper=False).gcs_address


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """For `ray.init`: standard output is for results, and a worker's death is an outcome."""
    print_to_stdstream = worker.print_to_stdstream

    def print_to_stderr(data: dict[str, Any], ignore_prefix: bool) -> None:
        lines = [line for line in data.get("lines", ()) if NO_EXPORTER not in line]
        print_to_stdstream(data | {"is_err": True, "lines": lines}, ignore_prefix)

    with (
        mock.patch.object(worker, "listen_error_messages"),
        mock.patch.object(worker, "print_to_stdstream", print_to_stderr),
    ):
        yield


def is_client() -> bool:
    """Whether this process is connected through Ray Client, at a ray:// address."""
    return ray.util.client.ray.is_connected()


def is_driver() -> bool:
    """Whether this process is a driver on one of the nodes, and no task or actor."""
    return not is_client() and worker.global_worker.mode == worker.SCRIPT_MODE


def autoscaler_may_add(amounts: Mapping[str, float]) -> bool:
    """False once it is known that no node with these resources will be added."""
    from ray.autoscaler.v2.utils import is_autoscaler_v2
    from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply
    from ray.experimental import internal_kv

    gcs = internal_kv.internal_kv_get_gcs_client()
    if gcs is None:  # Ray Client hides the autoscaler.
        return True
    if is_autoscaler_v2(gcs_client=gcs):
        state = GetClusterStatusReply.FromString(gcs.get_cluster_status(timeout_s=10))
        refused = state.autoscaling_state.infeasible_resource_requests
        wanted = {name: amount for name, amount in amounts.items() if amount}
        return all(dict(request.resources_bundle) != wanted for request in refused)
    # On a fixed cluster the first autoscaler makes up one node type for each node.
    status = json.loads(internal_kv._internal_kv_get("__autoscaling_status") or "{}")
    kinds = status.get("autoscaler_report", {}).get("active_nodes", {})
    return not kinds or not all(kind.startswith("node_") for kind in kinds)


def unpicklable_names(work: Any) -> set[str]:
    """The variables that hold what cannot be pickled. Older Rays give a name, newer a path."""
    _, failures = ray.util.inspect_serializability(work, depth=8, print_file=io.StringIO())
    paths = (failure.path if hasattr(failure, "path") else [failure.name] for failure in failures)
    return {str(path[-1]) for path in paths if path}

"""Starting the embedded Ray, or joining a cluster. A Ray that the user started is left alone."""

import os
import socket
import sys
import threading
import warnings
from typing import Any
from urllib.parse import urlsplit

from evoray.cluster.embedded import init_quietly, start_embedded
from evoray.errors import ClusterError, InputError

FIXED_SIZE = "EVORAY_FIXED_CLUSTER"
"""Set for a command whose cluster has all the nodes that it will ever have."""

_lock = threading.RLock()
_ours: tuple[str, Any] | None = None
"""What evoray connected to, and the session that resulted."""


def is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _session() -> tuple[str, str]:
    context = sys.modules["ray"].get_runtime_context()
    return context.gcs_address, context.get_job_id()


def our_target() -> str | None:
    """What evoray was asked to connect to, if it made the present connection."""
    return _ours[0] if _ours and is_connected() and _ours[1] == _session() else None


def address_from_environment() -> str | None:
    address = os.environ.get("RAY_ADDRESS", "")
    # An http address is for submitting jobs; a driver cannot join it.
    return None if address.startswith(("http://", "https://")) else address or None


def connect(cluster: str = "auto") -> None:
    """Connect this process to `cluster`: "local" for an embedded Ray, "auto" or an address.

    An embedded Ray lasts until `shutdown` is called or the process exits.
    """
    global _ours
    with _lock:
        automatic = cluster in ("auto", "adaptive")
        target = (address_from_environment() or "local") if automatic else cluster
        if is_connected():
            ours = our_target()
            if ours == target or (automatic and ours in (None, "local")):
                return
            if ours is None:
                _require_same_cluster(target)
                return
            shutdown()
        # Otherwise Ray logs the error of each task that evoray has killed or given up on.
        os.environ.setdefault("RAY_IGNORE_UNHANDLED_ERRORS", "1")
        with warnings.catch_warnings(action="ignore"):
            if target == "local":
                start_embedded()
            else:
                _join(target)
        _ours = target, _session()


def shutdown() -> None:
    """Stop the embedded Ray, or leave a cluster that evoray joined."""
    with _lock:
        if our_target():
            sys.modules["ray"].shutdown()


def _host_and_port(address: str) -> tuple[str, int]:
    if address.startswith(("http://", "https://")):
        raise InputError(
            f"{address} is a Jobs address: use `evoray submit`, or give the head's host:6379"
        )
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f'cluster must be "auto", "inline", "local" or host:port, not {address!r}')


def _join(address: str) -> None:
    if address != "auto":
        try:
            # Ray itself would retry a wrong address for minutes.
            socket.create_connection(_host_and_port(address), timeout=5).close()
        except OSError as error:
            raise ClusterError(f"no Ray cluster answers at {address}: {error}") from None
    try:
        init_quietly(address)
    except Exception as error:
        raise ClusterError(f"cannot join the Ray cluster at {address}: {error}") from error


def _require_same_cluster(target: str) -> None:
    if target == "local" or target.startswith("ray://"):
        return
    current = _session()[0]
    (host, port), (current_host, current_port) = _host_and_port(target), _host_and_port(current)
    if port != current_port or host not in (current_host, "localhost", "127.0.0.1"):
        raise ClusterError(
            f"this process is connected to the Ray at {current}, not {target}; "
            'pass `cluster="auto"` to use it, or call ray.shutdown() first'
        )

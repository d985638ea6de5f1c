"""A function and its data, packed once for the object store and unpacked once a worker."""

import io
import pickle
import uuid
from collections import OrderedDict
from typing import Any

import numpy as np

from evoray.cluster.user_code import install_sources, pack_sources
from evoray.errors import ClusterError, InputError

PRIVATE_COPY_BYTES = 32 * 2**20
"""Arrays up to this size are copied, and so writable as they are inline; larger ones are shared."""
KEPT_PARCELS = 2

_unpacked: OrderedDict[str, Any] = OrderedDict()


class Unshippable(InputError):
    """The work holds an object that cannot leave this process."""


class Parcel:
    """Holds only arrays, which Ray hands to a task without copying or parsing them."""

    def __init__(self, work: Any) -> None:
        from ray import cloudpickle

        buffers: list[pickle.PickleBuffer] = []
        try:
            pickled = cloudpickle.dumps(work, protocol=5, buffer_callback=buffers.append)
        except Exception as error:
            raise Unshippable(
                f"cannot send the function to Ray: {_culprit(work)}{error}. "
                'Create that object inside the function, or use cluster="inline"'
            ) from error
        self.key = uuid.uuid4().hex
        parts = [pack_sources(), pickled, *(buffer.raw() for buffer in buffers)]
        self.parts = [np.frombuffer(part, np.uint8) for part in parts]

    def unpack(self) -> Any:
        if self.key not in _unpacked:
            sources, pickled, *buffers = self.parts
            install_sources(sources.tobytes())
            buffers = [b.copy() if b.nbytes <= PRIVATE_COPY_BYTES else b for b in buffers]
            try:
                _unpacked[self.key] = pickle.loads(pickled.data, buffers=buffers)
            except Exception as error:
                raise ClusterError(
                    f"a worker cannot load the function: {error!r}. "
                    "Every node needs the packages that it imports"
                ) from error
            if len(_unpacked) > KEPT_PARCELS:
                _unpacked.popitem(last=False)
        return _unpacked[self.key]


def _culprit(work: Any) -> str:
    """The variable that holds what cannot be pickled, as Ray's own inspection finds it."""
    from ray.util import inspect_serializability

    _, failures = inspect_serializability(work, depth=8, print_file=io.StringIO())
    names = sorted({str(failure.path[-1]) for failure in failures if failure.path})
    return f"it uses {', '.join(map(repr, names))}: " if names else ""

"""What the fitness kernels share."""

import numpy as np
from numba.extending import register_jitable

FAST = {"reassoc", "contract"}
# For what only kernels call: it is cached with them, and compiles sooner with no Python wrapper.
# numba watches only a kernel's own file, so delete __pycache__ after editing a subroutine.
subroutine = register_jitable(fastmath=FAST, error_model="numpy", no_cfunc_wrapper=True)


@subroutine
def unpadded(subset: np.ndarray) -> np.ndarray:
    size = len(subset)
    while subset[size - 1] < 0:
        size -= 1
    return subset[:size]

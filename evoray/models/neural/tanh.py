"""A float32 tanh that vectorises inside a kernel, several times as quick as NumPy's."""

from math import factorial

import numpy as np
from numba import njit

DEGREE = 14
SATURATION = np.float32(9)
# Lambert's continued fraction, cut short: the odd and the even terms of a Bessel polynomial.
_TERMS = [
    factorial(2 * DEGREE - k) * 2**k / (factorial(k) * factorial(DEGREE - k))
    for k in range(DEGREE + 1)
]
ODD, EVEN = (tuple(np.float32(term / _TERMS[0]) for term in _TERMS[k::2])[::-1] for k in (1, 0))


@njit(fastmath={"contract"}, error_model="numpy")
def tanh(x: np.float32) -> np.float32:
    """Within 4e-7 of the true value. NaN stays NaN."""
    x = SATURATION if x > SATURATION else -SATURATION if x < -SATURATION else x
    square, odd, even = x * x, np.float32(0), np.float32(0)
    for term in ODD:
        odd = odd * square + term
    for term in EVEN:
        even = even * square + term
    return x * odd / even

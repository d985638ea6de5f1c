"""The Gram matrix of the rows inside an SVM's margin, kept up to date as rows cross it.

Both the rows and the matrix are held as (row, chunk of columns, lane). Only the lower triangle
counts, and the matrix has a spare row, since its rows are summed in pairs.
"""

import numpy as np

from evoray.models.selection.kernels.common import subroutine
from evoray.models.selection.kernels.simd import LANES, load, store

ROWS_AT_ONCE = 64
MOST_CANCELLATION = 100


@subroutine
def update_gram(
    rows: np.ndarray, inside: np.ndarray, counted: np.ndarray, gram: np.ndarray, peaks: np.ndarray
) -> None:
    """Makes `gram` that of the rows `inside`, where it was that of the rows `counted`.

    Taking out rows that made up most of it would leave their rounding errors, so it is then summed
    afresh. `peaks` is the largest that its diagonal has been since.
    """
    width = len(peaks)
    while True:
        _add_changes(rows, inside, counted, gram, width)
        is_worn = False
        for i in range(width):
            square = gram[i, i // LANES, i % LANES]
            peaks[i] = square if square > peaks[i] else peaks[i]
            is_worn |= peaks[i] > MOST_CANCELLATION * square
        if not is_worn:
            return
        for row in range(len(counted)):
            counted[row] = 0
        for i in range(width):
            peaks[i] = 0
            for j in range(i + 1):
                gram[i, j // LANES, j % LANES] = 0


@subroutine
def _add_changes(
    rows: np.ndarray, inside: np.ndarray, counted: np.ndarray, gram: np.ndarray, width: int
) -> None:
    changed, entered, left = np.empty((2, len(inside) + 1), np.int64), 0, 0
    # Late in a fit few rows change, so eight flags are compared at once.
    now, before = inside.view(np.int64), counted.view(np.int64)
    for eight in range(len(now)):
        if now[eight] != before[eight]:
            for offset in range(8):
                row = changed[0, entered] = changed[1, left] = 8 * eight + offset
                entered += inside[row] > counted[row]
                left += inside[row] < counted[row]
            before[eight] = now[eight]
    for way, total, sign in ((0, entered, 1.0), (1, left, -1.0)):
        for start in range(0, total, ROWS_AT_ONCE):
            stop = start + ROWS_AT_ONCE if start + ROWS_AT_ONCE < total else total
            for i in range(0, width, 2):
                own, lane = i // LANES, i % LANES
                for chunk in range(own + 1):
                    a, b = load(gram, (i, chunk)) * sign, load(gram, (i + 1, chunk)) * sign
                    for k in range(start, stop):
                        at = np.uint64(changed[way, np.uint64(k)])  # Unsigned: no wrapping.
                        x = load(rows, (at, chunk))
                        a, b = a + x * rows[at, own, lane], b + x * rows[at, own, lane + 1]
                    store(gram, (i, chunk), a * sign)
                    store(gram, (i + 1, chunk), b * sign)

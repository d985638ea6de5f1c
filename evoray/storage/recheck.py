"""Whether stored results still hold, told by computing a few of them again.

Every kind of run makes this check before it builds on results that came from the user's code.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

ROUNDING = 1e-6
DEVIATIONS, DEVIATIONS_AT_LAST = 4, 7
"""How far noise may have carried a stored result. A best is the luckiest of many draws."""
FEWEST_ROUNDS, MOST_ROUNDS = 3, 12


class Change(NamedTuple):
    probe: int
    stored: np.ndarray
    fresh: np.ndarray


def find_change(
    stored: Sequence[np.ndarray],
    compute: Callable[[list[int]], Sequence[np.ndarray]],
    first_look: int | None = None,
    slack: float = 0.0,
) -> Change | None:
    """A stored result that differs from fresh ones by more than those differ among themselves.

    `compute` gives the results at some positions of `stored` again; an empty one is a failure.
    The first matters most. If the first `first_look` come out the same, no other is computed.
    """
    everything = list(range(len(stored)))
    largest = max((np.abs(np.nan_to_num(each)).max(initial=0) for each in stored), default=0)
    floor = slack + min(1e-9 * largest, 1e-12)
    fresh: list[list[np.ndarray]] = [[] for _ in stored]
    doubted = wanted = everything[:first_look]
    for rounds in range(1, MOST_ROUNDS + 1):
        for probe, result in zip(wanted, compute(wanted) if wanted else (), strict=True):
            fresh[probe].append(result)
        spreads = [_spread(stored[probe], fresh[probe]) for probe in everything]
        width = DEVIATIONS if rounds < MOST_ROUNDS else DEVIATIONS_AT_LAST
        # A result that moves in steps may repeat itself by chance while the others show noise.
        reach = [width * (spread or max(spreads)) for spread in spreads]
        doubted = [i for i in wanted if not _agrees(stored[i], fresh[i], reach[i], floor)]
        # Among random results, such as timings, one may be a freak.
        if not doubted or (len(doubted) == 1 and doubted[0] > 0 and spreads[doubted[0]]):
            return None
        if rounds >= FEWEST_ROUNDS and doubted == everything and not any(spreads):
            break
        wanted = everything
    return Change(doubted[0], stored[doubted[0]], fresh[doubted[0]][-1])


def _comparable(stored: np.ndarray, fresh: list[np.ndarray]) -> np.ndarray:
    """The fresh results that have numbers where the stored one has, as rows of those numbers."""
    known = np.isfinite(stored)
    alike = [each[known] for each in fresh if np.array_equal(np.isfinite(each), known)]
    return np.array(alike).reshape(len(alike), int(known.sum()))


def _spread(stored: np.ndarray, fresh: list[np.ndarray]) -> float:
    rows = _comparable(stored, fresh)
    return float(np.linalg.norm((rows - rows[0]).std(axis=0, ddof=1))) if len(rows) > 1 else 0.0


def _agrees(stored: np.ndarray, fresh: list[np.ndarray], reach: float, floor: float) -> bool:
    rows, stored = _comparable(stored, fresh), stored[np.isfinite(stored)]
    if np.isclose(rows, stored, ROUNDING, floor).all(axis=1).any():
        return True
    return len(rows) > 1 and bool(np.linalg.norm(rows.mean(axis=0) - stored) <= reach)

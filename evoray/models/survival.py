"""Times to an event that some samples have not had yet: the target, its checks and concordance."""

from typing import Any

import numpy as np

from evoray.datasets.dataset import survival_array
from evoray.errors import InputError

FEWEST_EVENTS = 3
PAIRS_AT_ONCE = 2**22


def survival_target(event: Any, time: Any) -> np.ndarray:
    """Join each sample's `event` flag and follow-up `time` into the `y` of a survival model.

    Returns:
        The structured array that `PanelSurvival` and scikit-survival take.
    """
    return survival_array(*_as_event_and_time(event, time))


def is_survival_target(y: Any) -> bool:
    return isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2


def check_survival(
    y: Any, samples: int, fewest_events: int = FEWEST_EVENTS
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each sample had the event, and when that happened or its follow-up ended."""
    if not is_survival_target(y):
        raise InputError(
            "survival requires y to be a structured array of event and time: "
            "make it with `er.models.survival_target(event, time)`"
        )
    if y.shape != (samples,):
        raise InputError(f"X has {samples} samples but y has {y.size} survival times")
    event, time = _as_event_and_time(*(y[name] for name in y.dtype.names))
    if unknown := int((~np.isfinite(time)).sum()):
        raise InputError(f"{unknown} samples have no survival time: leave them out")
    if negative := int((time < 0).sum()):
        raise InputError(f"{negative} survival times are negative, down to {time.min():g}")
    if event.sum() < fewest_events:
        raise InputError(f"too few events: {event.sum()} samples had one, not {fewest_events}")
    return event, time


def concordance(event: np.ndarray, time: np.ndarray, risk: np.ndarray) -> float:
    """Harrell's C: of the pairs whose order is known, the share where the riskier went first."""
    agreeing, pairs = count_pairs(event, time, risk).sum(axis=1)
    return float(agreeing / pairs) if pairs else float("nan")


def count_pairs(event: np.ndarray, time: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """For each sample, its pairs that the risks order rightly, and those whose order is known."""
    counts, events = np.zeros((2, len(time))), np.flatnonzero(event)
    for first in np.array_split(events, 1 + len(events) * len(time) // PAIRS_AT_ONCE):
        outlived = (time > time[first, None]) | ((time == time[first, None]) & ~event)
        right = outlived * (np.sign(risk[first, None] - risk) + 1) / 2
        for count, pairs in zip(counts, (right, outlived), strict=True):
            count += pairs.sum(axis=0)
            count[first] += pairs.sum(axis=1)
    return counts


def _as_event_and_time(event: Any, time: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        event, time = np.asarray(event, dtype=float), np.asarray(time, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"events are True or False and times are numbers: {error}") from None
    if event.ndim != 1 or event.shape != time.shape:
        raise InputError(f"there are {event.size} events but {time.size} times")
    if (other := ~np.isin(event, (0, 1))).any():
        raise InputError(
            f"an event is 1 or 0, not {event[other][0]:g}; the event comes first, then the time"
        )
    return event == 1, time

"""Progress in words, for a log, a bar and `evoray status` alike."""

import re
from collections.abc import Mapping
from typing import Any

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
UNITS = ("d", 86400), ("h", 3600), ("min", 60), ("s", 1)
LONGEST_TEXT = 400


def printable(text: object) -> str:
    """One line, in which nothing can move a terminal's cursor or change its colours."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def abridged(text: str, most: int = LONGEST_TEXT) -> str:
    """Both ends are kept, since an error's cause is often its last line."""
    text = " ".join(text.split())
    return printable(text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}")


def duration(seconds: float) -> str:
    """In its two largest units, as in 3 h 20 min."""
    left, parts = round(seconds), list[tuple[int, str]]()
    for name, size in UNITS:
        count, left = divmod(left, size)
        parts += [(count, name)] if count or parts else []
    return " ".join(f"{count} {name}" for count, name in parts[:2] if count) or "0 s"


def progress_of(state: Mapping[str, Any]) -> str:
    done, total, unit = state["done"], state.get("total"), state.get("unit")
    if total:
        return f"{done:,}/{total:,} {unit} ({100 * done // total}%)"
    return f"{done:,} {str(unit).removesuffix('s' * (done == 1))}"


def best_of(state: Mapping[str, Any]) -> str:
    is_draw = state.get("noisy") and not state.get("interval")
    doubt = " (infeasible)" if state.get("feasible") is False else " (one draw)" * bool(is_draw)
    return f"{state['value']:.6g}{doubt}"


def summary_of(state: Mapping[str, Any]) -> str:
    """Whichever of these the state has, as in "5/80 evaluations (6%), best 0.3, 2 failed"."""
    has = {name for name, value in state.items() if value is not None}
    parts = [progress_of(state)] if "done" in has else []
    if "current" in has:
        parts.append(f"now {state['current']}")
    if "front" in has:
        parts.append(f"front of {state['front']:,}")
    elif "value" in has:
        parts.append(" ".join(filter(None, ["best", state.get("objective"), best_of(state)])))
    if "failures" in has:
        parts.append(f"{state['failures']:,} failed")
    if "busy" in has and (state.get("workers") or 0) > 1:
        parts.append(f"{state['busy']:,}/{state['workers']:,} workers busy")
    if "stalled" in has:
        parts.append(f"no result for {duration(state['stalled'])}")
    if "seconds_left" in has:
        parts.append(f"about {duration(max(state['seconds_left'], 1))} left")
    return printable(", ".join(parts))

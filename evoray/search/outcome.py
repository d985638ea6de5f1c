"""What an objective returns when it has more to say than its value."""

from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """What an objective returns when it has constraints or metrics besides its value.

    Each argument is a number, a sequence or a dict by name.

    Args:
        value: The objective's value, or values.
        constraints: Inequalities, which are met at or below 0.
        equalities: Equalities, which are met within the search's `tolerance` of 0.
        metrics: Numbers that are only recorded in the history.
    """

    value: Any
    _: KW_ONLY
    constraints: Any = None
    equalities: Any = None
    metrics: Any = None

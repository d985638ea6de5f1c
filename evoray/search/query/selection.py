"""Which evaluations meet conditions such as "<0.1", "2..5" or "adam, sgd", and in what order."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from evoray.errors import InputError
from evoray.search.query.columns import Column, HistoryColumns

ROUNDING = 1e-12
"""By this share, a stored number may differ from the one that is typed for it."""
COMPARISON = re.compile(r"([<>]=?|=|)\s*(.*)", re.S)


def matching(columns: HistoryColumns, conditions: Mapping[str, str]) -> np.ndarray:
    """The positions in `result.ids` that meet the condition of each named column."""
    kept = np.ones(len(columns.result.ids), bool)
    for name, condition in conditions.items():
        if condition.strip():
            kept &= _meeting(columns[name], condition.strip(), name)
    return np.flatnonzero(kept)


def ranked(keys: np.ndarray, first: int, count: int, descending: bool = False) -> np.ndarray:
    """The positions of the `count` keys from rank `first` on. NaN is last, and ties keep order.

    Only those keys are sorted, so a page of a long history costs a few passes over it.
    """
    if first >= len(keys):
        return np.empty(0, int)
    keys = np.fmin(keys * (-1.0 if descending else 1.0), np.inf)
    ranks = [first, min(first + count, len(keys)) - 1]
    low, high = (np.partition(keys, rank)[rank] for rank in ranks)
    between = np.flatnonzero((low <= keys) & (keys <= high))
    before = np.count_nonzero(keys < low)
    return between[keys[between].argsort(kind="stable")][first - before :][:count]


def _meeting(column: Column, condition: str, name: str) -> np.ndarray:
    if condition.startswith("!"):
        return ~_meeting(column, condition[1:].strip(), name)
    if column.labels is not None:
        return np.isin(column.numbers, _named(column.labels, condition))
    try:
        spans = [_span(term.strip()) for term in condition.split(",")]
    except ValueError:
        raise InputError(
            f"cannot filter {name} by {condition!r}: write 3, <0.5, >=10, 1..5 or 1, 2"
        ) from None
    numbers = column.numbers
    return np.logical_or.reduce([(low <= numbers) & (numbers <= high) for low, high in spans])


def _named(labels: Sequence[str], condition: str) -> list[int]:
    """The labels that equal a term or, if none does, hold it. After "=" comes a whole label."""
    if condition.startswith("="):
        return [at for at, label in enumerate(labels) if label.strip() == condition[1:].strip()]
    folded, found = [label.casefold() for label in labels], []
    whole = condition.casefold()
    for term in filter(None, [whole] if whole in folded else map(str.strip, whole.split(","))):
        # Item 7 of a subset is not part of item 17.
        part = re.compile(rf"(?<!\d){term}(?!\d)" if term.isdigit() else re.escape(term))
        test = term.__eq__ if term in folded and not term.isdigit() else part.search
        found += [at for at, label in enumerate(folded) if test(label)]
    return found


def _span(term: str) -> tuple[float, float]:
    """The least and the greatest number that meet a term."""
    low, dots, high = term.partition("..")
    if dots:
        return _around(low.strip() or "-inf")[0], _around(high.strip() or "inf")[1]
    sign, number = COMPARISON.findall(term)[0]
    below, above = _around(number)
    return {
        "<": (-math.inf, math.nextafter(below, -math.inf)),
        "<=": (-math.inf, above),
        ">": (math.nextafter(above, math.inf), math.inf),
        ">=": (below, math.inf),
    }.get(sign, (below, above))


def _around(text: str) -> tuple[float, float]:
    ends = float(text) * (1 - ROUNDING), float(text) * (1 + ROUNDING)
    return min(ends), max(ends)

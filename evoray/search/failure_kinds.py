"""Why evaluations failed, with messages that differ only in their numbers counted as one."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
WITHOUT_NUMBERS = str.maketrans("", "", "0123456789.e+- \t\r\n")
TEXTS_COMPARED = 100


class Reason(NamedTuple):
    reason: str
    evaluations: int
    first: int


def kind_of(reason: str) -> str:
    """A key that reasons share if only their numbers differ."""
    return reason.translate(WITHOUT_NUMBERS)


def commonest_reasons(errors: Mapping[int, str]) -> list[Reason]:
    """From the reason of each evaluation, in the order of their ids."""
    counts, kinds = Counter(errors.values()), defaultdict(list)
    first = dict(zip(reversed([*errors.values()]), reversed([*errors]), strict=True))
    for text in counts:
        kinds[kind_of(text)].append(text)
    found = (
        Reason(_shared_text(texts), sum(map(counts.__getitem__, texts)), first[texts[0]])
        for texts in kinds.values()
    )
    return sorted(found, key=lambda each: -each.evaluations)


def _shared_text(texts: list[str]) -> str:
    """With # for each number that varies."""
    if len(texts) == 1:
        return texts[0]
    pieces = [NUMBER.split(text) for text in texts[:: 1 + len(texts) // TEXTS_COMPARED]]
    if len({*map(len, pieces)}) > 1:
        return NUMBER.sub("#", texts[0])
    places = enumerate(zip(*pieces, strict=True))
    return "".join("#" if place % 2 and len({*alike}) > 1 else alike[0] for place, alike in places)

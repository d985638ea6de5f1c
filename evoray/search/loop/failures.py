"""Telling a region where the objective fails from a broken objective, and from an outage."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from evoray.errors import ObjectiveError
from evoray.search.answers.values import WRONG_COUNT, WRONG_FORMS
from evoray.search.failure_kinds import kind_of
from evoray.search.history import History
from evoray.search.stopping.reporter import WRONG_REPORT
from evoray.spaces import Space

SCOUT_ROUNDS, SCOUTS_A_ROUND = 4, 20
BUG = re.compile(
    rf"(a constraint failed: )?(Name|UnboundLocal|Import|ModuleNotFound|Syntax|Attribute|Type)Error"
    rf"|(a constraint failed: )?({'|'.join(WRONG_FORMS)})"
)
"""Reasons that blame the code and not the point."""
SUSPECT_STREAK, SUSPECT_FAMILIAR_STREAK, SUSPECT_FINAL_STREAK = 20, 200, 3


def require_usable_answers(history: History) -> None:
    """An answer of the wrong form from the start will not mend, and each may have taken hours."""
    paid = history.free
    first, second = (history.errors.get(evaluation, "") for evaluation in (paid, paid + 1))
    may_be_chance = first.startswith(WRONG_COUNT) and not second.startswith(WRONG_COUNT)
    if first.startswith((*WRONG_FORMS, WRONG_REPORT)) and not may_be_chance:
        raise ObjectiveError(first)


def why_nothing_succeeded(history: History) -> str:
    if not history.errors:
        return f"all {history.evaluations} evaluations raised Stopped; one has to run to its end"
    first = history.errors[min(history.errors)]
    return f"all {history.evaluations} evaluations failed. The first: {first}"


def scouts(space: Space, history: History, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Batches that look for a part of the space that works, while that is worth trying."""
    for _ in range(SCOUT_ROUNDS):
        yield _spread(space, rng)
        if history.errors and all(map(BUG.match, history.errors.values())):
            return


def _spread(space: Space, rng: np.random.Generator) -> np.ndarray:
    """Random points have middling sums and no order, so most are pulled elsewhere."""
    points = space.sample(rng, SCOUTS_A_ROUND)
    ordered = points[:, ~space.unordered]
    corners = rng.integers(2, size=(4, ordered.shape[1]))
    diagonal = np.array([0, 0, 0, 1, 1, 1, 0.5, rng.random()])[:, None].repeat(corners.shape[1], 1)
    reach = np.array([0.3, 0.1, 0.01] * 2 + [0.1] * 6)[:, None] * rng.uniform(0.3, 2, (12, 1))
    ordered[:12] += (1 - reach) * (np.vstack([diagonal, corners]) - ordered[:12])
    ordered[12], ordered[13] = np.sort(ordered[12]), np.sort(ordered[13])[::-1]
    points[:, ~space.unordered] = ordered
    return points


class Streak:
    """The failures since the last success, and whether they call for a look at a sound point."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.ids: list[int] = []
        self._cleared = 0
        self._familiar: set[str] = set()

    def note(self, counted: Sequence[int]) -> None:
        """Evaluations, in the order in which they came to count."""
        errors = self._history.errors
        for evaluation in counted if errors else ():
            if evaluation in errors:
                self.ids.append(evaluation)
            elif self.ids:
                self._familiar.update(kind_of(errors[failed]) for failed in self.ids)
                self.ids, self._cleared = [], 0

    def is_suspect(self, ending: bool) -> bool:
        length = len(self.ids)
        if length < max(SUSPECT_FINAL_STREAK, 2 * self._cleared) or self._history.best is None:
            return False
        if kind_of(self._history.errors[self.ids[-1]]) in self._familiar:
            return length >= SUSPECT_FAMILIAR_STREAK
        return ending or length >= SUSPECT_STREAK

    def clear(self) -> None:
        """The objective still works, so these failures come from their points."""
        self._cleared = len(self.ids)
        self._familiar.add(kind_of(self._history.errors[self.ids[-1]]))

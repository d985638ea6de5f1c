"""A search whose loop the user runs."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from evoray.errors import InputError, ObjectiveError, check_count
from evoray.search.choice_guard import ChoiceGuard
from evoray.search.engine import Engine
from evoray.search.outcomes import VIOLATION
from evoray.search.result import Result
from evoray.search.settings import Settings
from evoray.search.values import WRONG_COUNT, WRONG_TYPE, as_outcomes
from evoray.searchers.protocol import Searcher


class Candidate(NamedTuple):
    id: int
    point: Any


class Search:
    """Ask for candidates, evaluate them any way you like, and tell their values in any order.

    >>> while not search.done:
    ...     for candidate in search.ask():
    ...         search.tell(candidate.id, objective(candidate.point))

    The same settings give the same history as `minimize`.
    """

    def __init__(
        self,
        space: Any,
        searcher: str | Searcher = "auto",
        budget: int = 1000,
        seed: int | None = None,
        *,
        maximize: bool = False,
        populations: int = 1,
        noisy: bool = False,
        start: Any = None,
        constrained: bool = False,
    ) -> None:
        self._settings = Settings(
            space, searcher, budget, seed, maximize, populations, noisy, start, constrained
        )
        self._engine = Engine(self._settings)
        self._options = ChoiceGuard(self._settings.space)
        self._unasked: deque[Candidate] = deque()
        self._untold: set[int] = set()
        self._advance()

    @property
    def done(self) -> bool:
        return self._engine.stopped is not None

    def ask(self, n: int | None = None) -> list[Candidate]:
        """Up to `n` candidates, or all that are ready. None are while results are awaited."""
        ready = len(self._unasked)
        count = ready if n is None else min(check_count("n", n), ready)
        asked = [self._unasked.popleft() for _ in range(count)]
        self._untold.update(candidate.id for candidate in asked)
        return asked

    def tell(self, id: int | Iterable[int], value: Any, violation: Any = 0.0) -> None:
        """Give one id's value, or a list of ids and their values. None or NaN is a failure.

        With `constrained=True`, `violation` is how far the point is from feasible.
        """
        ids, values = (list(id), value) if isinstance(id, Iterable) else ([id], [value])
        if len(set(ids) & self._untold) != len(ids):
            raise InputError(f"tell takes ids from ask, each once; not so for {id!r}")
        if not ids:
            return
        told = as_outcomes(0, values, len(ids), self._settings.multi_objective)
        for reason in told.errors.values():
            if reason.startswith((WRONG_COUNT, WRONG_TYPE)):
                raise ObjectiveError(reason)
        violations = np.broadcast_to(np.maximum(violation, 0.0), len(ids))
        if violations.any() and not self._settings.constrained:
            raise InputError("a violation needs Search(..., constrained=True)")
        for row, evaluation in enumerate(ids):
            outcomes = told.renumbered(row, evaluation)
            outcomes.table[0, VIOLATION] = violations[row]
            if np.isnan(violations[row]) and not outcomes.errors:
                outcomes.fail(evaluation, "the violation was nan")
            self._engine.history.record(outcomes)
            self._untold.remove(evaluation)
        self._advance()

    def _advance(self) -> None:
        while True:
            for first, points in self._engine.propose():
                decoded = map(self._options.private, self._settings.space.decode(points))
                self._unasked.extend(Candidate(*pair) for pair in enumerate(decoded, first))
            if not self._engine.commit():
                return

    def result(self) -> Result:
        """The batches that are complete so far."""
        return self._engine.result()

"""A search whose loop the user runs."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from evoray.errors import InputError, ObjectiveError, check_count
from evoray.progress.stage import Stage
from evoray.search.answers.values import WRONG_FORMS, Reader
from evoray.search.choice_guard import ChoiceGuard
from evoray.search.loop.asynchronous import AsynchronousEngine
from evoray.search.loop.engine import Batch
from evoray.search.loop.ordered import OrderedEngine
from evoray.search.outcomes import Outcomes
from evoray.search.own_loop.ledger import Ledger, stored_search
from evoray.search.prior.adopting import adopt_prior
from evoray.search.prior.prior import ADDED
from evoray.search.result import Result
from evoray.search.resume.opening import resumed
from evoray.search.settings import Settings
from evoray.search.stopping.reporter import Reporter
from evoray.search.stopping.rule import Rule
from evoray.searchers.protocol import TOLERANCE, Searcher
from evoray.storage.files import Location

if TYPE_CHECKING:
    import pandas as pd


class Candidate(NamedTuple):
    id: int
    point: Any


class Search:
    """A search whose loop you write: ask for candidates, evaluate them, and tell their values.

    Values may be told in any order. With a seed the search is ordered, and gives the same history
    as `minimize`. Without one it is asynchronous, and gives new points at any time.

    `space`, `searcher`, `budget`, `seed`, `populations`, `noisy`, `start`, `prior`, `objectives`,
    `tolerance`, `allowed` and `asynchronous` are as in `minimize`.

    Args:
        maximize: Look for the highest value.
        constrained: Whether `tell` will get a summed `violation`. An `Outcome` does not need it.
        workers: How many candidates you evaluate at once. By default, the most that you have had
            open.
        run_dir: A folder or storage URL that records every candidate and result. The same call then
            continues the search, also in another process.
        by_hand: Whether the candidates are physical experiments. `auto` then relies on its
            surrogate model, and takes no finite differences.
        reports: Whether you will call `report`. An ordered search without a `run_dir` then hands
            out a large batch in waves, so that later candidates can be stopped.

    Examples:
        >>> while not search.done:
        ...     for candidate in search.ask():
        ...         search.tell(candidate.id, objective(candidate.point))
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
        prior: Any = None,
        objectives: Mapping[str, str] | Sequence[str] | None = None,
        constrained: bool = False,
        tolerance: float = TOLERANCE,
        allowed: Callable[[Any], Any] | None = None,
        asynchronous: bool | None = None,
        workers: int | None = None,
        run_dir: Location | None = None,
        by_hand: bool = False,
        reports: bool = False,
    ) -> None:
        run, seed, asynchronous = resumed(run_dir, seed, asynchronous)
        kind = maximize, populations, noisy, start, constrained, asynchronous
        self._settings = settings = Settings(
            space,
            searcher,
            budget,
            seed,
            *kind,
            objectives=objectives,
            tolerance=tolerance,
            allowed=allowed,
            own_loop=True,
            by_hand=bool(by_hand),
            reports=reports and run_dir is None,
        )
        _ = settings.allowed_space  # A mistake in the test shows before a folder is made.
        adopt_prior(settings, prior, run)
        self._reader = Reader(settings)
        self._workers = None if workers is None else check_count("workers", workers)
        self._most_open = self._workers or 1
        self._options = ChoiceGuard(settings.space)
        self._unasked: deque[Candidate] = deque()
        self._untold: set[int] = set()
        self._reporters: dict[int, Reporter] = {}
        self._rules: dict[int, Rule] = {}
        self._ledger = ledger = None if run_dir is None else Ledger(run_dir, settings)
        kind_of_engine = AsynchronousEngine if settings.asynchronous else OrderedEngine
        self._engine = ledger.engine() if ledger else kind_of_engine(settings)
        if ledger:
            self._most_open = max(self._most_open, ledger.most_open)
            waiting = self._engine.history.waiting
            self._untold.update(id for id in waiting if id < ledger.handed_out)
            self._unasked.extend(self._candidates(waiting[len(self._untold) :]))
            self._fix_rule(waiting)
        self._stage = Stage(settings.budget, "evaluations")
        self._stage.skip(self._told())
        self._inherited = sorted(self._untold)
        """Candidates that an earlier process handed out, and may have died with."""
        self._advance()

    @classmethod
    def load(cls, run_dir: Location, **given: Any) -> Self:
        """Continue the search in `run_dir`, with the arguments that it began with.

        Args:
            run_dir: The search's folder or storage URL.
            **given: A larger `budget`, to extend the search. A folder holds no code, so also pass
                again `allowed`, a `searcher` of your own, or a `space` whose options are objects.
        """
        return cls(**stored_search(run_dir, given) | given, run_dir=run_dir)

    def close(self) -> None:
        """Release the run folder for other processes. Ending this process does the same."""
        if self._ledger:
            self._ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def budget(self) -> int:
        """How many evaluations the search may make in all."""
        return self._settings.budget

    @property
    def open(self) -> list[Candidate]:
        """The candidates that await a result, also those that an earlier process asked for."""
        return self._candidates(sorted(self._untold))

    def _candidates(self, ids: list[int]) -> list[Candidate]:
        points = self._settings.space.decode(self._engine.history.points.take(ids)) if ids else ()
        return [*map(Candidate, ids, map(self._options.private, points))]

    @property
    def done(self) -> bool:
        """Whether the search has ended."""
        return self._engine.stopped is not None

    def ask(self, n: int | None = None) -> list[Candidate]:
        """Return up to `n` candidates, each with an `id` and a `point`.

        The list is empty while the searcher waits for results. Without `n`, it has a candidate for
        each free worker, or else a new batch once the last one has been told. A search that was
        continued from a folder gives its open candidates once more when it has nothing new.
        """
        if (asked := self._hand_out(n)) or not self._inherited:
            return asked
        again = [id for id in self._inherited if id in self._untold]
        self._inherited = again[len(again[:n]) :]
        return self._candidates(again[:n])

    def _hand_out(self, n: int | None) -> list[Candidate]:
        n = None if n is None else check_count("n", n, 0)
        self._require_open()
        if self._engine.asynchronous:
            if n is None and self._workers:
                n = max(self._workers - len(self._untold), 0)
            self._ask_searcher(n)
        ready = len(self._unasked)
        asked = [self._unasked.popleft() for _ in range(ready if n is None else min(n, ready))]
        self._untold.update(candidate.id for candidate in asked)
        if asked and self._ledger:
            self._ledger.note("handed out", until=asked[-1].id + 1)
        return asked

    def _require_open(self) -> None:
        if self._ledger:
            self._ledger.require_open()

    def _ask_searcher(self, n: int | None) -> None:
        if n is None and not (self._untold or self._unasked):
            self._propose(None)
        elif n is not None and n > len(self._unasked):
            self._most_open = max(self._most_open, len(self._untold) + n)
            self._propose(n - len(self._unasked))

    def _propose(self, count: int | None = None) -> None:
        engine, ledger = self._engine, self._ledger
        batches = engine.propose(count, self._most_open)
        if ledger and engine.asynchronous:
            ledger.note("ask", count=count, workers=self._most_open, until=engine.history.admitted)
        for first, points in batches:
            if ledger:
                ledger.note_proposed(Batch(first, points))
            decoded = map(self._options.private, self._settings.space.decode(points))
            self._unasked.extend(Candidate(*pair) for pair in enumerate(decoded, first))
            self._fix_rule(range(first, first + len(points)))

    def _fix_rule(self, ids: Sequence[int]) -> None:
        """In an ordered search, a candidate keeps the stopping rule that it was proposed under."""
        if not self._engine.asynchronous and (rule := self._engine.stopping_rule()):
            self._rules |= dict.fromkeys(ids, rule)

    def report(self, id: int, step: float, value: float) -> bool:
        """Record a candidate's intermediate `value` at a `step`, such as an epoch.

        Returns:
            True if the candidate is hopeless. It is then closed: stop it, and do not `tell` it.
        """
        if id not in self._untold:
            if id in self._engine.history.forecasts:
                return True
            raise InputError(f"report takes the id of a candidate that is yet to be told, not {id}")
        if id not in self._reporters:
            self._reporters[id] = Reporter(int(id), partial(self._rule_for, id))
        if is_hopeless := self._reporters[id].should_stop(step, value):
            self.tell(id, None)
        return is_hopeless

    def _rule_for(self, id: int) -> Rule | None:
        return self._engine.stopping_rule() if self._engine.asynchronous else self._rules.get(id)

    def tell(self, id: int | Iterable[int], value: Any, violation: Any = 0.0) -> None:
        """Record the result of one candidate, or of several.

        Args:
            id: A candidate's id, or a list of ids.
            value: Whatever an objective of `minimize` may return, such as an `Outcome`, or a list
                of those. None or NaN records a failure.
            violation: With `constrained=True`, how far the point is from feasible.
        """
        ids, values = (list(id), value) if isinstance(id, Iterable) else ([id], [value])
        if len(set(ids) & self._untold) != len(ids):
            stopped = any(each in self._engine.history.forecasts for each in ids)
            why = ", which report has stopped" * stopped
            raise InputError(f"tell takes ids from ask, each once; not so for {id!r}{why}")
        if not ids:
            return
        self._take(self._outcomes(ids, values, violation), [])

    def add(self, point: Any, value: Any, violation: float = 0.0) -> int:
        """Record a result for a point that was not asked for, and return its id.

        It costs no budget. The searcher restarts from all known results, and the search is
        asynchronous from then on. `value` and `violation` are as in `tell`.
        """
        numbers, first = self._settings.space.numbers(point), self._engine.history.admitted
        [outcomes] = self._outcomes([first], [value], violation)
        self._take([], [(replace(outcomes, source=ADDED), numbers)])
        return first

    def ask_table(self, n: int | None = None) -> "pd.DataFrame":
        """Like `ask`, but as a sheet with the `id`, the parameters and columns to fill in."""
        return self._sheet([candidate.id for candidate in self._hand_out(n)])

    def open_table(self) -> "pd.DataFrame":
        """The sheet of the `open` candidates, laid out like that of `ask_table`."""
        return self._sheet(sorted(self._untold))

    def _sheet(self, ids: list[int]) -> "pd.DataFrame":
        from evoray.search.own_loop.sheets import blank_sheet  # It loads pandas.

        return blank_sheet(self._engine.history, list(self.result().objectives), ids)

    def tell_table(self, table: Any, *, as_measured: bool = False) -> dict[str, int]:
        """Record the results in a filled-in sheet. Rows without an `id` are added as by `add`.

        Args:
            table: A DataFrame or a file. A row's parameters must match its id, up to rounding.
            as_measured: Accept rows whose parameters differ, in place of the points asked for.

        Returns:
            How many rows were `told`, `added`, `repeated` (known already) and `blank`.
        """
        from evoray.search.own_loop.sheets import Sheet

        news = Sheet(table, self._engine.history, self._settings, self._untold).news(as_measured)
        self._take(news.told, [*news.moved, *news.added])
        told, added = len(news.told) + len(news.moved), len(news.added)
        return {"told": told, "added": added, "repeated": news.repeated, "blank": news.blank}

    def _take(self, told: list[Outcomes], placed: list[tuple[Outcomes, np.ndarray]]) -> None:
        """`placed` are single results, each with the numbers of a point that the user chose."""
        self._require_open()
        history, settings, ledger = self._engine.history, self._settings, self._ledger
        if history.prior:
            for outcomes in *told, *(outcomes for outcomes, _ in placed):
                history.prior.require_alike(outcomes)
        for _, numbers in placed:
            self._require_place_for(numbers)
        for outcomes in told:
            self._rules.pop(outcomes.first, None)
            if reporter := self._reporters.pop(outcomes.first, None):
                reporter.add_to(outcomes)
            if ledger:
                ledger.add(outcomes, history.points.take(outcomes.ids))
            self._engine.record(outcomes)
            self._untold.discard(outcomes.first)
        for outcomes, numbers in placed:
            settings.space.anchor(numbers[None])
            points, marks = settings.space.unscale(numbers[None]), {"exact": [numbers.tolist()]}
            if ledger:
                ledger.add(outcomes, points, restart=True, **marks)
            history.put(outcomes, points)
            self._untold.discard(outcomes.first)
        if placed:
            history.count_finished()
            self._engine = AsynchronousEngine(settings, history)
        if ledger:
            self._stage.update(len(told) + sum(not outcomes.source for outcomes, _ in placed))
            ledger.heartbeat.follow(self._stage)
        self._advance()

    def _told(self) -> int:
        history = self._engine.history
        return history.admitted - len(history.waiting) - history.free

    def _require_place_for(self, numbers: np.ndarray) -> None:
        space, allowed = self._settings.space, self._settings.allowed_space
        if allowed and not allowed.allows(space.unscale(numbers[None]))[0]:
            raise InputError(f"`allowed=` rejects {space.build(numbers[None])[0]!r}")
        if self._engine.in_finals or self._engine.confirmed_from is not None:
            raise InputError(
                "this noisy search is confirming its best point, and takes no others; extend it "
                "with a larger `budget=` first"
            )

    def _outcomes(self, ids: list[int], values: Any, violation: Any) -> list[Outcomes]:
        violations = np.maximum(violation, np.zeros(len(ids))).tolist()
        if any(violations) and not self._settings.constrained:
            raise InputError("a violation needs Search(..., constrained=True)")

        told = self._reader.outcomes(0, values, len(ids))
        singles = [told.single(row, int(evaluation)) for row, evaluation in enumerate(ids)]
        for single, excess in zip(singles, violations, strict=True):
            single.violation = single.violation + excess
            if (reason := single.errors.get(single.first, "")).startswith(WRONG_FORMS):
                raise ObjectiveError(reason)
            if math.isnan(excess) and not reason:
                single.fail(single.first, "the violation was nan")
        return singles

    def _advance(self) -> None:
        if self._engine.asynchronous:
            self._engine.commit()
            self._propose(0)
        else:
            self._propose()
            while self._engine.commit() is not None:
                self._propose()
        if self.done and self._ledger:
            self._ledger.note_stop(self._engine)

    def result(self) -> Result:
        """The result so far. In an ordered search it covers the batches that are complete."""
        return self._engine.result()

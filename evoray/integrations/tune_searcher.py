"""Any evoray searcher as a Ray Tune searcher."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evoray.errors import InputError, check_count, import_extra
from evoray.integrations.open_ended import OpenEnded, TrialOutcome
from evoray.searchers.auto import Auto
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve
from evoray.storage.files import require_format

tune: Any = import_extra("ray.tune", "tune")

from evoray.integrations.tune_spaces import TuneSpace  # noqa: E402

FORMAT = 3
USUAL_BUDGET = 100


class TuneSearcher(tune.search.Searcher):
    """A Ray Tune search algorithm that proposes trials with an evoray searcher.

    Args:
        searcher: A searcher's name, or a configured searcher.
        space: The space. By default the Tuner's `param_space`.
        metric: The metric to optimize, or a list for several objectives. By default the Tuner's.
        mode: "min" or "max", or a list with one for each metric. By default the Tuner's.
        budget: The number of trials to plan for. By default the Tuner's `num_samples`.
        seed: The searcher's seed.

    Examples:
        >>> tune.TuneConfig(search_alg=TuneSearcher("de"), metric="loss", mode="min")
    """

    _metric: Any
    _mode: Any

    def __init__(
        self,
        searcher: str | Searcher = "auto",
        *,
        space: Mapping[str, Any] | None = None,
        metric: str | list[str] | None = None,
        mode: str | list[str] | None = None,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(metric=metric, mode=mode)
        resolve(searcher)
        # Tune takes an attribute named `searcher` for a wrapped Tune searcher.
        self._method, self._config = searcher, space
        self._budget = None if budget is None else check_count("budget", budget)
        seed = None if seed is None else check_count("seed", seed, 0)
        self._seed: Any = np.random.SeedSequence(seed).entropy
        self._events: list[list[Any]] = []
        self._live: tuple[TuneSpace, OpenEnded] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_live": None}

    def set_search_properties(self, metric: Any, mode: Any, config: Any, **spec: Any) -> bool:
        self._metric, self._mode = self._metric or metric, self._mode or mode
        samples = spec.get("num_samples") or 0
        # Tune stands sys.maxsize in for "until the time is up".
        self._budget = self._budget or (samples if 0 < samples < 2**31 else None)
        if not TuneSpace(config or {}).is_empty:
            if self._config is not None and not self._events and self._config is not config:
                return False
            self._config = self._config or config
        return True

    def suggest(self, trial_id: str) -> Any:
        space, engine = self._started()
        point = engine.ask(trial_id)
        self._events.append([trial_id])
        return self.FINISHED if point is None else space.config(point)

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        _, engine = self._started()
        values = [(result or {}).get(metric) for metric, _ in self._goals()]
        losses = None
        if not error and all(value is not None for value in values):
            signs = [-1.0 if mode == "max" else 1.0 for _, mode in self._goals()]
            losses = tuple((np.array(values, dtype=float).ravel() * signs).tolist())
        engine.tell(trial_id, TrialOutcome(losses))
        self._events.append([trial_id, losses])

    def save(self, checkpoint_path: str) -> None:
        """Write what was asked and told, in order; restoring replays it."""
        state = {"format": FORMAT, "seed": self._seed, "budget": self._budget}
        Path(checkpoint_path).write_text(json.dumps(state | {"events": self._events}))

    def restore(self, checkpoint_path: str) -> None:
        state = json.loads(Path(checkpoint_path).read_bytes())
        require_format(checkpoint_path, state["format"], FORMAT)
        self._seed, self._budget, self._events = state["seed"], state["budget"], state["events"]
        self._live = None
        # An older format's losses belong to points that would not be proposed again.
        if state["format"] < (FORMAT if isinstance(resolve(self._method), Auto) else 2):
            self._seed, self._events = self._seed + 1, []

    def _goals(self) -> list[tuple[str, str]]:
        if not self._metric or not self._mode:
            raise InputError(
                "TuneSearcher needs a metric and a mode; Tune's own come only with a param_space"
            )
        if isinstance(self._metric, str):
            return [(self._metric, self._mode)]
        return list(zip(self._metric, self._mode, strict=True))

    def _started(self) -> tuple[TuneSpace, OpenEnded]:
        if self._live is None:
            space = TuneSpace(self._config or {})
            if space.is_empty:
                raise InputError(
                    "nothing to search: param_space takes Tune's domains, and space= evoray's"
                )
            self._budget = self._budget or USUAL_BUDGET
            goals = len(self._goals())
            engine = OpenEnded(space.space(), self._method, self._budget, self._seed, goals)
            for trial, *told in self._events:
                if told:
                    engine.tell(trial, TrialOutcome(told[0] and tuple(told[0])))
                else:
                    engine.ask(trial)
            self._live = space, engine
        return self._live

"""`replay`: a stored search's decisions, made again on one machine and checked."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from evoray.cluster.threads import limit_threads
from evoray.errors import InputError, StorageError
from evoray.search.loop.engine import Batch, Engine
from evoray.search.prior.prior import Prior
from evoray.search.result import Result
from evoray.search.resume.loading import stored_aims
from evoray.search.resume.opening import OWN_LOOP
from evoray.search.resume.playback import Diverged, OrderedPlayback, replayed_engine
from evoray.search.resume.summary import JournalSummary
from evoray.search.settings import Settings
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve
from evoray.storage.files import Location
from evoray.storage.folder import RunFolder


def replay(
    run_dir: Location,
    searcher: str | Searcher | None = None,
    allowed: Callable[[Any], Any] | None = None,
) -> Result:
    """Run a stored search's searcher again, and check that it proposes every recorded point.

    The journal stands in for the objective, so nothing is evaluated or written.

    Args:
        run_dir: The search's folder or storage URL.
        searcher: The searcher, if it is neither built in nor an installed plugin.
        allowed: The search's `allowed` test, if it had one.

    Returns:
        The replayed search.
    """
    stored, run = Result.load(run_dir), RunFolder(run_dir)
    summary = JournalSummary.of(run.journal, stored.space.dim, prior := Prior.stored_in(run))
    if not summary.budgets:
        raise StorageError(f"{run.location} has nothing to replay yet")
    arguments = stored_arguments(run, searcher, allowed)
    own_loop = run.settings.get(OWN_LOOP, False)
    settings = Settings(stored.space, budget=summary.budgets[-1][1], own_loop=own_loop, **arguments)
    settings.start = np.array(run.settings["start"]).reshape(-1, stored.space.dim)
    settings.space, settings.prior = stored.space, prior
    try:
        with limit_threads(1):
            engine = _played(summary, settings, stored)
    except Diverged as error:
        raise StorageError(
            f"{run.location} does not replay: from evaluation {error.evaluation} on, "
            f"{settings.searcher!r} proposes other points, as it may under another release or "
            f"processor{', or with another `allowed=`' if allowed else ''}"
        ) from None
    engine.halt(stored.stopped)
    return engine.result()


def stored_arguments(run: RunFolder, searcher: Any, allowed: Any) -> dict[str, Any]:
    """How a run searched. Its code is for the caller to give."""
    if (allowed is None) == run.settings.get("allowed", False):
        way = (
            "without `allowed=`" if allowed else "with a test of its points; pass it as `allowed=`"
        )
        raise InputError(f"{run.location} was run {way}")
    names = "seed", "maximize", "populations", "noisy", "constrained"
    code = {"searcher": searcher or _searcher_from(run.settings["searcher"]), "allowed": allowed}
    plain = {name: run.settings[name] for name in names}
    return plain | {"by_hand": run.settings.get("by_hand", False)} | stored_aims(run) | code


def _played(summary: JournalSummary, settings: Settings, stored: Result) -> Engine:
    if summary.asynchronous:
        return replayed_engine(summary, settings)
    playback = OrderedPlayback(summary, settings)
    engine, finals = playback.engine, summary.early_finals
    while not engine.stopped and engine.history.committed < len(stored.ids):
        if finals and _reaches(engine, finals["first"]):
            engine.halt(finals["reason"])
            engine.begin_finals(finals["count"])
        for first, points in engine.propose():
            # Beyond the start of early finals, the ids went to other points.
            room = finals["first"] - first if finals and not engine.in_finals else len(points)
            playback.answer(Batch(first, points[: max(room, 0)]))
        if engine.commit() is None and not (finals and _reaches(engine, finals["first"])):
            break
    return engine


def _reaches(engine: Engine, evaluation: int) -> bool:
    history = engine.history
    return not engine.in_finals and history.finished_until(history.admitted) >= evaluation


def _searcher_from(label: str) -> Searcher:
    """From its repr, whose settings are read as plain values and never run."""
    try:
        call: Any = ast.parse(label, mode="eval").body
        settings = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
        return resolve(call.func.id, **settings)
    except (SyntaxError, ValueError, AttributeError, InputError):
        raise InputError(f"{label} is not an installed searcher; pass it as `searcher=`") from None

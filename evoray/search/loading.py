"""The result of a search from its run folder, finished or not."""

import os

import numpy as np

from evoray.errors import StorageError
from evoray.search import stored
from evoray.search.history import History
from evoray.search.result import Result
from evoray.search.space_files import space_from
from evoray.storage.folder import RunFolder


def load_run(run_dir: str | os.PathLike[str]) -> Result:
    """Read a search from its folder. It takes no lock, so the search may still be running.

    Options of a Choice that JSON cannot hold come back as text.
    """
    run = RunFolder.read(run_dir)
    if run.kind != "search":
        raise StorageError(
            f"{run.location} holds a run of kind {run.kind!r}, not a search; "
            "`evoray report` shows any kind"
        )
    settings = run.settings
    space = space_from(settings["space"])
    space = space.anchored(np.array(settings["start"]).reshape(-1, space.dim))
    survey = stored.Survey.of(run.journal)
    stop = survey.stop or {"reason": "running" if run.in_use() else "interrupted"}
    # A search that was cut short may have journalled evaluations beyond a gap; show them too.
    limit = None if stop["reason"] == "interrupted" else stop.get("evaluations")
    history = History(space, settings["maximize"], settings["constrained"])
    stored.adopt(history, run.journal, survey, survey.epoch + 1, limit)
    ending = stop["reason"], stop.get("confirmed_from")
    return Result(history, settings["searcher"], settings["seed"], *ending, settings["noisy"])

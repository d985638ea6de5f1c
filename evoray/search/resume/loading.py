"""A search's history from its run folder, finished or not."""

from typing import Any

import numpy as np

from evoray.search.history import History
from evoray.search.resume import records
from evoray.spaces.files import space_from
from evoray.storage.folder import RunFolder


def read_history(run: RunFolder) -> tuple[History, dict[str, Any]]:
    """The history, and the event that ended it. Options that JSON cannot hold come back as text."""
    settings = run.settings
    space = space_from(settings["space"])
    space = space.anchored(np.array(settings["start"]).reshape(-1, space.dim))
    summary = records.JournalSummary.of(run.journal)
    stop = summary.stop or {"reason": "running" if run.in_use() else "interrupted"}
    # A search that was cut short may have journalled evaluations beyond a gap; show them too.
    limit = None if stop["reason"] == "interrupted" else stop.get("evaluations")
    history = History(space, settings["maximize"], settings["constrained"])
    records.adopt(history, run.journal, summary, summary.epoch + 1, limit)
    return history, stop

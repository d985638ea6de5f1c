"""Following a search from another process, as it goes."""

from typing import Any

from evoray.search.history import History
from evoray.search.result import Result
from evoray.search.resume.loading import HistoryReader
from evoray.storage.files import Location


class Follower:
    """It only reads. Its results share their arrays, so one thread at a time may use them."""

    def __init__(self, location: Location) -> None:
        self.run = Result.open(location)
        self._reader = HistoryReader(self.run)
        self._state: Any = None

    def refresh(self) -> Result:
        """The search as it stands, from the bytes that are new; the same object if none are."""
        run = Result.open(self.run.location)
        if (run.created, run.settings) != (self.run.created, self.run.settings):
            self.run, self._reader = run, HistoryReader(run)
        arguments = self._reader.read()
        if (state := (arguments, self.history.evaluations, self.budget)) != self._state:
            self._state, self._result = state, Result(**arguments)
        return self._result

    @property
    def history(self) -> History:
        return self._reader.history

    @property
    def budget(self) -> int | None:
        return self._reader.summary.budget

    @property
    def handed_out(self) -> int:
        """In a search by ask and tell, how many candidates await a result."""
        summary = self._reader.summary
        return sum(id < summary.handed_out for id in summary.untold)

    @property
    def damaged(self) -> int:
        """How many damaged records were skipped."""
        return self._reader.journal.damaged

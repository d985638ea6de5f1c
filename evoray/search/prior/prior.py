"""Earlier results as a search holds them, and as its run folder does."""

import io
import json
from dataclasses import dataclass

import numpy as np

from evoray.errors import ObjectiveError, StorageError
from evoray.search.answers.columns import CONSTRAINT, EQUALITY, of_kind
from evoray.search.answers.parts import described
from evoray.search.outcomes import Outcomes
from evoray.storage.fingerprints import fingerprint
from evoray.storage.folder import RunFolder

PRIOR_FILE = "prior.npz"
ARRAYS = "numbers", "starts", "guides", "guide_losses", "anchors"
PRIOR, ADDED = "prior", "added"
"""Where the rows of a history came from, if the search did not ask for them."""


@dataclass
class Prior:
    numbers: np.ndarray
    """The rows that hold as they are, in the space's own numbers."""
    outcomes: Outcomes
    starts: np.ndarray
    """Points to evaluate first, in the same numbers: what the rows promise but do not prove."""
    guides: np.ndarray
    """Points of the cube, best first, for the rows whose values may not hold any more."""
    guide_losses: np.ndarray
    anchors: np.ndarray
    """Those of the numbers and starts that must come back from the cube without rounding."""
    counts: dict[str, int]
    _is_confirmed = False

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.numbers, self.outcomes.values, self.guides)

    def require_alike(self, fresh: Outcomes) -> None:
        """Beside rows with more to them, every new evaluation would count as failed."""
        if self._is_confirmed or not len(self.numbers):
            return
        earlier, succeeded = self.outcomes, np.flatnonzero(fresh.succeeded)
        for count in np.isfinite(fresh.values[succeeded[:1]]).sum(axis=1).tolist():
            if count != earlier.values.shape[1]:
                raise ObjectiveError(
                    f"the objective gives {count} values, and `prior=` has "
                    f"{earlier.values.shape[1]} for each point; name the columns in `objectives=`"
                )
        if (np.broadcast_to(fresh.violation, len(fresh))[succeeded] == 0).any():
            for key in sorted({*of_kind(earlier.keys, CONSTRAINT, EQUALITY)} - {*fresh.keys}):
                raise ObjectiveError(
                    f"`prior=` has the {described(key)}, which the objective does not give. If "
                    "it no longer applies, pass the prior as a table without that column"
                )
            self._is_confirmed = True

    def store(self, run: RunFolder) -> None:
        outcomes, content = self.outcomes, io.BytesIO()
        details = {"keys": outcomes.keys, "statuses": outcomes.statuses, **outcomes.details()}
        np.savez(
            content,
            **{name: getattr(self, name) for name in ARRAYS},
            values=outcomes.values,
            violation=outcomes.violation,
            parts=outcomes.numbers,
            details=np.frombuffer(json.dumps(details | {"counts": self.counts}).encode(), np.uint8),
        )
        run.write_bytes(PRIOR_FILE, content.getvalue())

    @classmethod
    def stored_in(cls, run: RunFolder) -> "Prior | None":
        if not (run.settings.get(PRIOR) and run.exists(PRIOR_FILE)):
            return None
        content = run.read_bytes(PRIOR_FILE)
        try:
            arrays = dict(np.load(io.BytesIO(content)))
        except Exception as error:  # NumPy and zipfile each have errors of their own.
            raise StorageError(f"{run.location}: {PRIOR_FILE} is damaged: {error}") from None
        details = json.loads(arrays["details"].tobytes())
        outcomes = Outcomes(0, arrays["values"], 0.0, np.nan, arrays["violation"], source=PRIOR)
        outcomes.keys, outcomes.numbers = tuple(details["keys"]), arrays["parts"]
        outcomes.statuses = {int(id): status for id, status in details["statuses"].items()}
        outcomes.restore(details)
        own = {name: arrays[name] for name in ARRAYS}
        return cls(outcomes=outcomes, counts=details["counts"], **own)

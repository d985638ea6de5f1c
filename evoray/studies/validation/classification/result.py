"""Several classifiers' results on the same unseen samples."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evoray.storage.kinds import RunResult
from evoray.studies.validation.results import ClassEvaluation


@dataclass(frozen=True, eq=False, repr=False)
class Classification(RunResult):
    """What `classify` returns.

    Attributes:
        notes: Cautions about the data and the scores.
    """

    kind, file = "classify", "classification.json"

    source: str
    test_source: str | None
    """The test set's file, or None for cross-validation."""
    evaluations: dict[str, ClassEvaluation]
    """Each model's evaluation by its name, from the highest balanced accuracy down."""
    notes: list[str]

    @property
    def best(self) -> str:
        """The name of the model with the highest balanced accuracy."""
        return next(iter(self.evaluations))

    @property
    def chance(self) -> float:
        """The balanced accuracy of guessing."""
        return self.evaluations[self.best].chance

    @property
    def protocol(self) -> str:
        first = self.evaluations[self.best]
        samples = f"{len(first.samples):,} samples"
        if self.test_source is not None:
            return f"Trained on {self.source}, tested on {samples} of {self.test_source}."
        design = f"{first.repeats} x {first.folds}-fold cross-validation"
        design = first.protocol.capitalize() if first.cohorts else design
        grouped = "" if first.groups is None else ", with groups kept whole"
        return f"{design} on the {samples} of {self.source}{grouped}."

    @property
    def table(self) -> pd.DataFrame:
        """One row per model; `low` and `high` are the balanced accuracy's 95% interval."""
        rows = {}
        for name, evaluation in self.evaluations.items():
            low, high = evaluation.intervals["balanced_accuracy"]
            rows[name] = {"balanced_accuracy": 0, "low": low, "high": high} | evaluation.scores
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    @property
    def predictions(self) -> pd.DataFrame:
        """Every model's answer for every unseen sample."""
        frames = {name: evaluation.predictions for name, evaluation in self.evaluations.items()}
        return pd.concat(frames, names=["model"]).reset_index("model").reset_index(drop=True)

    def summary(self) -> dict[str, Any]:
        """The headline figures, as plain values."""
        return {
            "source": self.source,
            "test_source": self.test_source,
            "protocol": self.protocol,
            "best": self.best,
            "models": {name: each.summary() for name, each in self.evaluations.items()},
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"{self.protocol}\n{self.table.round(3)}"


load_classification = Classification.load
"""`load_classification(run_dir)` returns the `Classification` of a `classify` run."""

"""A model's predictions for new samples and, if their outcomes are known, its scores."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evoray.storage.kinds import RunResult
from evoray.storage.plain import plain
from evoray.studies.validation.metrics.intervals import Estimate
from evoray.studies.validation.results import ClassEvaluation, Evaluation


@dataclass(frozen=True, eq=False)
class Prediction(RunResult):
    """What `predict` returns.

    Attributes:
        table: One row per sample. Classes have `predicted` and a `probability_` column for each
            class, numbers have `predicted`, and survival has `risk` and `risk_group`. Where they
            apply, there are also the outcome (`label`; `observed`; `time` and `event`) and
            `training_sample`.
        training_samples: The training id of each sample that the model was fitted on, by new id.
        notes: Cautions about the cohort.
        prevalence: The share of each class that the probabilities assume.
        evaluation: If the outcome is known, the evaluation on the samples that are new.
        genes: For a panel, each `gene`, its `symbol`, and the cohort's `probes` that stood for it.
        aligned: Whether the cohort was aligned to the training data.
    """

    kind, file = "predict", "prediction.json"

    table: pd.DataFrame
    training_samples: dict[str, str]
    notes: tuple[str, ...]
    prevalence: dict[str, float]
    evaluation: Evaluation | None
    outcome: str = "classes"
    source: str = ""
    model: str = ""
    genes: pd.DataFrame = field(default_factory=pd.DataFrame)
    aligned: bool = False

    @property
    def scores(self) -> dict[str, Estimate]:
        """Each metric with its 95% interval."""
        return self.evaluation.estimates if self.evaluation else {}

    @property
    def confusion(self) -> pd.DataFrame | None:
        """For classes, the scored samples by true and predicted class."""
        if not isinstance(self.evaluation, ClassEvaluation):
            return None
        return self.evaluation.confusion.astype(int).rename_axis(index="label", columns=None)

    @property
    def scored(self) -> int:
        return len(self.evaluation.samples) if self.evaluation else 0

    @property
    def correct(self) -> int:
        return 0 if self.confusion is None else int(np.trace(self.confusion))

    def summary(self) -> dict[str, Any]:
        """The predictions and the scores, as plain values."""
        result: dict[str, Any] = {
            "predictions": self.table.reset_index().to_dict("records"),
            "training_samples": self.training_samples,
            "outcome": self.outcome,
            "aligned": self.aligned,
        }
        if self.evaluation:
            about_folds = "samples", "cohorts", "folds", "repeats", "seed"
            facts = self.evaluation.summary().items()
            result |= {name: value for name, value in facts if name not in about_folds}
            result["scored"] = self.scored
        if self.confusion is not None:
            result |= {"correct": self.correct, "confusion": self.confusion.to_dict("index")}
        return plain(result | {"prevalence": self.prevalence, "notes": list(self.notes)})

"""A second data set, made ready to test models that were fitted on the first."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed, text_index
from evoray.errors import InputError
from evoray.models.validation import check_groups
from evoray.studies.cohort_checks import check_same_scale, class_positions, match_genes
from evoray.studies.evaluation import class_scores
from evoray.studies.evaluation_result import Evaluation
from evoray.studies.training_record import TrainingRecord


@dataclass(frozen=True)
class Holdout:
    """The test samples that are new and of a known class, with the training data's columns."""

    X: pd.DataFrame
    truth: np.ndarray
    groups: np.ndarray | None
    notes: list[str]

    @classmethod
    def of(cls, test: Dataset, training: Dataset, scale_stated: bool = False) -> "Holdout":
        if test.kind != training.kind:
            raise InputError(
                f"{training.source} is {training.kind} data, and {test.source} is {test.kind} data"
            )
        classes, labels = pd.Index(np.unique(training.require_labels())), test.require_labels()
        record = TrainingRecord.of(training, [])
        X = test.X
        notes: list[str] = []
        if test.kind == "table":
            any_model = SimpleNamespace(feature_names_in_=training.X.columns)
            X, notes = match_genes(any_model, record, test)
            check_same_scale(record, test, X, scale_stated)

        truth = class_positions(text_index(classes), text_index(labels))
        reasons = {
            "used in training": X.index.isin(list(record.recognise(X))),
            f"of none of the training classes ({listed(classes)})": truth < 0,
        }
        if training.groups is not None and test.groups is not None:
            reasons["from a group that is also in training"] = np.asarray(
                test.groups.isin(training.groups)
            )
        kept = np.ones(len(X), bool)
        for reason, rows in reasons.items():
            if len(dropped := X.index[rows & kept]):
                notes.append(f"{len(dropped)} test samples left out, {reason}: {listed(dropped)}")
            kept &= ~rows
        if not kept.any():
            raise InputError(f"no sample of {test.source} can be scored: {'; '.join(notes)}")
        groups = None if test.groups is None else check_groups(test.groups[kept], int(kept.sum()))
        return cls(X[kept], truth[kept], groups, notes)

    def evaluate(self, name: str, fitted: Any, positive: Any, seed: int) -> Evaluation:
        """Score a fitted model, as one repeat of one fold."""
        scores, has_probabilities = class_scores(fitted, self.X)
        return Evaluation(
            model=name,
            seed=seed,
            classes=fitted.classes_.tolist(),
            positive=positive,
            samples=list(text_index(self.X.index)),
            truth=self.truth,
            groups=self.groups,
            fold_of=np.zeros((1, len(self.X)), int),
            predicted=pd.Index(fitted.classes_).get_indexer(fitted.predict(self.X))[None],
            class_scores=None if scores is None else scores[None],
            has_probabilities=has_probabilities,
            picked=None,
        )

"""A classifier's predictions for unseen samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evoray.studies.validation.metrics.classes import (
    balanced_accuracy_influence,
    confusion_counts,
    estimate_metrics,
)
from evoray.studies.validation.metrics.intervals import Estimate, count_units, proportion
from evoray.studies.validation.metrics.refitting import LEAST_FOR_CONCORDANCE, extended, headroom
from evoray.studies.validation.results.base import Evaluation

SAMPLES_PER_BIN, FEWEST_BINS, MOST_BINS = 15, 3, 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassEvaluation(Evaluation):
    """`truth` and `predicted` are indices into `classes`."""

    metric, metric_name = "balanced_accuracy", "balanced accuracy"
    by_sample = Evaluation.by_sample | {"class_scores": 1}

    outcome: str = "classes"
    classes: list[Any]
    positive: Any
    """The class that sensitivity, precision, F1 and AUC refer to; None for means over classes."""
    class_scores: np.ndarray | None
    """(repeats, samples, classes): probabilities, or else the model's decision values."""
    has_probabilities: bool

    @property
    def chance(self) -> float:
        return 1 / len(self.classes)

    @property
    def class_sizes(self) -> dict[Any, int]:
        counts = np.bincount(self.truth, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @property
    def composition(self) -> str:
        if len(self.classes) > 12:
            return f"{len(self.classes)} classes"
        coded = any(str(name).lstrip("-")[:1].isdigit() for name in self.classes)
        sizes = self.class_sizes.items()
        return ", ".join(f"{size:,} {'of class ' * coded}{name}" for name, size in sizes)

    @property
    def bands(self) -> pd.Series:
        order = np.argsort(self.truth, kind="stable")
        return pd.Series(np.array(self.classes)[self.truth[order]], order)

    @property
    def confusion(self) -> pd.DataFrame:
        """Samples by true class (rows) and predicted class, averaged over the repeats."""
        counts = confusion_counts(self.truth, self.predicted, len(self.classes)).mean(axis=0)
        rows, columns = pd.Index(self.classes, name="true"), pd.Index(self.classes)
        return pd.DataFrame(counts, rows, columns.rename("predicted"))

    @property
    def recall(self) -> dict[Any, float]:
        """The share of each class that was called correctly, whichever class is positive."""
        counts = self.confusion
        return (pd.Series(np.diag(counts), self.classes) / counts.sum(axis=1)).to_dict()

    @property
    def roc(self) -> pd.DataFrame:
        """ROC points of all repeats, for the positive class or else each against the rest."""
        from sklearn.metrics import roc_curve  # Slow to import, and every report loads this file.

        rows = []
        for name, member, scores in self._against_the_rest():
            rows += [(name, *point) for point in zip(*roc_curve(member, scores)[:2], strict=True)]
        return pd.DataFrame(rows, columns=["class", "false_positive_rate", "true_positive_rate"])

    @property
    def precision_recall(self) -> pd.DataFrame:
        """Points of the precision-recall curves, as for `roc`."""
        from sklearn.metrics import precision_recall_curve

        rows = []
        for name, member, scores in self._against_the_rest():
            curve = precision_recall_curve(member, scores, drop_intermediate=True)[:2]
            rows += [(name, *point) for point in zip(*curve, strict=True)]
        return pd.DataFrame(rows, columns=["class", "precision", "recall"])

    @property
    def calibration(self) -> pd.DataFrame:
        """In equally large bins: the mean probability, and the class's share with its interval."""
        count, rows = len(self.samples), []
        bins = int(np.clip(count // SAMPLES_PER_BIN, FEWEST_BINS, MOST_BINS))
        units = count_units(np.ones(count, bool), self.groups)
        for name, member, scores in self._against_the_rest() if self.has_probabilities else ():
            bin_of = np.searchsorted(np.quantile(scores, np.arange(1, bins) / bins), scores)
            for inside in (bin_of == each for each in np.unique(bin_of)):
                share = proportion(member[inside].mean(), units * inside.mean())
                rows.append((name, count * inside.mean(), scores[inside].mean(), *share))
        columns = ["class", "samples", "probability", "observed", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    def _against_the_rest(self) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        for index, name in enumerate(self.classes):
            member = np.tile(self.truth == index, self.repeats)
            shown = self.positive in (None, name) and 0 < member.sum() < len(member)
            if shown and self.class_scores is not None:
                yield name, member, self.class_scores[..., index].ravel()

    def _headline(self) -> tuple[Estimate, np.ndarray]:
        return self.estimates[self.metric], balanced_accuracy_influence(self.truth, self.predicted)

    def _consensus(self) -> np.ndarray:
        votes = (self.predicted[..., None] == np.arange(len(self.classes))).sum(axis=0)
        return votes.argmax(axis=1)

    def _estimates(self) -> dict[str, Estimate]:
        positive = None if self.positive is None else self.classes.index(self.positive)

        def estimate(scores: np.ndarray | None) -> dict[str, Estimate]:
            answers = self.truth, self.predicted, scores
            return estimate_metrics(*answers, len(self.classes), positive, *self.sampling)

        estimates = estimate(self.class_scores)
        if self.class_scores is not None and self.folds > 1:
            # The AUC is a concordance. The wider intervals of the other scores need no room.
            room = headroom(lambda s: estimate(s)["auc"], self.class_scores, LEAST_FOR_CONCORDANCE)
            estimates["auc"] = extended(estimates["auc"], room, best=1)
        return estimates

    def _prediction_columns(self) -> dict[str, np.ndarray]:
        names = np.array(self.classes, dtype=object)
        columns = {"label": names[self.truth], "predicted": names[self.predicted]}
        if self.class_scores is not None:
            prefix = "probability" if self.has_probabilities else "score"
            for index, name in enumerate(self.classes):
                columns[f"{prefix}_{name}"] = self.class_scores[..., index]
        return columns

    def _facts(self) -> dict[str, Any]:
        return {"positive": self.positive, "recall": self.recall, "classes": self.class_sizes}

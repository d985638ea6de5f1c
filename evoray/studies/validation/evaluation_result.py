"""A cross-validated model's predictions for unseen samples, and the tables drawn from them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evoray.storage.kinds import RunResult
from evoray.storage.plain import plain
from evoray.studies.validation.metrics import Estimate, confusion_counts, estimate_metrics

# Each sample also trains the models that judge the others, so binomial intervals are too narrow.
FOLD_DEPENDENCE = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(RunResult):
    """What `evaluate` returns. Classes are held as indices into `classes`."""

    kind, also_in, file = "evaluate", ("select",), "evaluation.json"

    model: str
    seed: int
    classes: list[Any]
    positive: Any
    """The class that sensitivity, precision, F1 and AUC refer to; None for means over classes."""
    samples: list[str]
    truth: np.ndarray
    groups: np.ndarray | None
    fold_of: np.ndarray
    """(repeats, samples): the fold in which each sample was held out."""
    predicted: np.ndarray
    """(repeats, samples)."""
    class_scores: np.ndarray | None
    """(repeats, samples, classes): probabilities, or else the model's decision values."""
    has_probabilities: bool
    picked: list[list[str]] | None
    """The genes picked in each fold, if the model selects genes."""

    @property
    def scores(self) -> dict[str, float]:
        """Each metric, on the pooled predictions of a repeat, averaged over the repeats."""
        return {name: estimate.value for name, estimate in self.estimates.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals. Repeats do not narrow them: only more samples, or groups, do."""
        return {name: (low, high) for name, (_, low, high) in self.estimates.items()}

    @property
    def chance(self) -> float:
        """The balanced accuracy of guessing."""
        return 1 / len(self.classes)

    @property
    def folds(self) -> int:
        return int(self.fold_of.max()) + 1

    @property
    def repeats(self) -> int:
        return len(self.fold_of)

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The (training rows, test rows) of each fold; scikit-learn takes them as `cv`."""
        from evoray.models.folds import as_splits

        return as_splits(self.fold_of)

    @property
    def table(self) -> pd.DataFrame:
        """Columns value, low and high, by metric."""
        frame = pd.DataFrame(list(self.estimates.values()), index=list(self.estimates))
        return frame.rename_axis("metric")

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
        for index, name in enumerate(self.classes):
            member = np.tile(self.truth == index, self.repeats)
            shown = self.positive in (None, name) and 0 < member.sum() < len(member)
            if shown and self.class_scores is not None:
                false, true, _ = roc_curve(member, self.class_scores[..., index].ravel())
                rows += [(name, *point) for point in zip(false, true, strict=True)]
        return pd.DataFrame(rows, columns=["class", "false_positive_rate", "true_positive_rate"])

    @property
    def predictions(self) -> pd.DataFrame:
        """One row for each sample and repeat, from the model that had not seen the sample."""
        names = np.array(self.classes, dtype=object)
        columns = {
            "sample": self.samples * self.repeats,
            "repeat": np.repeat(np.arange(self.repeats), len(self.samples)),
            "fold": self.fold_of.ravel(),
            "label": np.tile(names[self.truth], self.repeats),
            "predicted": names[self.predicted.ravel()],
        }
        if self.class_scores is not None:
            prefix = "probability" if self.has_probabilities else "score"
            for index, name in enumerate(self.classes):
                columns[f"{prefix}_{name}"] = self.class_scores[..., index].ravel()
        return pd.DataFrame(columns).infer_objects()

    @property
    def gene_frequencies(self) -> pd.Series:
        """The share of folds that picked each gene, the most often picked first."""
        picked = self.picked or []
        counts = Counter(gene for genes in picked for gene in genes).most_common()
        shares = pd.Series({gene: count / len(picked) for gene, count in counts}, dtype=float)
        return shares.rename("frequency").rename_axis("gene")

    def summary(self) -> dict[str, Any]:
        counts = np.bincount(self.truth, minlength=len(self.classes))
        return plain(
            {
                "scores": self.scores,
                "intervals": self.intervals,
                "chance": self.chance,
                "positive": self.positive,
                "recall": self.recall,
                "classes": dict(zip(self.classes, counts, strict=True)),
                "samples": len(self.samples),
                "groups": None if self.groups is None else len(set(self.groups)),
                "folds": self.folds,
                "repeats": self.repeats,
                "seed": self.seed,
            }
        )

    def __repr__(self) -> str:
        value, low, high = self.estimates["balanced_accuracy"]
        return f"Evaluation(balanced accuracy {value:.3f}, 95% interval {low:.3f} to {high:.3f})"

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        positive = None if self.positive is None else self.classes.index(self.positive)
        return estimate_metrics(
            self.truth,
            self.predicted,
            self.class_scores,
            len(self.classes),
            positive,
            self.groups,
            FOLD_DEPENDENCE if self.folds > 1 else 1.0,  # A test set trains nothing.
        )


load_evaluation = Evaluation.load

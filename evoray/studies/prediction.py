"""Applying a run's model to new samples, and scoring it on a second cohort."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed, text_index
from evoray.errors import InputError, StorageError
from evoray.models.prevalence import balanced_part, reweighted, shares
from evoray.models.saving.files import MODEL_IN_RUN, from_bytes, load, to_bytes
from evoray.models.validation import as_input_errors, check_groups
from evoray.storage.folder import RunFolder
from evoray.storage.spreadsheets import to_csv
from evoray.studies.cohort_checks import check_same_scale, class_positions, match_genes, panel_genes
from evoray.studies.evaluation import class_scores
from evoray.studies.metrics import Estimate, confusion_counts, estimate_metrics
from evoray.studies.panel_export import panel_table, reference_table
from evoray.studies.positive import positive_class
from evoray.studies.shift import MOST_EFFECT, measure_shift
from evoray.studies.training_record import TrainingRecord

RECORD_IN_RUN = "training.evoray"


def store_model(run: RunFolder, model: Any, data: Dataset, positive: Any = None) -> None:
    """Put a model that was fitted on `data` into a run, with what `predict` checks against."""
    record = TrainingRecord.of(data, panel_genes(model), positive)
    run.write_bytes(RECORD_IN_RUN, to_bytes(vars(record)))
    run.write_bytes(MODEL_IN_RUN, to_bytes(model))
    if panel_genes(model):
        run.write_bytes("panel.csv", to_csv(panel_table(model, positive, data.gene_names)).encode())
        if len(reference := reference_table(model)):
            run.write_bytes("reference_genes.csv", to_csv(reference).encode())


@dataclass(frozen=True)
class Prediction:
    """Attributes:
    table: A row a sample: `predicted`, a `probability_` column a class, and where they apply,
        `label` and `training_sample`.
    training_samples: New id to training id, for the samples that the model was fitted on.
    scores: With labels, each metric and its 95% interval, on the samples that are new.
    scored: How many samples the scores rest on; `correct` of them were predicted rightly.
    prevalence: The share of each class that the probabilities assume.
    """

    table: pd.DataFrame
    training_samples: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    scores: dict[str, Estimate] = field(default_factory=dict)
    confusion: pd.DataFrame | None = None
    positive: str | None = None
    scored: int = 0
    correct: int = 0
    prevalence: dict[str, float] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        rows = self.table.reset_index().to_dict("records")
        result: dict[str, Any] = {"predictions": rows, "training_samples": self.training_samples}
        if self.confusion is not None:
            result |= {
                "scored": self.scored,
                "correct": self.correct,
                "positive": self.positive,
                "scores": {name: score.value for name, score in self.scores.items()},
                "intervals": {name: [score.low, score.high] for name, score in self.scores.items()},
                "confusion": self.confusion.to_dict("index"),
            }
        return result | {"prevalence": self.prevalence, "notes": list(self.notes)}


@dataclass(frozen=True)
class Predictor:
    """A fitted classifier and, if it came from a run, the record of its training data."""

    model: Any
    record: TrainingRecord | None = None

    @classmethod
    def load(cls, location: str | os.PathLike[str]) -> "Predictor":
        """From the folder of a `select` or `classify` run, or from a model file."""
        if not RunFolder.holds_run(location):
            return cls(load(location))
        run = RunFolder.read(location)
        if run.kind not in ("select", "classify"):
            raise InputError(f"{location} is a run of {run.kind}; select and classify fit models")
        model = from_bytes(run.read_bytes(MODEL_IN_RUN), run.sub(MODEL_IN_RUN))
        stored = from_bytes(run.read_bytes(RECORD_IN_RUN), run.sub(RECORD_IN_RUN))
        if not isinstance(stored, dict) or set(stored) - {f.name for f in fields(TrainingRecord)}:
            raise StorageError(f"{run.sub(RECORD_IN_RUN)} is not a record of training data")
        return cls(model, TrainingRecord(**stored))

    @classmethod
    def of(cls, model: Any, data: Dataset) -> "Predictor":
        """From a model and the data that it was fitted on."""
        return cls(model, TrainingRecord.of(data, panel_genes(model)))

    @property
    def genes(self) -> list[str]:
        return list(getattr(self.model, "feature_names_in_", ()))

    def predict(
        self,
        data: Dataset,
        positive: Any = None,
        scale_stated: bool = False,
        *,
        prevalence: float | Mapping[str, float] | None = None,
        accept_shift: bool = False,
    ) -> Prediction:
        """Classify `data` and, if it has labels, score the samples that are not training ones.

        `prevalence`, the positive class's share or each class's, is what the probabilities assume
        in place of the training shares. `accept_shift` predicts for a cohort that has shifted.
        """
        model = self.model
        if not (hasattr(model, "predict") and hasattr(model, "classes_")):
            raise InputError(f"the model is a {type(model).__name__}, and not a fitted classifier")
        X, notes = self._prepare(data, scale_stated)
        notes += self._check_shift(data, X, accept_shift)
        classes = text_index(model.classes_)
        if positive is None and self.record:
            positive = self.record.positive
        positive = positive_class(classes.tolist(), positive)
        with as_input_errors():
            table = pd.DataFrame({"predicted": text_index(model.predict(X))})
            scores, has_probabilities = class_scores(model, X)
        assumed = self._prevalence() if has_probabilities else None
        if prevalence is not None:
            if assumed is None or scores is None:
                raise InputError("this model has no probabilities whose prevalence is known")
            wanted = _as_shares(prevalence, classes, positive)
            scores, assumed = reweighted(scores, wanted / assumed), wanted
        shown = {} if assumed is None else dict(zip(classes, assumed.tolist(), strict=True))
        if has_probabilities:
            table[[f"probability_{name}" for name in classes]] = scores
        table.index = data.X.index.rename("sample")

        seen = self.record.recognise(X) if self.record else {}
        if seen:
            table["training_sample"] = [seen.get(sample, "") for sample in table.index]
            verdict = " and are left out of the scores" if data.y is not None else ""
            notes.append(
                f"{len(seen)} of the samples were used in training{verdict}: {listed(seen)}"
            )
        if data.y is None:
            return Prediction(table, seen, tuple(notes), prevalence=shown)
        table.insert(1, "label", data.y.astype("str").fillna(""))
        validated = _validate(table, scores, classes, data, seen, positive, notes)
        return replace(validated, prevalence=shown)

    def _prevalence(self) -> np.ndarray | None:
        if (part := balanced_part(self.model)) is not None:
            count = len(part.classes_)
            return np.full(count, 1 / count) if part.prevalence_ is None else part.prevalence_
        labels = self.record.labels if self.record else None
        return None if labels is None else shares(labels)

    def _check_shift(self, data: Dataset, X: pd.DataFrame, accepted: bool) -> list[str]:
        if self.record is None or data.kind != "table":
            return []
        shift = measure_shift(self.model, self.record, X)
        if shift is None or shift.effect <= MOST_EFFECT:
            return []
        finding = f"{data.source} is shifted from the training data: {shift}"
        if accepted:
            return [finding]
        raise InputError(
            f"{finding}. Normalise it together with the training data and train again or, to get "
            "the calls anyway, pass accept_shift=True (--accept-shift)"
        )

    def _prepare(self, data: Dataset, scale_stated: bool) -> tuple[pd.DataFrame, list[str]]:
        record, notes = self.record, []
        takes_table = hasattr(self.model, "n_features_in_") and self.genes != ["sequence"]
        kind = record.kind if record else "table" if takes_table else "sequences"
        if data.kind != kind:
            raise InputError(f"the model takes {kind} data, and {data.source} is {data.kind} data")
        if record is None:
            notes.append("a bare model knows no training data, so scale and overlap go unchecked")
        if kind == "sequences":
            return data.X, notes
        if not self.genes:
            raise InputError("the model was fitted without gene names: fit it on a DataFrame")
        X, gap_notes = match_genes(self.model, record or TrainingRecord(), data)
        if record:
            check_same_scale(record, data, X, scale_stated)
        return X, notes + gap_notes


def _as_shares(given: float | Mapping[str, float], classes: pd.Index, positive: Any) -> np.ndarray:
    if not isinstance(given, Mapping):
        if len(classes) != 2:
            raise InputError(f"give a prevalence for each of the classes {listed(classes, 20)}")
        given = {name: given if name == positive else 1 - given for name in classes}
    named = {str(name): share for name, share in given.items()}
    if set(named) != set(classes) or not all(0 < share < 1 for share in named.values()):
        raise InputError(f"a prevalence lies between 0 and 1, for each of {listed(classes, 20)}")
    if abs(sum(named.values()) - 1) > 0.02:
        raise InputError(f"the prevalences add up to {sum(named.values()):.3g}, not to 1")
    return np.array([named[name] for name in classes]) / sum(named.values())


def _validate(
    table: pd.DataFrame,
    scores_by_class: np.ndarray | None,
    classes: pd.Index,
    data: Dataset,
    seen: dict[str, str],
    positive: Any,
    notes: list[str],
) -> Prediction:
    labels = pd.Index(table["label"])
    truth = class_positions(classes, labels)
    if (foreign := (truth < 0) & (labels != "")).any():
        notes.append(
            f"{foreign.sum()} samples are not scored, since the model's classes are "
            f"{listed(classes, 10)} and theirs are {listed(labels[foreign].unique())}"
        )
    kept = (truth >= 0) & ~table.index.isin(list(seen))
    if not kept.any():
        return Prediction(table, seen, (*notes, "no sample is left to score"))

    truth, predicted = truth[kept], classes.get_indexer(table["predicted"])[kept]
    scores = estimate_metrics(
        truth,
        predicted,
        None if scores_by_class is None else scores_by_class[kept],
        len(classes),
        None if positive is None else classes.get_loc(positive),
        None if data.groups is None else check_groups(data.groups[kept], len(truth)),
    )
    counts = confusion_counts(truth, predicted, len(classes))[0]
    confusion = pd.DataFrame(counts, classes.rename("label"), classes)
    correct = int(np.trace(counts))
    return Prediction(table, seen, tuple(notes), scores, confusion, positive, len(truth), correct)


def predict(
    run: str | os.PathLike[str], data: Dataset, positive: Any = None, **options: Any
) -> Prediction:
    """Apply the model of a run, or a model file, to `data`, as `Predictor.predict` does."""
    return Predictor.load(run).predict(data, positive, **options)

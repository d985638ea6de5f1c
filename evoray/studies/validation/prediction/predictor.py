"""Applying a run's model to new samples, and scoring it on a second cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.checks.related_samples import group_by_subject
from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed, text_index
from evoray.datasets.positive_class import positive_class
from evoray.errors import InputError, StorageError
from evoray.models.saving.files import MODEL_IN_RUN, from_bytes, read_model_file, to_bytes
from evoray.storage.files import Location
from evoray.storage.folder import RunFolder
from evoray.storage.spreadsheets import to_csv
from evoray.studies.validation.design import Design
from evoray.studies.validation.outcomes.kinds import kind_of
from evoray.studies.validation.outcomes.survival import Survival
from evoray.studies.validation.prediction import answers
from evoray.studies.validation.prediction.clinical import clinical_names
from evoray.studies.validation.prediction.cohort import prepare_cohort
from evoray.studies.validation.prediction.columns import is_panel, model_genes, panel_genes
from evoray.studies.validation.prediction.hand_calculation import panel_table, reference_table
from evoray.studies.validation.prediction.result import Prediction
from evoray.studies.validation.prediction.training_record import TrainingRecord
from evoray.studies.validation.results import Evaluation
from evoray.studies.validation.scoring import score

RECORD_IN_RUN = "training.evoray"
FEWEST_TO_SCORE = 4
"""Numbers and survival have no interval from fewer samples."""


def store_model(run: RunFolder, model: Any, data: Dataset, positive: Any = None) -> None:
    """Put a model that was fitted on `data` into a run, with what `predict` checks against."""
    run.write_bytes(RECORD_IN_RUN, to_bytes(vars(_record(model, data, positive))))
    run.write_bytes(MODEL_IN_RUN, to_bytes(model))
    if is_panel(model):
        run.write_bytes("panel.csv", to_csv(panel_table(model, positive, data.gene_names)).encode())
        if len(reference := reference_table(model)):
            run.write_bytes("reference_genes.csv", to_csv(reference).encode())


def _record(model: Any, data: Dataset, positive: Any = None) -> TrainingRecord:
    record = TrainingRecord.of(data, panel_genes(model), positive)
    if kind_of(model) != "survival":
        return record
    X = data.features if clinical_names(model) else data.X
    return replace(record, risk_reference=Survival.reference(model, X))


@dataclass(frozen=True)
class Predictor:
    """Applies a fitted model to new samples, after checking them against its training data.

    Make one with `load` or `of`. One that is loaded from a bare model file has no record of the
    training data, and skips the checks of scale, shift and overlap.
    """

    model: Any
    record: TrainingRecord | None = None

    @classmethod
    def load(cls, location: Location, *, light: bool = False) -> "Predictor":
        """Load the predictor from the folder of a `select` or `classify` run, or a model file.

        With `light`, a panel loads without scikit-learn, and `model` is then no estimator.
        """
        if not RunFolder.holds_run(location):
            return cls(from_bytes(read_model_file(location), str(location), light))
        run = RunFolder(location)
        if run.kind not in ("select", "classify"):
            raise InputError(f"{location} is a run of {run.kind}; select and classify fit models")
        model = from_bytes(run.read_bytes(MODEL_IN_RUN), run.sub(MODEL_IN_RUN), light)
        stored = from_bytes(run.read_bytes(RECORD_IN_RUN), run.sub(RECORD_IN_RUN))
        if not isinstance(stored, dict) or set(stored) - {f.name for f in fields(TrainingRecord)}:
            raise StorageError(f"{run.sub(RECORD_IN_RUN)} is not a record of training data")
        return cls(model, TrainingRecord(**stored))

    @classmethod
    def of(cls, model: Any, data: Dataset) -> "Predictor":
        """Make a predictor from a `model` and the `data` that it was fitted on."""
        return cls(model, _record(model, data))

    @property
    def genes(self) -> list[str]:
        return model_genes(self.model).tolist()

    @property
    def reading_hints(self) -> dict[str, Any]:
        """Arguments with which `read` finds the model's genes, variables and outcome in a file."""
        record, kind = self.record or TrainingRecord(), kind_of(self.model)
        unnamed = {"classes": (), "numbers": ("label",), "survival": ("time", "event")}[kind]
        return {
            "known_genes": [*self.genes, *record.symbols],
            "known_clinical": clinical_names(self.model),
            "known_outcome": record.outcome_columns or unnamed,
            "outcome": None if kind == "survival" else kind,
            "keep_unlabelled": True,
        }

    def predict(
        self,
        data: Dataset,
        positive: Any = None,
        scale_stated: bool = False,
        *,
        prevalence: float | Mapping[str, float] | None = None,
        times: Sequence[float] = (),
        align: bool = False,
        accept_shift: bool = False,
    ) -> Prediction:
        """Predict for new samples and, if they have the outcome, score the model on them.

        Args:
            data: The new samples. Any that the model was trained on are not scored.
            positive: The class that sensitivity and precision refer to.
            scale_stated: Whether the scale of `data` was given, and not detected.
            prevalence: The share of the positive class, or of each class, that the probabilities
                should assume. By default the shares in training.
            times: For survival, the times for which to add the probability of no event.
            align: First move the cohort onto the scale of the training data.
            accept_shift: Predict although the cohort has shifted from the training data.
        """
        model, record = self.model, self.record or TrainingRecord()
        kind, mix = _check_kind(model, data, positive, prevalence, times), None
        if kind == "classes":
            classes = text_index(model.classes_)
            chosen = record.positive if positive is None else positive
            positive = positive_class(classes.tolist(), chosen)
            mix = None if prevalence is None else answers.as_shares(prevalence, classes, positive)
        cohort = prepare_cohort(model, self.record, data, scale_stated, align, accept_shift, mix)
        if kind == "classes":
            given = answers.class_answers(model, record, cohort.X, data, positive, mix)
        elif kind == "numbers":
            given = answers.number_answers(model, cohort.X, data)
        else:
            given = answers.survival_answers(model, record, cohort.X, data, times)
        if mix is not None and not (given.prevalence or align):
            raise InputError("this model has no probabilities whose prevalence is known")

        table = pd.DataFrame(given.columns).set_axis(data.X.index.rename("sample"))
        seen, notes = cohort.training_samples, [*cohort.notes, *given.notes]
        if seen:
            table["training_sample"] = [seen.get(sample, "") for sample in table.index]
            verdict = " and are left out of the scores" if data.y is not None else ""
            notes.append(
                f"{len(seen)} of the samples were used in training{verdict}: {listed(seen)}"
            )
        name = _name(model)
        evaluation = _evaluate(name, given, data, ~table.index.isin(list(seen)), notes)
        about = kind, data.source, name, cohort.genes, align
        return Prediction(table, seen, tuple(notes), given.prevalence, evaluation, *about)


def _name(model: Any) -> str:
    return type(model).__name__.removeprefix("Fitted")


def _check_kind(model: Any, data: Dataset, positive: Any, prevalence: Any, times: Any) -> str:
    kind = kind_of(model)
    if not hasattr(model, "predict") or (kind == "classes" and not hasattr(model, "classes_")):
        raise InputError(f"the model is a {_name(model)}, which predicts no outcome")
    if data.outcome and (data.outcome == "survival") != (kind == "survival"):
        remedy = "`time=` and `event=`" if kind == "survival" else "`target=`"
        raise InputError(f"the model predicts {kind}, not {data.outcome}: score it with {remedy}")
    if kind != "classes" and (positive, prevalence) != (None, None):
        option = "prevalence" if positive is None else "positive"
        raise InputError(f"`{option}=` is about classes, and the model predicts {kind}")
    if len(times) and not hasattr(model, "predict_survival"):
        raise InputError(f"`times=` needs a survival panel, and this is a {_name(model)}")
    return kind


def _evaluate(
    name: str, given: answers.Answers, data: Dataset, is_new: np.ndarray, notes: list[str]
) -> Evaluation | None:
    """Of the new samples whose outcome is known. `notes` gains why there is none."""
    if given.truth is None or given.known is None:
        return None
    rows = np.flatnonzero(given.known & is_new)
    truth = replace(given.truth.take(rows), name=data.outcome_name)
    if not len(rows):
        notes.append("no sample is left to score")
    elif truth.kind != "classes" and len(rows) < FEWEST_TO_SCORE:
        notes.append(f"scores need {FEWEST_TO_SCORE} new samples with a known outcome")
    elif isinstance(truth, Survival) and not truth.event.any():
        notes.append("no new sample has had the event, so there are no scores")
    else:
        groups = _subjects(data.subset(given.known & is_new), notes)
        design = Design.of_test_set(truth, data.X.index[rows], groups, 0)
        return score(name, design, [given.answer.take(rows)])
    return None


def _subjects(data: Dataset, notes: list[str]) -> pd.Series | None:
    if data.groups is not None or len(data.X) < FEWEST_TO_SCORE:
        return data.groups
    if (groups := group_by_subject(data).groups) is not None:
        notes.append(
            f"the {len(groups):,} scored samples seem to come from {groups.nunique():,} "
            "subjects, which the intervals allow for (`groups=` overrules this)"
        )
    return groups


def predict(run: Location, data: Dataset, positive: Any = None, **options: Any) -> Prediction:
    """Apply the model of `run`, a folder or a model file, to `data`. See `Predictor.predict`."""
    return Predictor.load(run, light=True).predict(data, positive, **options)

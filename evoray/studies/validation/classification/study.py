"""Several classifiers on the same folds, or on the same test set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from evoray.cluster import limit_threads
from evoray.cluster.placement import check_cluster
from evoray.cluster.shipping.user_code import holds_code
from evoray.datasets.checks.related_samples import group_related
from evoray.datasets.dataset import Dataset
from evoray.errors import InputError, check_count
from evoray.models.checks import as_input_errors, check_groups
from evoray.models.folds import fit_with_groups
from evoray.models.saving.files import MODEL_IN_RUN, NotSaveable
from evoray.progress import log, progress_bar
from evoray.storage import RunFolder, fingerprint
from evoray.storage.folder import open_run
from evoray.studies.validation.classification.holdout import design_test_set
from evoray.studies.validation.classification.named_models import named_models
from evoray.studies.validation.classification.result import Classification
from evoray.studies.validation.design import Design, design_folds
from evoray.studies.validation.evaluation import can_predict, evaluate_design, prepare_model
from evoray.studies.validation.outcomes.classes import Classes
from evoray.studies.validation.outcomes.kinds import kind_of
from evoray.studies.validation.prediction.predictor import RECORD_IN_RUN, store_model
from evoray.studies.validation.results import ClassEvaluation
from evoray.studies.validation.scoring import score


def classify(
    data: Dataset,
    models: str | Iterable[str] | Mapping[str, Any] | None = None,
    test: Dataset | None = None,
    *,
    folds: int = 5,
    repeats: int = 3,
    positive: Any = None,
    scale_stated: bool = False,
    seed: int = 0,
    cluster: str = "auto",
    run_dir: Any = None,
) -> Classification:
    """Compare classifiers on the same unseen samples, as `evoray classify` does.

    `folds`, `repeats`, `positive`, `seed` and `cluster` are as in `evaluate`.

    Args:
        data: A labelled table or labelled sequences.
        models: Names, or a dict of estimators by name. By default, the models that suit the data.
        test: A test set to score on, in place of cross-validation.
        scale_stated: Whether the test set's scale was given, and not detected.
        run_dir: A folder from which an interrupted study resumes. Each model, fitted on all of
            `data`, is saved in a subfolder of its name, and the best in `run_dir` itself.
    """
    if not isinstance(data, Dataset) or not isinstance(test, Dataset | None):
        raise InputError(
            "classify needs a Dataset, from er.datasets.read; for arrays, use evaluate"
        )
    y = data.require_classes()
    if data.clinical is not None:
        raise InputError("`clinical=` is for select: give classify numeric columns with `keep=`")
    check_cluster(cluster)
    check_count("seed", seed, 0)
    chosen = models if isinstance(models, Mapping) else named_models(models, data, seed)
    _check_models(chosen)
    outcome = Classes.of(y, data.outcome_name, positive, smallest=2)
    positive = outcome.positive
    if test is None:
        data = group_related(data)
        unseen, left_out = None, list[str]()
        design = design_folds(data.X, outcome, data.groups, folds, repeats, seed, data.cohorts)
    else:
        unseen, design, left_out = design_test_set(test, data, scale_stated, positive, seed)
    study = _Study(data, unseen, design, positive, cluster)
    test_source = None if test is None else test.source
    notes = [*data.notes, *(test.notes if test else ()), *left_out]
    blank = Classification(data.source, test_source, {}, notes)

    def settings() -> dict[str, Any]:
        return {
            "list of models": ", ".join(sorted(chosen)),
            "models' settings": fingerprint([chosen[name] for name in sorted(chosen)]),
            "data": fingerprint(data.X),
            "labels": fingerprint(y),
            "groups": fingerprint(data.groups),
            **({} if data.cohorts is None else {"cohorts": fingerprint(data.cohorts)}),
            "test set": test and fingerprint(unseen, design.outcome.identity()[1], design.groups),
            "folds": None if test else folds,
            "repeats": None if test else repeats,
            "positive": positive,
            "seed": seed,
        }

    scored = {}
    with open_run(run_dir, blank.kind, settings) as run:
        with progress_bar(len(chosen), "models", None) as bar:
            for name, model in chosen.items():
                bar.facts = partial(dict, current=name)
                scored[name] = (
                    study.keep(name, model, run, blank) if run else study.score(name, model)[0]
                )
                bar.update()
        ranked = sorted(scored.items(), key=lambda each: -each[1].scores["balanced_accuracy"])
        result = replace(blank, evaluations=dict(ranked))
        if run:
            saved = run.exists(f"{result.best}/{MODEL_IN_RUN}")
            for file in (RECORD_IN_RUN, MODEL_IN_RUN) if saved else ():
                run.write_bytes(file, run.read_bytes(f"{result.best}/{file}"))
            result.store(run)
    return result


def _check_models(models: Mapping[str, Any]) -> None:
    if not models:
        raise InputError("there is no model to evaluate")
    for name, model in models.items():
        plain_name = isinstance(name, str) and name.replace("-", "").replace("_", "").isalnum()
        if not plain_name or name in ("tables", "figures"):
            raise InputError(f"{name!r} cannot name a model's folder: use letters, digits, - and _")
        if not can_predict(model) or kind_of(model) != "classes":
            raise InputError(f"{name} must be a scikit-learn classifier, not {model!r}")


@dataclass(frozen=True)
class _Study:
    data: Dataset
    unseen: pd.DataFrame | None
    """The test set, if `design` is not a cross-validation."""
    design: Design
    positive: Any
    cluster: str

    def score(self, name: str, model: Any, run_dir: Any = None) -> tuple[Any, Any]:
        """The model's evaluation and, if that took one, its fit on all the data."""
        if self.unseen is not None:
            answers = self.design.outcome.predict(name, fitted := self.fit(model), self.unseen)
            return score(name, self.design, [answers]), fitted
        evaluation = evaluate_design(model, self.data.X, self.design, self.cluster, run_dir)
        return replace(evaluation, model=name), None

    def fit(self, model: Any) -> Any:
        model = prepare_model(model, self.design.seed, self.cluster)
        if model.get_params().get("cluster") == "auto":
            model.set_params(cluster=self.cluster)
        X, y = self.data.X, self.data.require_labels().to_numpy()
        cohorts = None if self.data.cohorts is None else self.data.cohorts.to_numpy()
        with as_input_errors(), limit_threads(1):
            fit_with_groups(model, X, y, check_groups(self.data.groups, len(X)), cohorts)
        return model

    def keep(
        self, name: str, model: Any, study: RunFolder, blank: Classification
    ) -> ClassEvaluation:
        """Score and fit one model in a run of its own, unless that run has finished.

        Code in a model may have been edited, so its folds are checked and it is fitted again.
        """
        with RunFolder.open(study.sub(name), blank.kind, study.settings | {"model": name}) as run:
            if run.exists(blank.file) and not holds_code(model):
                return blank.load(run.location).evaluations[name]
            evaluation, fitted = self.score(name, model, run.sub("folds"))
            fitted = self.fit(model) if fitted is None else fitted
            try:
                store_model(run, fitted, self.data, self.positive)
            except NotSaveable as error:
                log.warning(f"evoray: {name} is scored, but `predict` cannot use it: {error}")
            replace(blank, evaluations={name: evaluation}).store(run)
        return evaluation

"""Nested cross-validation: the whole model is fitted anew inside every training fold."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from evoray.cluster.placement import check_cluster
from evoray.errors import InputError
from evoray.models.checks import as_input_errors, check_same_order, seeded
from evoray.models.folds import fit_with_groups
from evoray.models.survival import is_survival_target
from evoray.progress import log
from evoray.storage import fingerprint
from evoray.storage.folder import open_run
from evoray.studies.validation.cross_validation import cross_validate
from evoray.studies.validation.design import Design, design_folds, keep_related_together
from evoray.studies.validation.outcomes.base import FoldPrediction
from evoray.studies.validation.outcomes.kinds import kind_of, outcome_of
from evoray.studies.validation.results import Evaluation


def evaluate(
    model: BaseEstimator,
    X: Any,
    y: Any,
    groups: Any = None,
    folds: int = 5,
    repeats: int = 3,
    seed: int = 0,
    *,
    cohorts: Any = None,
    positive: Any = None,
    cluster: str = "auto",
    run_dir: Any = None,
) -> Evaluation:
    """Cross-validate a model, fitting all of its steps anew in each training fold.

    Args:
        model: A scikit-learn classifier, regressor or pipeline, or a survival model whose `predict`
            gives a risk.
        X: The samples, in rows.
        y: Classes, numbers, or for survival the array that `survival_target` makes.
        groups: Samples that share a value stay on one side of every split, the model's own splits
            included. By default replicates, and ids such as P01_a and P01_b, are grouped.
        folds: The number of stratified folds.
        repeats: How many times the cross-validation is repeated on new folds.
        seed: Sets the folds, and any `random_state` of the model that is None.
        cohorts: Each sample's batch or study. Each cohort is then one fold.
        positive: The class that sensitivity and precision refer to. Of two classes, the default is
            the affected one.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.
        run_dir: A folder that records each finished fold, so that the same call resumes.

    Returns:
        The scores with their intervals, and every held-out prediction.
    """
    if not can_predict(model):
        raise InputError(
            "evaluate needs a classifier, a regressor or a survival model, or a pipeline that "
            f"ends in one, not {model!r}"
        )
    check_cluster(cluster)
    check_same_order(X, y, "y")
    # Survival models of other libraries have no mark in common.
    kind = "survival" if is_survival_target(y) and not is_classifier(model) else kind_of(model)
    outcome = outcome_of(kind, y, positive=positive)
    design = design_folds(X, outcome, groups, folds, repeats, seed, cohorts)
    design, notes = keep_related_together(X, design, folds)
    for note in notes:
        log.warning(f"evoray: {note}")
    return evaluate_design(model, X, design, cluster, run_dir)


def can_predict(model: Any) -> bool:
    return not isinstance(model, type) and hasattr(model, "predict")


def evaluate_design(
    model: Any, X: Any, design: Design, cluster: str, run_dir: Any = None
) -> Evaluation:
    def settings() -> dict[str, Any]:
        return {"model": fingerprint(model), **design.settings(X)}

    name = type(model[-1] if isinstance(model, Pipeline) else model).__name__
    X = X.tocsr() if hasattr(X, "tocsr") else X
    predict_fold = partial(
        _predict_fold, name, prepare_model(model, design.seed, cluster), X, design
    )
    with open_run(run_dir, Evaluation.kind, settings) as run:
        evaluation = cross_validate(predict_fold, model, design, cluster, run)[name]
        if run:
            evaluation.store(run)
    return evaluation


def prepare_model(model: Any, seed: int, cluster: str) -> Any:
    """A copy whose unset seeds are set, and which stays off Ray if its study must."""
    inline = {
        key: "inline"
        for key, value in model.get_params().items()
        if key.rpartition("__")[2] == "cluster" and value == "auto"
    }
    return seeded(clone(model), seed).set_params(**(inline if cluster == "inline" else {}))


def _predict_fold(
    name: str, model: Any, X: Any, design: Design, train: np.ndarray, test: np.ndarray
) -> dict[str, FoldPrediction]:
    fitted, seen = clone(model), _safe_indexing(X, train)
    with as_input_errors():
        fit_with_groups(fitted, seen, *design.for_fit(train))
    answer = design.outcome.predict_fold(name, fitted, seen, _safe_indexing(X, test))
    return {name: replace(answer, picked=_picked_genes(fitted, X))}


def _picked_genes(model: Any, X: Any) -> list[str] | None:
    """The columns left by the model's last selecting step, if names can be traced that far."""
    model = getattr(model, "best_estimator_", model)
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    selecting = [index for index, step in enumerate(steps) if hasattr(step, "get_support")]
    if not selecting:
        return None
    names = X.columns if isinstance(X, pd.DataFrame) else None
    for step in steps[: selecting[-1] + 1]:
        if hasattr(step, "get_support"):
            kept = step.get_support(indices=True)
            names = np.array([f"x{i}" for i in kept]) if names is None else names[kept]
        elif hasattr(step, "get_feature_names_out"):
            names = step.get_feature_names_out(names)
        elif step not in (None, "passthrough"):
            return None
    return None if names is None else [str(name) for name in names]

"""Nested cross-validation: the whole model is fitted anew inside every training fold."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from evoray.cluster.placement import check_cluster
from evoray.errors import InputError
from evoray.models.folds import fit_with_groups
from evoray.models.prevalence import at_equal_prevalence
from evoray.models.validation import as_input_errors, seeded
from evoray.progress import log
from evoray.storage import fingerprint
from evoray.studies.cross_validation import (
    Design,
    FoldPrediction,
    cross_validate,
    design_folds,
    find_related,
    open_run,
)
from evoray.studies.evaluation_result import EVALUATION_FILE, Evaluation


def evaluate(
    model: BaseEstimator,
    X: Any,
    y: Any,
    groups: Any = None,
    folds: int = 5,
    repeats: int = 3,
    seed: int = 0,
    *,
    positive: Any = None,
    cluster: str = "auto",
    run_dir: Any = None,
) -> Evaluation:
    """Score any scikit-learn classifier or pipeline on samples that no step of it has seen.

    Folds are stratified. Samples that share a value in `groups` stay on one side of every split,
    the model's own included; without `groups`, so do replicates and ids such as P01_a and P01_b.
    A `random_state` left at None is set from `seed`. `positive` names
    the class that sensitivity and precision refer to: of two, by default the affected one.
    With `run_dir`, finished folds are kept and an interrupted evaluation resumes.
    """
    if not is_classifier_like(model):
        raise InputError(
            f"evaluate needs a classifier, or a pipeline that ends in one, not {model!r}"
        )
    check_cluster(cluster)
    design = design_folds(X, y, groups, folds, repeats, seed, positive)
    if groups is None and (related := find_related(X, design)).groups is not None:
        design = design_folds(X, y, related.groups, folds, repeats, seed, positive)
        log.warning("\n".join(f"evoray: {note}" for note in related.notes))
    return evaluate_design(model, X, design, cluster, run_dir)


def is_classifier_like(model: Any) -> bool:
    return not isinstance(model, type) and hasattr(model, "predict") and not is_regressor(model)


def evaluate_design(
    model: Any, X: Any, design: Design, cluster: str, run_dir: Any = None
) -> Evaluation:
    def settings() -> dict[str, Any]:
        return {"model": fingerprint(model), **design_settings(design, X)}

    name = type(model[-1] if isinstance(model, Pipeline) else model).__name__
    X = X.tocsr() if hasattr(X, "tocsr") else X
    predict_fold = partial(
        _predict_fold, name, prepare_model(model, design.seed, cluster), X, design
    )
    with open_run(run_dir, "evaluate", settings) as run:
        evaluation = cross_validate(predict_fold, model, design, cluster, run)[name]
        if run:
            run.write_json(EVALUATION_FILE, evaluation.to_dict())
            run.write_json("result.json", evaluation.summary())
    return evaluation


def design_settings(design: Design, X: Any) -> dict[str, Any]:
    """What a resumed study must share with the one that it continues."""
    return {
        "data": fingerprint(X),
        "labels": fingerprint(design.classes.tolist(), design.truth),
        "groups": None if design.groups is None else fingerprint(design.groups),
        "folds": int(design.fold_of.max()) + 1,
        "repeats": len(design.fold_of),
        "seed": design.seed,
    }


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
    groups = None if design.groups is None else design.groups[train]
    unseen = _safe_indexing(X, test)
    with as_input_errors():
        fitted = clone(model)
        fit_with_groups(fitted, _safe_indexing(X, train), design.labels[train], groups)
        predicted = pd.Index(design.classes).get_indexer(np.ravel(fitted.predict(unseen)))
    if predicted.min() < 0:
        raise InputError(f"{name} predicts values that are not among the labels")
    scores, has_probabilities = class_scores(fitted, unseen)
    if scores is not None and np.shape(scores) != (len(test), len(design.classes)):
        scores = None
    if scores is not None and has_probabilities:
        scores = at_equal_prevalence(fitted, scores)
    return {name: FoldPrediction(predicted, scores, has_probabilities, _picked_genes(fitted, X))}


def class_scores(model: Any, X: Any) -> tuple[np.ndarray | None, bool]:
    """A column of scores for each class, if the model has any, and if they are probabilities."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X), True
    if not hasattr(model, "decision_function"):
        return None, False
    values = model.decision_function(X)
    return np.outer(values, [-1, 1]) if values.ndim == 1 else values, False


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

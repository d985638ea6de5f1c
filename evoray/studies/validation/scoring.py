"""From a fitted model's answers for unseen samples, of any origin, to an Evaluation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evoray.errors import InputError
from evoray.models.checks import as_input_errors
from evoray.models.folds import as_splits
from evoray.models.prevalence import reweighted
from evoray.studies.validation.design import Design
from evoray.studies.validation.evaluation_result import Evaluation


@dataclass(frozen=True)
class FoldPrediction:
    """One model's answers for one fold's test rows, with classes as indices."""

    predicted: np.ndarray
    class_scores: np.ndarray | None = None
    """For a model that weighs classes equally, at equal prevalence, so that folds can be pooled."""
    has_probabilities: bool = False
    picked: list[str] | None = None


def predict_unseen(name: str, fitted: Any, X: Any, classes: Any) -> FoldPrediction:
    """The calls, and a column of scores for each class if the model has any."""
    with as_input_errors():
        predicted = pd.Index(classes).get_indexer(np.ravel(fitted.predict(X)))
        scores, has_probabilities = None, hasattr(fitted, "predict_proba")
        if has_probabilities:
            scores = fitted.predict_proba(X)
        elif hasattr(fitted, "decision_function"):
            scores = fitted.decision_function(X)
            scores = np.outer(scores, [-1, 1]) if scores.ndim == 1 else scores
    if predicted.min() < 0:
        raise InputError(f"{name} predicts values that are not among the labels")
    is_complete = getattr(scores, "shape", None) == (len(predicted), len(classes))
    return FoldPrediction(predicted, scores if is_complete else None, has_probabilities)


def score(
    name: str, design: Design, answers: list[FoldPrediction], prevalence: np.ndarray | None = None
) -> Evaluation:
    """Pool the folds' answers. A test set is one repeat of one fold."""
    repeats, count = design.fold_of.shape
    # Test rows come fold by fold; this puts each repeat's rows back in sample order.
    tested = np.concatenate([test for _, test in as_splits(design.fold_of)]).reshape(repeats, count)
    order = tested.argsort(axis=1) + count * np.arange(repeats)[:, None]
    scores = [answer.class_scores for answer in answers if answer.class_scores is not None]
    if prevalence is not None:
        scores = [reweighted(each, prevalence) for each in scores]
    picked = [answer.picked for answer in answers if answer.picked is not None]
    return Evaluation(
        model=name,
        seed=design.seed,
        classes=design.classes.tolist(),
        positive=design.positive,
        samples=design.samples,
        truth=design.truth,
        groups=design.groups,
        fold_of=design.fold_of,
        predicted=np.concatenate([answer.predicted for answer in answers])[order],
        class_scores=np.concatenate(scores)[order] if len(scores) == len(answers) else None,
        has_probabilities=all(answer.has_probabilities for answer in answers),
        picked=picked or None,
    )

"""Running outer folds: on Ray when that pays, each journalled as it finishes."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from evoray.cluster import map_tasks, run_tasks
from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed
from evoray.datasets.relatives import group_related
from evoray.errors import InputError, StorageError
from evoray.models.folds import Split, as_splits, assign_folds
from evoray.models.prevalence import balanced_part, reweighted, shares
from evoray.models.validation import check_groups, check_labels, check_same_order
from evoray.storage import RunFolder
from evoray.storage.recheck import find_change
from evoray.studies.evaluation_result import Evaluation
from evoray.studies.positive import positive_class
from evoray.studies.rechecks import holds_code

SMALLEST_CLASS = 3
"""One sample to test on leaves two to learn from."""
RECHECKED_FOLDS = 3


@dataclass(frozen=True)
class FoldPrediction:
    """One model's answers for one fold's test rows, with classes as indices."""

    predicted: np.ndarray
    class_scores: np.ndarray | None = None
    """For a model that weighs classes equally, at equal prevalence, so that folds can be pooled."""
    has_probabilities: bool = False
    picked: list[str] | None = None


FoldFunction = Callable[[np.ndarray, np.ndarray], dict[str, FoldPrediction]]
"""Takes training rows and test rows; returns the predictions of one or more named models."""


@dataclass(frozen=True)
class Design:
    """The labelled samples and their folds, which every model in a study shares."""

    classes: np.ndarray
    truth: np.ndarray
    positive: Any
    samples: list[str]
    groups: np.ndarray | None
    fold_of: np.ndarray = field(repr=False)
    seed: int

    @property
    def labels(self) -> np.ndarray:
        return self.classes[self.truth]


def design_folds(
    X: Any, y: Any, groups: Any, folds: int, repeats: int, seed: int, positive: Any = None
) -> Design:
    """Check the labels and groups, and deal the samples into folds."""
    if isinstance(X, str | PathLike) or not (hasattr(X, "shape") or hasattr(X, "__len__")):
        raise InputError("X must hold the samples: `er.datasets.read(path).X` gives a file's")
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    check_same_order(X, y, "y")
    check_same_order(X, groups, "groups")
    classes, truth = check_labels(y, count, SMALLEST_CLASS)
    groups = check_groups(groups, count)
    fold_of = assign_folds(classes[truth], groups, folds, repeats, seed)
    for train, _ in as_splits(fold_of):
        starved = classes[np.bincount(truth[train], minlength=len(classes)) < 2]
        if len(starved):
            raise InputError(
                f"a training fold is left with under 2 samples of class {listed(starved)}: "
                "use more folds or smaller groups, or leave the class out"
            )
    ids = X.index if isinstance(X, pd.DataFrame | pd.Series) else range(count)
    positive = positive_class(classes.tolist(), positive)
    return Design(classes, truth, positive, list(map(str, ids)), groups, fold_of, seed)


def find_related(X: Any, design: Design) -> Dataset:
    """`X` as a data set, with the groups that `select` would find if it is a table of numbers."""
    frame = pd.DataFrame(X, copy=False) if isinstance(X, np.ndarray) and X.ndim == 2 else X
    if not isinstance(frame, pd.DataFrame) or any(t.kind not in "fiu" for t in set(frame.dtypes)):
        return Dataset(pd.DataFrame())
    table = pd.DataFrame(frame.to_numpy(float, na_value=np.nan), design.samples, copy=False)
    data = Dataset(table, pd.Series(design.labels, table.index))
    return data if np.isinf(table.to_numpy()).any() else group_related(data)


def open_run(
    location: Any, kind: str, settings: Callable[[], dict[str, Any]]
) -> AbstractContextManager[RunFolder | None]:
    """The run folder, or None without a location. `settings` is lazy, since it hashes the data."""
    if location is None:
        return nullcontext()
    return RunFolder.open(location, kind=kind, settings=settings())


def cross_validate(
    predict_fold: FoldFunction, model: Any, design: Design, cluster: str, run: RunFolder | None
) -> dict[str, Evaluation]:
    """Evaluate all that `predict_fold` answers for with `model`. Folds in `run` are reused."""
    splits = as_splits(design.fold_of)
    finished = dict(_journalled_folds(run)) if run else {}
    if run and holds_code(model):
        stored = [(splits[fold], finished[fold]) for fold in sorted(finished)[:RECHECKED_FOLDS]]
        _require_same_model(run.location, predict_fold, stored, cluster)
    waiting = [fold for fold in range(len(splits)) if fold not in finished]
    task, items = partial(_run_fold, predict_fold), [splits[fold] for fold in waiting]
    for index, answers in run_tasks(task, items, cluster=cluster, progress="folds"):
        finished[waiting[index]] = answers
        if run:
            _journal_fold(run, waiting[index], answers)
    prevalence = shares(design.truth) if balanced_part(model) else None
    return {
        name: _assemble(name, design, [finished[i][name] for i in range(len(splits))], prevalence)
        for name in finished[0]
    }


def _require_same_model(
    where: str,
    predict_fold: FoldFunction,
    stored: list[tuple[Split, dict[str, FoldPrediction]]],
    cluster: str,
) -> None:
    def numbers(answers: dict[str, FoldPrediction]) -> np.ndarray:
        answer = next(iter(answers.values()))
        return np.ravel(answer.predicted if answer.class_scores is None else answer.class_scores)

    def compute(wanted: list[int]) -> list[np.ndarray]:
        task, splits = partial(_run_fold, predict_fold), [stored[i][0] for i in wanted]
        return [numbers(answers) for answers in map_tasks(task, splits, cluster=cluster)]

    before = [numbers(answers) for _, answers in stored]
    # Calls, and scores of 0 or 1, may well agree by chance in one fold.
    is_graded = bool(before) and len(np.unique(before[0].round(3))) > len(stored[0][0][1]) / 2 + 2
    if find_change(before, compute, first_look=1 if is_graded else None):
        raise StorageError(
            f"{where} holds another run: its model now predicts otherwise on the same samples. "
            "Name a new folder"
        )


def _run_fold(predict_fold: FoldFunction, split: Split) -> dict[str, FoldPrediction]:
    return predict_fold(*split)


def _journal_fold(run: RunFolder, fold: int, answers: dict[str, FoldPrediction]) -> None:
    models, arrays = [], {}
    for index, (name, answer) in enumerate(answers.items()):
        models.append([name, answer.has_probabilities, answer.picked])
        arrays[f"predicted{index}"] = answer.predicted
        if answer.class_scores is not None:
            arrays[f"scores{index}"] = answer.class_scores
    run.append({"fold": fold, "models": models}, **arrays)


def _journalled_folds(run: RunFolder) -> list[tuple[int, dict[str, FoldPrediction]]]:
    return [
        (
            meta["fold"],
            {
                name: FoldPrediction(arrays[f"predicted{i}"], arrays.get(f"scores{i}"), *rest)
                for i, (name, *rest) in enumerate(meta["models"])
            },
        )
        for meta, arrays in run.records()
        if "fold" in meta
    ]


def _assemble(
    name: str, design: Design, answers: list[FoldPrediction], prevalence: np.ndarray | None
) -> Evaluation:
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

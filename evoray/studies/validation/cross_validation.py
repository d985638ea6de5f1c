"""Running outer folds: on Ray when that pays, each journalled as it finishes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from evoray.cluster.mapping import map_tasks, run_tasks
from evoray.cluster.shipping.user_code import holds_code
from evoray.errors import StorageError
from evoray.models.folds import Split
from evoray.storage.folder import RunFolder
from evoray.storage.recheck import find_change
from evoray.storage.resumable import Record, ResumableMap
from evoray.studies.validation.design import Design
from evoray.studies.validation.outcomes.base import FoldPrediction
from evoray.studies.validation.results import Evaluation
from evoray.studies.validation.scoring import score

RECHECKED_FOLDS = 3

Answers = dict[str, FoldPrediction]
"""One fold's predictions, of one or more named models."""
FoldFunction = Callable[[np.ndarray, np.ndarray], Answers]
"""Takes training rows and test rows."""


def cross_validate(
    predict_fold: FoldFunction, model: Any, design: Design, cluster: str, run: RunFolder | None
) -> dict[str, Evaluation]:
    """Evaluate all that `predict_fold` answers for with `model`. Folds in `run` are reused."""
    splits = design.splits
    task = partial(_run_fold, predict_fold, splits)
    compute = partial(run_tasks, task, cluster=cluster, progress="folds", total=len(splits))
    check = partial(_require_same_model, task, cluster) if holds_code(model) else None
    folds = list(FOLDS.complete(run, range(len(splits)), compute, check).values())
    pooled = partial(design.outcome.for_pooling, model=model)
    return {name: score(name, design, [pooled(fold[name]) for fold in folds]) for name in folds[0]}


def _run_fold(predict_fold: FoldFunction, splits: list[Split], fold: int) -> Answers:
    return predict_fold(*splits[fold])


def _require_same_model(task: Any, cluster: str, run: RunFolder, done: dict[int, Answers]) -> None:
    def numbers(answers: Answers) -> np.ndarray:
        answer = next(iter(answers.values()))
        return answer.predicted if answer.scores is None else answer.scores

    def compute(wanted: list[int]) -> list[np.ndarray]:
        fresh = map_tasks(task, [folds[i] for i in wanted], cluster=cluster)
        return [numbers(each).ravel() for each in fresh]

    folds = sorted(done)[:RECHECKED_FOLDS]
    before = [numbers(done[fold]) for fold in folds]
    # Calls, and scores of 0 or 1, may well agree by chance in one fold.
    is_graded = bool(before) and len(np.unique(before[0].round(3))) > len(before[0]) / 2 + 2
    if find_change([*map(np.ravel, before)], compute, first_look=1 if is_graded else None):
        raise StorageError(
            f"{run.location} holds another run: its model now predicts otherwise on the same "
            "samples. Name a new folder"
        )


def _encode(answers: Answers) -> Record:
    models, arrays = [], {}
    for index, (name, answer) in enumerate(answers.items()):
        models.append([name, answer.has_probabilities, answer.picked])
        arrays[f"predicted{index}"] = answer.predicted
        if answer.scores is not None:
            arrays[f"scores{index}"] = answer.scores
    return {"models": models}, arrays


def _decode(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Answers:
    return {
        name: FoldPrediction(arrays[f"predicted{i}"], arrays.get(f"scores{i}"), *rest)
        for i, (name, *rest) in enumerate(meta["models"])
    }


FOLDS: ResumableMap[int, Answers] = ResumableMap("fold", _encode, _decode)

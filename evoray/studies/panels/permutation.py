"""How often shuffled labels score as well as the true ones."""

from functools import partial
from typing import Any

import numpy as np

from evoray.cluster import run_tasks
from evoray.errors import InputError
from evoray.storage import RunFolder
from evoray.storage.resumable import ResumableMap
from evoray.studies.panels.result import PermutationTest
from evoray.studies.validation.design import Design, design_folds
from evoray.studies.validation.evaluation import evaluate_design

DRAWS = 100
SHUFFLES: ResumableMap[int, float] = ResumableMap(
    "shuffle", lambda score: ({"score": score}, {}), lambda meta, arrays: meta["score"]
)


def permutation_test(
    model: Any, X: Any, design: Design, count: int, cluster: str, run: RunFolder | None
) -> PermutationTest:
    """Repeat the whole evaluation for `count` shuffles. Task 0 keeps the true labels."""
    task = partial(_score, model, X, design)
    compute = partial(run_tasks, task, cluster=cluster, progress="permutations")
    observed, *null = SHUFFLES.complete(run, range(count + 1), compute).values()
    return PermutationTest(observed, np.array(null))


def shuffle_labels(
    labels: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Groups that each have one label swap labels whole; otherwise samples swap within groups."""
    if groups is None:
        return rng.permutation(labels)
    first = np.unique(groups, return_index=True)[1]
    if (labels == labels[first][groups]).all():
        return rng.permutation(labels[first])[groups]
    shuffled = np.empty_like(labels)
    shuffled[np.argsort(groups)] = labels[np.lexsort((rng.random(len(labels)), groups))]
    return shuffled


def _score(model: Any, X: Any, design: Design, shuffle: int) -> float:
    rng, folds = np.random.default_rng([design.seed, shuffle]), int(design.fold_of.max()) + 1
    for _ in range(DRAWS):
        y = shuffle_labels(design.truth, design.groups, rng) if shuffle else design.truth
        try:
            shuffled = design_folds(X, y, design.groups, folds, 1, design.seed)
            result = evaluate_design(model, X, shuffled, "inline")
        except InputError:
            continue  # Swapping groups of unequal size left a class too small to evaluate.
        return result.scores["balanced_accuracy"]
    raise InputError("the groups are too few and too uneven for a permutation test")

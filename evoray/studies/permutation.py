"""How often shuffled labels score as well as the true ones."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evoray.cluster import run_tasks
from evoray.errors import InputError
from evoray.storage import RunFolder
from evoray.studies.cross_validation import Design, design_folds
from evoray.studies.evaluation import evaluate_design

DRAWS = 100


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """Balanced accuracies from one round of cross-validation each."""

    observed: float
    null: np.ndarray

    @property
    def p_value(self) -> float:
        return (1 + int((self.null >= self.observed - 1e-12).sum())) / (1 + len(self.null))


def permutation_test(
    model: Any, X: Any, design: Design, count: int, cluster: str, run: RunFolder | None
) -> PermutationTest:
    """Repeat the whole evaluation for `count` shuffles. Task 0 keeps the true labels."""
    records = (meta for meta, _ in run.records()) if run else ()
    scores = {meta["shuffle"]: meta["score"] for meta in records if "shuffle" in meta}
    waiting = [shuffle for shuffle in range(count + 1) if shuffle not in scores]
    task = partial(_score, model, X, design)
    for index, score in run_tasks(task, waiting, cluster=cluster, progress="permutations"):
        scores[waiting[index]] = score
        if run:
            run.append({"shuffle": waiting[index], "score": score})
    return PermutationTest(scores[0], np.array([scores[i + 1] for i in range(count)]))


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

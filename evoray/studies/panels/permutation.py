"""How often shuffled outcomes score as well as the true ones."""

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
from evoray.studies.validation.outcomes.base import Outcome

DRAWS = 100
SHUFFLES: ResumableMap[int, float] = ResumableMap(
    "shuffle", lambda score: ({"score": score}, {}), lambda meta, arrays: meta["score"]
)


def permutation_test(
    model: Any, X: Any, design: Design, count: int, cluster: str, run: RunFolder | None
) -> PermutationTest:
    """Repeat the whole evaluation for `count` shuffles. Task 0 keeps the true outcomes."""
    task = partial(_score, model, X, design)
    compute = partial(run_tasks, task, cluster=cluster, progress="permutations", total=count + 1)
    observed, *null = SHUFFLES.complete(run, range(count + 1), compute).values()
    return PermutationTest(observed, np.array(null))


def shuffle_labels(
    labels: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Groups that each have one label swap labels whole; otherwise samples swap within groups."""
    if groups is None:
        return rng.permutation(labels)
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    if (labels == labels[first][groups]).all():
        return rng.permutation(labels[first])[groups]
    shuffled = np.empty_like(labels)
    shuffled[np.argsort(groups)] = labels[np.lexsort((rng.random(len(labels)), groups))]
    return shuffled


def swap_groups(labels: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Groups of one size swap their labels, so that no group keeps its level of the outcome."""
    order, swapped = np.argsort(groups, kind="stable"), labels.copy()
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):
        members = order[sizes == size].reshape(-1, size)
        swapped[members] = labels[rng.permutation(members)]
    return swapped


def shuffle_outcome(design: Design, rng: np.random.Generator) -> Outcome:
    """Outcomes change places within each cohort."""
    outcome = design.outcome
    _, first, codes = np.unique(outcome.y, return_index=True, return_inverse=True)
    cohorts = design.fold_of[0] * bool(design.cohorts)
    for rows in (cohorts == cohort for cohort in np.unique(cohorts)):
        groups = None if design.groups is None else design.groups[rows]
        codes[rows] = shuffle_labels(codes[rows], groups, rng)
        if groups is not None and outcome.kind != "classes":
            codes[rows] = swap_groups(codes[rows], groups, rng)
    return outcome.take(first[codes])


def _score(model: Any, X: Any, design: Design, shuffle: int) -> float:
    rng = np.random.default_rng([design.seed, shuffle])
    for _ in range(DRAWS):
        outcome = shuffle_outcome(design, rng) if shuffle else design.outcome
        settings = design.groups, design.folds, 1, design.seed, design.cohort_of
        try:
            result = evaluate_design(model, X, design_folds(X, outcome, *settings), "inline")
        except InputError:
            continue  # Swapping groups of unequal size left too little to learn from.
        return result.headline.value
    raise InputError("the groups are too few and too uneven for a permutation test")

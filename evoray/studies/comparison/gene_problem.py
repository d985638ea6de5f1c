"""Gene selection as a problem on which to compare searchers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.utils import _safe_indexing

from evoray.errors import check_count
from evoray.models.checks import seeded
from evoray.models.folds import fit_with_groups, inner_folds
from evoray.models.preprocessing.expression import fit_scaler
from evoray.models.preprocessing.screening import screen_genes
from evoray.models.selection.fitness import (
    CompiledFitness,
    EstimatorFitness,
    fitness_estimator,
    is_compiled,
)
from evoray.spaces import Subset
from evoray.studies.comparison.problems import Problem
from evoray.studies.validation.design import design_folds, keep_related_together

SCORING = "balanced_accuracy"
HELD_OUT_ONE_IN = 3

# The searchers of a repeat run one after another, and need the data prepared only once.
_latest: "WeakKeyDictionary[GeneSelection, tuple[int, Problem]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class GeneSelection:
    """A problem for `compare`: select genes, and be scored on samples that no step has seen.

    Each repeat holds out another stratified third of the samples. Scaling, the shortlist and the
    search use only the rest.

    Args:
        X: Raw expression values, with samples in rows.
        y: Each sample's class.
        groups: Samples that share a value are held out together. By default replicates, and ids
            such as P01_a and P01_b, are grouped.
        max_features: The most genes in a subset.
        fitness: "ridge", "knn", "svm" or a scikit-learn classifier, as in `SearchSelector`.
        shortlist: Search only this many of the top genes by t-test.
        scale: The scale of the values, as in `ExpressionScaler`.
        name: The problem's name in the tables.
    """

    X: Any
    y: Any
    groups: Any = None
    _: KW_ONLY
    max_features: int = 20
    fitness: Any = "ridge"
    shortlist: int | None = None
    scale: str = "auto"
    name: str = "gene selection"

    def build(self, repeat: int, seed: int) -> Problem:
        latest = _latest.get(self)
        if latest is None or latest[0] != seed:
            _latest.clear()
            latest = _latest[self] = seed, self._prepare(seed)
        return latest[1]

    def _prepare(self, seed: int) -> Problem:
        design = design_folds(self.X, self.y, self.groups, HELD_OUT_ONE_IN, 1, seed)
        design, _ = keep_related_together(self.X, design, HELD_OUT_ONE_IN)
        splits, truth = design.splits, np.unique(design.outcome.y, return_inverse=True)[1]
        train, test = max(splits, key=lambda split: len(set(truth[split[1]])))
        codes, groups = truth[train], None if design.groups is None else design.groups[train]

        scaler, values = fit_scaler(_safe_indexing(self.X, train), self.scale)
        unseen = scaler.transform(_safe_indexing(self.X, test))
        if self.shortlist is not None:
            # They stay in column order, so a gene's position does not hint at its rank.
            kept = screen_genes(values, codes, check_count("shortlist", self.shortlist))
            values, unseen = values[:, kept], unseen[:, kept]

        fold_of = inner_folds(codes, groups, seed=seed)
        model = seeded(fitness_estimator(self.fitness, fold_of), seed)
        compiled = is_compiled(model, SCORING)
        size = min(check_count("max_features", self.max_features), values.shape[1])

        def unseen_accuracy(genes: np.ndarray) -> float:
            fitted = fit_with_groups(clone(model), values[:, genes], codes, groups)
            called = fitted.predict(unseen[:, genes])
            return recall_score(truth[test], called, labels=np.unique(truth[test]), average="macro")

        return Problem(
            CompiledFitness(model, values, codes, fold_of, SCORING)
            if compiled
            else EstimatorFitness(model, values, codes, fold_of, SCORING, groups),
            Subset(values.shape[1], max_size=size),
            self.name,
            maximize=True,
            vectorized=compiled,
            judge=unseen_accuracy,
            judged_by="unseen balanced accuracy",
        )

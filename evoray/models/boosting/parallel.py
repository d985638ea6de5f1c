"""The parallel XGBoost ensemble of Abdu-Aljabar and Awad (2021)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from evoray.cluster.actors import ActorGroup
from evoray.errors import InputError, check_between, check_count
from evoray.models.base import ScoringClassifier, SupportMixin, parameters_as_fields
from evoray.models.boosting.level import LevelModel, as_level
from evoray.models.checks import as_input_errors, draw_seed
from evoray.models.preprocessing.expression import RawValuesMixin
from evoray.models.preprocessing.screening import strongest_genes

# subsample, max_depth, learning_rate, n_estimators, min_child_weight
LEVELS = (
    (0.5, 2, 0.30, 5, 6),
    (0.6, 3, 0.25, 10, 5),
    (0.7, 4, 0.20, 20, 4),
    (0.8, 5, 0.15, 30, 3),
    (0.9, 6, 0.10, 40, 2),
    (1.0, 7, 0.05, 50, 1),
)
SECONDS_PER_VALUE_AND_TREE = 2e-9
# XGBoost imports scikit-learn if it can, which would be most of an actor's starting time.
UNUSED_BY_LEVELS = ("sklearn",)


@parameters_as_fields
class ParallelXGBClassifier(SupportMixin, RawValuesMixin, ScoringClassifier):
    """Several XGBoost models on the same genes, of which the most confident gives the class.

    It takes raw expression values, gaps included. One XGBoost fit ranks the genes first. On Ray
    each model, called a level, is an actor while `fit` runs; the fitted estimator needs no Ray.

    Args:
        levels: Each is (subsample, max_depth, learning_rate, n_estimators, min_child_weight).
        ranking_level: The same five settings for the fit that ranks the genes.
        min_importance: Genes with a smaller share of that fit's gain are dropped.
        prefilter: How many of the top genes by t-test are ranked. None ranks all genes.
        max_bin: The number of bins per gene in the ranking fit.
        column_share: The share of genes that each depth of a tree may use. Trees that see all genes
            rely on a few, and fail when a new sample has an odd value in one.
        class_weight: "balanced", None, or a weight for each class.
        min_total_weight: The samples of a smaller cohort are weighted up to this total, since
            `min_child_weight` would otherwise forbid every split.
        scale: The scale of the values, as in `ExpressionScaler`.
        random_state: The seed of the fit.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Attributes:
        support_: The columns that the levels use, strongest first.
        feature_importances_: Each column's share of the ranking's gain.
        boosters_: The booster of each level.
        level_shares_: The share of training samples on which each level is the most confident.
    """

    levels: Sequence[Sequence[float]] = LEVELS
    _: KW_ONLY
    ranking_level: Sequence[float] = (1.0, 6, 0.1, 50, 1)
    min_importance: float = 1e-6
    prefilter: int | None = 500
    max_bin: int = 16
    column_share: float = 0.15
    class_weight: str | dict[Any, float] | None = "balanced"
    min_total_weight: float = 60
    scale: str = "auto"
    random_state: int | None = 0
    cluster: str = "auto"

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        values, codes = self._fit_scaler(X, y)
        with as_input_errors():
            weights = compute_sample_weight(self.class_weight, self.classes_[codes])
        if not weights.min() >= 0 or not 0 < weights.sum() < np.inf:
            raise InputError(f"class_weight needs positive weights, not {self.class_weight!r}")
        weights *= max(1, self.min_total_weight / weights.sum())
        seed = draw_seed(self.random_state)
        self._pick_genes(values, codes, weights, seed)
        values = values[:, self.support_].astype(np.float32)

        makers = [
            partial(LevelModel, as_level(level), seed + number, self.column_share)
            for number, level in enumerate(self.levels, 1)
        ]
        with ActorGroup(makers, self.cluster, self._seconds(values), UNUSED_BY_LEVELS) as group:
            self.boosters_ = group.update("train", values, codes, weights)
            winners = _most_confident(np.array(group.call("predict", values)))
        self.level_shares_ = np.bincount(winners, minlength=len(makers)) / len(winners)
        return self

    def predict_levels(self, X: Any, cluster: str = "inline") -> np.ndarray:
        """Every level's probabilities, as (levels, samples, classes)."""
        values = self._scaled(X).astype(np.float32)
        makers = [
            partial(LevelModel, as_level(level), booster=booster)
            for level, booster in zip(self.levels, self.boosters_, strict=True)
        ]
        with ActorGroup(makers, cluster, without=UNUSED_BY_LEVELS) as group:
            return np.array(group.call("predict", values))

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each sample, the probabilities of the level that holds the single highest one."""
        by_level = self.predict_levels(X)
        return by_level[_most_confident(by_level), np.arange(by_level.shape[1])]

    def _check_settings(self) -> None:
        if not isinstance(self.levels, Sequence | np.ndarray) or not len(self.levels):
            raise InputError(f"levels must list at least one level, not {self.levels!r}")
        check_count("max_bin", self.max_bin, 2)
        check_between("column_share", self.column_share, 0, 1)
        check_between("min_importance", self.min_importance, 0, 1)
        check_between("min_total_weight", self.min_total_weight, 0, 1e6)

    def _pick_genes(
        self, values: np.ndarray, codes: np.ndarray, weights: np.ndarray, seed: int
    ) -> None:
        # With few samples many genes split equally well, and XGBoost takes the first of them.
        screened = strongest_genes(values, codes, self.prefilter)
        ranking = LevelModel(as_level(self.ranking_level), seed, self.column_share, self.max_bin)
        booster = ranking.train(values[:, screened], codes, weights)
        gains = np.zeros(values.shape[1])
        for name, gain in booster.get_score(importance_type="gain").items():
            gains[screened[int(name.removeprefix("f"))]] = gain
        self.feature_importances_ = gains / (gains.sum() or 1)
        # A threshold above every gene keeps the best, and a ranking with no split keeps all.
        least = min(self.min_importance, self.feature_importances_.max())
        self.support_ = screened[self.feature_importances_[screened] >= least]

    def _seconds(self, values: np.ndarray) -> float:
        per_round = 1 if len(self.classes_) == 2 else len(self.classes_)
        trees = per_round * sum(as_level(level).n_estimators for level in self.levels)
        return values.size * trees * SECONDS_PER_VALUE_AND_TREE


def _most_confident(by_level: np.ndarray) -> np.ndarray:
    return by_level.max(axis=2).argmax(axis=0)

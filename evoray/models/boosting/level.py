"""One XGBoost model of the ensemble, in this process or as an actor."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xgboost

from evoray.errors import InputError

# Exact splits fall midway between samples, which matters when samples are few; bins are quicker.
EXACT_SAMPLES = 1000
BINS = 64
# On narrow data, sampling fewer columns than this would hide the useful ones.
FEWEST_COLUMNS = 10


class Level(NamedTuple):
    subsample: float
    max_depth: int
    learning_rate: float
    n_estimators: int
    min_child_weight: float


@dataclass
class LevelModel:
    """Trains on one thread, so that the result is the same everywhere, and keeps its booster."""

    level: Level
    seed: int = 0
    column_share: float = 1.0
    bins: int | None = None
    booster: xgboost.Booster | None = None

    def train(self, values: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> xgboost.Booster:
        settings: dict[str, Any] = self.level._asdict()
        rounds = settings.pop("n_estimators")
        share = max(self.column_share, min(1.0, FEWEST_COLUMNS / values.shape[1]))
        settings.update(nthread=1, seed=self.seed, colsample_bylevel=share)
        if codes.max() == 1:
            settings.update(objective="binary:logistic")
        else:
            settings.update(objective="multi:softprob", num_class=int(codes.max()) + 1)
        if self.bins is None and len(values) <= EXACT_SAMPLES:
            settings.update(tree_method="exact")
        else:
            settings.update(tree_method="hist", max_bin=self.bins or BINS)
        data = xgboost.DMatrix(values, codes, weight=weights, nthread=1)
        self.booster = xgboost.train(settings, data, rounds)
        return self.booster

    def predict(self, values: np.ndarray) -> np.ndarray:
        return probabilities(self.booster, values)


def probabilities(booster: Any, values: np.ndarray) -> np.ndarray:
    """Class probabilities as (samples, classes), for two classes too."""
    shares = booster.inplace_predict(values).astype(np.float64)
    if shares.ndim == 1:
        return np.column_stack([1 - shares, shares])
    return shares / shares.sum(axis=1, keepdims=True)


def as_level(settings: Any) -> Level:
    """Check five numbers in the order of `Level`'s fields."""
    try:
        share, depth, rate, rounds, child = map(float, settings)
        counts = depth.is_integer() and rounds.is_integer() and min(depth, rounds) >= 1
        if counts and 0 < share <= 1 and 0 < rate <= 1 and child >= 0:
            return Level(share, int(depth), rate, int(rounds), child)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"a level is ({', '.join(Level._fields)}), such as (0.5, 2, 0.3, 5, 6), not {settings!r}"
    )

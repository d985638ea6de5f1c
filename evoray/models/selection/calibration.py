"""How far to trust a panel whose genes were picked for looking good."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from evoray.models.folds import as_splits, inner_folds, units_per_class
from evoray.models.selection.class_model import ClassModeller

UNTESTED_TRUST = 0.01
# The limits of a typical calibrated score: from a coin toss to certainty.
SCORE_RANGE = np.array([0.01, 20.0])


def held_out_trust(
    modeller: ClassModeller, groups: np.ndarray | None, shortlist: int, size: int, seed: int
) -> float:
    """The factor on log-odds that best fits samples left out of a quick, repeated selection."""
    codes = modeller.codes
    if units_per_class(codes, groups).min() < 2:
        return UNTESTED_TRUST
    logits = np.zeros((len(codes), codes.max() + 1))
    for train, test in as_splits(inner_folds(codes, groups, seed=seed)):
        if len(np.unique(codes[train])) == logits.shape[1]:
            model = modeller.fit(shortlist, held_out=test)
            panel = model.restrict(model.forward_selection(size))
            weights, intercepts = panel.discriminant()
            logits[test] = panel.clipped(modeller.scaled[test]) @ weights.T + intercepts
    return best_factor(logits, codes)


def best_factor(logits: np.ndarray, codes: np.ndarray) -> float:
    """The factor with the least class-balanced log loss, against Platt's softened labels."""
    if not (spread := logits.std(axis=1).mean()):
        return UNTESTED_TRUST
    counts = np.bincount(codes)[codes][:, None]
    own = codes[:, None] == np.arange(logits.shape[1])
    targets = np.where(own, counts + 1, 1 / (logits.shape[1] - 1)) / (counts + 2) / counts

    def loss(log_factor: float) -> float:
        return -(targets * log_softmax(np.exp(log_factor) * logits, axis=1)).sum()

    bounds = np.log(SCORE_RANGE / spread)
    return float(np.exp(minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-3}).x))

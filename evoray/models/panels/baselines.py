"""The standard linear models that a panel is held against."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from evoray.models.baselines import PANEL_BASELINES
from evoray.models.panels.genes.gaussian import LinearScore
from evoray.models.panels.likelihoods import Likelihood
from evoray.models.panels.training import Training
from evoray.models.preprocessing.rotation import Rotation
from evoray.models.preprocessing.screening import in_turns

NEWTON_STEPS, SETTLED = 12, 1e-3
PENALTIES = np.geomspace(1e-4, 1e3, 36)
"""For ridge, as multiples of the mean eigenvalue of the samples' Gram matrix."""


def logistic_baselines(training: Training, size: int, seed: int) -> dict[str, LinearScore]:
    (allowed, values), scores = _allowed(training), {}
    for name, baseline in PANEL_BASELINES.items():
        columns, model = baseline.fit(values, training.outcome.strata, size, seed)
        weights, intercepts = model.coef_.T, model.intercept_
        if len(intercepts) == 1:
            weights, intercepts = weights * [0, 1], intercepts * [0, 1]
        scores[name] = _unclipped(allowed[columns], weights, intercepts)
    return scores


def lasso(training: Training, size: int) -> LinearScore:
    """The lasso at the weakest penalty before a gene beyond `size` comes in.

    Each round solves the least-squares problem at the last one's scores.
    """
    (allowed, values), scores = _allowed(training), np.zeros((len(training.scaled), 1))
    # The path is followed among the genes that are, or have been, close to coming in.
    near = np.empty(0, dtype=np.int64)
    for step in range(NEWTON_STEPS):
        pull = abs(training.outcome.losses(scores)[1][:, 0] @ values)
        near = np.union1d(near, in_turns(pull[None], 10 * size + 100))
        weights, targets = training.outcome.least_squares(scores)
        design, wanted, means, level = _centred(values[:, near], targets[:, 0], weights)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            path = lars_path(design, wanted, method="lasso", max_iter=3 * size // 2 + 4)[2]
        too_many = np.append(np.count_nonzero(path, axis=0) > size, True)
        coefficients = path[:, max(too_many.argmax() - 1, 0)]
        intercept = level - means @ coefficients
        change = (values[:, near] @ coefficients + intercept)[:, None] - scores
        scores += change if step < NEWTON_STEPS // 3 else change / 2
        if change.std() <= SETTLED * scores.std():
            break
    kept = np.flatnonzero(coefficients)
    return _unclipped(allowed[near[kept]], coefficients[kept, None], np.array([intercept]))


def ridge(training: Training) -> LinearScore:
    """Ridge on all genes, at the penalty with the best marginal likelihood."""
    (allowed, values), scores = _allowed(training), np.zeros((len(training.scaled), 1))
    rotation = Rotation(values)
    components, penalty = rotation.components, None
    for _ in range(NEWTON_STEPS):
        weights, targets = training.outcome.least_squares(scores)
        design, wanted, means, level = _centred(components, targets[:, 0], weights)
        gram, products = design.T @ design, design.T @ wanted
        penalty = penalty or _likeliest_penalty(gram, products, wanted, training.outcome)
        coefficients = np.linalg.solve(gram + penalty * np.eye(len(gram)), products)
        intercept = level - means @ coefficients
        change = (components @ coefficients + intercept)[:, None] - scores
        scores += change
        if change.std() <= SETTLED * scores.std():
            break
    return _unclipped(allowed, rotation.back(coefficients)[:, None], np.array([intercept]))


def _likeliest_penalty(
    gram: np.ndarray, products: np.ndarray, targets: np.ndarray, outcome: Likelihood
) -> float:
    spreads, axes = np.linalg.eigh(gram)
    penalties = PENALTIES[:, None] * spreads.sum() / len(targets)
    left = targets @ targets - ((products @ axes) ** 2 / (spreads + penalties)).sum(axis=1)
    # A measured outcome has an unknown variance; the working response of Cox's model has 1.
    deviance = (len(targets) - 1) * np.log(left.clip(min=1e-300)) if outcome.is_observed else left
    return float(penalties[(deviance + np.log1p(spreads / penalties).sum(axis=1)).argmin(), 0])


def _centred(
    values: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Weighted least squares with an intercept, as plain least squares; and the two means."""
    means, level = weights @ values / weights.sum(), weights @ targets / weights.sum()
    roots = np.sqrt(weights)
    return (values - means) * roots[:, None], (targets - level) * roots, means, level


def _allowed(training: Training) -> tuple[np.ndarray, np.ndarray]:
    allowed, values = np.flatnonzero(training.rules.allowed), training.scaled
    return allowed, values if len(allowed) == values.shape[1] else values.take(allowed, axis=1)


def _unclipped(columns: np.ndarray, weights: np.ndarray, intercepts: np.ndarray) -> LinearScore:
    limits = np.full(len(columns), np.inf)
    return LinearScore(columns, -limits, limits, weights, intercepts)

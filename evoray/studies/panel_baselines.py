"""The plain models that a panel has to beat. They take standardised values."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, lasso_path

from evoray.models.preprocessing.screening import screen_genes

LASSO = "lasso path, logistic regression"
T_TEST = "top genes by t-test, logistic regression"
ALL_GENES = "all genes, logistic regression"
LASSO_CANDIDATES = 1000


def baseline_probabilities(
    seen: np.ndarray, codes: np.ndarray, unseen: np.ndarray, size: int
) -> dict[str, np.ndarray]:
    """Each baseline's class probabilities for `unseen`; two of them use at most `size` genes."""
    screened = screen_genes(seen, codes, max(LASSO_CANDIDATES, size))
    panels = {
        LASSO: screened[lasso_genes(seen[:, screened], codes, size)],
        T_TEST: screened[screen_genes(seen[:, screened], codes, size)],
    }
    inputs = {name: (seen[:, genes], unseen[:, genes]) for name, genes in panels.items()}
    inputs[ALL_GENES] = _in_row_space(seen, unseen)
    return {name: logistic_probabilities(a, codes, b) for name, (a, b) in inputs.items()}


def logistic_probabilities(seen: np.ndarray, codes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    model = LogisticRegression(class_weight="balanced", max_iter=2000)
    return model.fit(seen, codes).predict_proba(unseen)


def lasso_genes(values: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """Follow the class-balanced (group) lasso's path until `size` genes are in."""
    counts = np.bincount(codes)
    weights = len(codes) / len(counts) / counts[codes]
    roots = np.sqrt(weights)[:, None]
    values = np.asfortranarray((values - weights @ values / len(codes)) * roots)
    targets = np.asfortranarray((np.eye(len(counts))[codes] - 1 / len(counts)) * roots)
    targets = targets[:, 1] if len(counts) == 2 else targets
    strengths = np.linalg.norm(np.atleast_2d(targets.T @ values), axis=0)
    coefficients = None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for alpha in max(strengths.max(), 1e-9) / len(codes) * np.geomspace(0.95, 0.01, 45):
            path = lasso_path(
                values, targets, alphas=[alpha], coef_init=coefficients, precompute=False, tol=1e-3
            )
            coefficients = path[1][..., 0]
            strengths = np.linalg.norm(np.atleast_2d(coefficients), axis=0)
            if np.count_nonzero(strengths) >= min(size, len(strengths)):
                break
    return np.argsort(-strengths)[: np.clip(np.count_nonzero(strengths), 1, size)]


def _in_row_space(seen: np.ndarray, unseen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A rotation that leaves an L2 model as it is, with one column a sample, not a gene."""
    if seen.shape[1] <= len(seen):
        return seen, unseen
    squares, vectors = np.linalg.eigh(seen @ seen.T)
    kept = squares > 1e-10 * squares[-1]
    lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return vectors * lengths, unseen @ seen.T @ vectors / lengths

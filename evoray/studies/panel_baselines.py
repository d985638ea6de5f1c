"""The plain models that a panel has to beat. They take standardised values."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from evoray.models.preprocessing.screening import screen_genes

L1_PATH = "L1 path, logistic regression"
T_TEST = "top genes by t-test, logistic regression"
ALL_GENES = "all genes, logistic regression"
L1_PATH_CANDIDATES = 1000


def baseline_probabilities(
    seen: np.ndarray, codes: np.ndarray, unseen: np.ndarray, size: int
) -> dict[str, np.ndarray]:
    """Each baseline's class probabilities for `unseen`; two of them use at most `size` genes."""
    screened = screen_genes(seen, codes, max(L1_PATH_CANDIDATES, size))
    panels = {
        L1_PATH: screened[l1_path_genes(seen[:, screened], codes, size)],
        T_TEST: screened[screen_genes(seen[:, screened], codes, size)],
    }
    inputs = {name: (seen[:, genes], unseen[:, genes]) for name, genes in panels.items()}
    inputs[ALL_GENES] = _in_row_space(seen, unseen)
    return {name: logistic_probabilities(a, codes, b) for name, (a, b) in inputs.items()}


def logistic_probabilities(seen: np.ndarray, codes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    model = LogisticRegression(class_weight="balanced", max_iter=2000)
    return model.fit(seen, codes).predict_proba(unseen)


def l1_path_genes(values: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """Relax the L1 penalty of logistic regressions, one a class, until `size` genes are in."""
    targets = [codes == label for label in (np.unique(codes) if codes.max() > 1 else [1])]
    model = LogisticRegression(
        l1_ratio=1, solver="liblinear", class_weight="balanced", tol=1e-3, random_state=0
    )
    # With standardised values no gene enters before C reaches 2 / samples.
    for strength in np.geomspace(2.5, 2500, 32) / len(codes):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fits = [model.set_params(C=strength).fit(values, each).coef_[0] for each in targets]
        weights = np.linalg.norm(fits, axis=0)
        if np.count_nonzero(weights) >= min(size, len(weights)):
            break
    return np.argsort(-weights)[: np.clip(np.count_nonzero(weights), 1, size)]


def _in_row_space(seen: np.ndarray, unseen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A rotation that leaves an L2 model as it is, with one column a sample, not a gene."""
    if seen.shape[1] <= len(seen):
        return seen, unseen
    squares, vectors = np.linalg.eigh(seen @ seen.T)
    kept = squares > 1e-10 * squares[-1]
    lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return vectors * lengths, unseen @ seen.T @ vectors / lengths

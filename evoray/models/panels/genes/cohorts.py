"""How far genes fail to behave alike in several cohorts."""

import numpy as np


def cohort_variances(
    cohorts: np.ndarray,
    shares: np.ndarray,
    targets: np.ndarray,
    residuals: np.ndarray,
    unexplained: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The variance between cohorts of each gene's shifts, and of its level.

    `residuals` are from the genes' regression on `targets` within cohorts. `unexplained` is the
    genes less the outcome's part, with their cohorts' levels left in.
    """
    members = (cohorts == np.unique(cohorts)[:, None]).astype(float)
    variance, outputs = (residuals**2).mean(axis=0), targets.shape[1]
    slopes = [
        _excess(members @ target**2, (members * target) @ residuals, variance)
        for target in targets.T
    ]
    # A slope on a class's indicator spans the class and the rest; a shift starts from the centre.
    span = 1 if outputs == 1 else ((outputs - 1) / outputs) ** 2
    members *= shares * len(shares)
    return span * np.array(slopes), _excess(members.sum(axis=1), members @ unexplained, variance)


def _excess(information: np.ndarray, scores: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """DerSimonian and Laird's variance between the estimates `scores / information`, around 0."""
    informed = information >= information.max() / 100
    if informed.sum() < 2 or not information.any():
        return np.zeros(len(variance))
    information, scores = information[informed], scores[informed]
    spread = (1 / information) @ scores**2 - (len(information) - 1) * variance
    return spread.clip(min=0) / (information.sum() - information @ information / information.sum())

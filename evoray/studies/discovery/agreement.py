"""How well clusters agree with known classes, or with known complexes that may overlap."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from evoray.errors import InputError

SHUFFLES = 20
SMALLEST_COMPLEX = 3
MATCH = 0.25
"""A cluster A counts as a complex B when |A and B|^2 / (|A| |B|) reaches this."""


def label_agreement(clusters: np.ndarray, codes: np.ndarray) -> dict[str, float]:
    """Purity, and mutual information over the mean of the two entropies."""
    counts = sparse.csr_array((np.ones(len(codes)), (clusters, codes)))
    apart = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1))
    return {
        "purity": float(counts.max(axis=1).sum() / len(codes)),
        "nmi": float(np.clip(2 - 2 * _entropy(counts.data) / apart, 0, 1)) if apart else 1.0,
    }


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def chance_agreement(clusters: np.ndarray, codes: np.ndarray, seed: int) -> dict[str, float]:
    """The mean of `label_agreement` over shuffles of the labels."""
    rng = np.random.default_rng(seed)
    shuffles = SHUFFLES if len(codes) < 10_000 else 1
    trials = [label_agreement(clusters, rng.permutation(codes)) for _ in range(shuffles)]
    return {name: float(np.mean([trial[name] for trial in trials])) for name in trials[0]}


def complex_members(names: Sequence[str], complexes: Sequence[Sequence[str]]) -> list[list[int]]:
    """The members' positions among `names`, for each complex that has enough of them there."""
    position = {name: place for place, name in enumerate(names)}
    found = [[position[name] for name in set(each) if name in position] for each in complexes]
    if not (found := [each for each in found if len(each) >= SMALLEST_COMPLEX]):
        raise InputError(
            f"no complex has {SMALLEST_COMPLEX} members in the data, whose names look like "
            f"{names[0]!r}: do both files use the same kind of name?"
        )
    return found


def complex_agreement(
    clusters: np.ndarray, names: Sequence[str], complexes: Sequence[Sequence[str]]
) -> dict[str, float]:
    """The share of complexes that some cluster matches, and of clusters that match some complex.

    Members outside the network are dropped first; sets of fewer than three do not count.
    """
    found = [clusters[members] for members in complex_members(names, complexes)]
    complex_sizes, cluster_sizes = np.array([len(each) for each in found]), np.bincount(clusters)
    rows = np.repeat(np.arange(len(found)), complex_sizes)
    shared = sparse.coo_array((np.ones(len(rows)), (rows, np.concatenate(found))))
    shared.sum_duplicates()
    counted = cluster_sizes >= SMALLEST_COMPLEX
    overlap = shared.data**2 / (complex_sizes[shared.row] * cluster_sizes[shared.col])
    matches = (overlap >= MATCH) & counted[shared.col]
    return {
        "complexes_found": len(set(shared.row[matches])) / len(found),
        "clusters_matched": len(set(shared.col[matches])) / max(int(counted.sum()), 1),
    }

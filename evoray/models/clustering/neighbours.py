"""From samples to the graph that Markov clustering works on."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from evoray.errors import InputError, check_count

MAX_SAMPLES = 200_000
MOST_NEIGHBOURS = 30


def neighbour_graph(points: np.ndarray, n_neighbors: int | None = None) -> sparse.csr_array:
    """Join each sample to its nearest, by a Gaussian kernel as wide as the samples there are apart.

    The widths are those of Zelnik-Manor and Perona (2004).
    """
    if len(points) > MAX_SAMPLES:
        raise InputError(f"there are {len(points):,} samples; the limit is {MAX_SAMPLES:,}")
    if n_neighbors is None:
        n_neighbors = min(MOST_NEIGHBOURS, int(1.5 * np.sqrt(len(points))), len(points) // 3) or 1
    count = min(check_count("n_neighbors", n_neighbors), len(points) - 1)
    if count == 0:
        return sparse.csr_array((1, 1))
    # Far from the origin, the search's dot products would lose the distances to rounding.
    centred = points - points.mean(axis=0)
    distances, nearest = NearestNeighbors(n_neighbors=count).fit(centred).kneighbors()
    widths = np.maximum(distances[:, count // 2], 1e-3 * distances.mean() or 1)
    weights = np.exp(-(distances / widths[:, None]) * (distances / widths[nearest]))
    starts = np.arange(len(points) + 1) * count
    return sparse.csr_array((weights.ravel(), nearest.ravel(), starts), (len(points),) * 2)

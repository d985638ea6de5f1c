"""Connected components. SciPy's take longer to import than most commands need to find them."""

import numpy as np


def linked_sets(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each of `count` items, shared by those that pairs connect.

    Sets are numbered in the order of their first items.
    """
    roots = np.arange(count)
    while len(first):
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while ((above := roots[roots]) != roots).any():
            roots = above
        apart = roots[first] != roots[second]
        first, second = roots[first[apart]], roots[second[apart]]
    return (np.cumsum(roots == np.arange(count)) - 1)[roots]

"""Wide data with a column a sample in place of one a gene, which leaves an L2 model as it is."""

import numpy as np


class Rotation:
    """`components` have the inner products of `values`. Narrow data stay as they are."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = self.components = values
        if values.shape[1] > len(values):
            spreads, vectors = np.linalg.eigh(values @ values.T)
            real = np.flatnonzero(spreads > 1e-10 * spreads[-1])[::-1]
            self.components = vectors[:, real] * np.sqrt(spreads[real])

    def back(self, weights: np.ndarray) -> np.ndarray:
        """The genes' weights for those of the components, which run along the last axis."""
        if self.components is self.values:
            return weights
        return weights / (self.components**2).sum(axis=0) @ self.components.T @ self.values

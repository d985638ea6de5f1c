"""An adaptive Wiener filter along each sample's features."""

from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.ndimage import uniform_filter1d
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from evoray.errors import InputError, check_between, check_choice, check_count
from evoray.models.base import parameters_as_fields
from evoray.models.checks import check_features

MAX_CLUSTERED = 2000  # clustering is quadratic, so larger sets are halved first


@parameters_as_fields
class WienerFilter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Pulls each value towards its neighbours' mean, the more so where they vary like noise.

    With local mean m and variance v, x becomes m + max(1 - noise / v, 0) (x - m). Features should
    be on one scale. Columns come out in the order that they went in.

    Args:
        window: The number of neighbouring features, which is odd. The ends are reflected.
        noise: The noise variance; by default the mean local variance of the training samples.
        order: "correlation" makes correlated features neighbours, as learnt in `fit`, since genes
            come in no meaningful order. "given" suits spectra and other signals.

    Examples:
        >>> WienerFilter(window=3, noise=1e9, order="given").fit_transform([[0.0, 3.0, 0.0]])
        array([[1., 1., 1.]])
    """

    window: int = 5
    noise: float | None = None
    order: str = "correlation"

    def fit(self, X: Any, y: Any = None) -> Self:
        if check_count("window", self.window) % 2 == 0:
            raise InputError(f"window must be odd, not {self.window}")
        if self.noise is not None:
            check_between("noise", self.noise, 0, np.inf)
        values = check_features(self, X, fitting=True, gaps=False)
        self.order_ = feature_order(values, self.order)
        self.noise_ = self.noise
        if self.noise is None:
            self.noise_ = float(self._local_moments(values[:, self.order_])[1].mean())
        return self

    def transform(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False, gaps=False)[:, self.order_]
        mean, variance = self._local_moments(values)
        gain = np.maximum(variance - self.noise_, 0) / np.where(variance > 0, variance, 1)
        return (mean + gain * (values - mean))[:, np.argsort(self.order_)]

    def _local_moments(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        level = values.mean(axis=1, keepdims=True)  # taken out so that the squares stay precise
        values = values - level
        mean = uniform_filter1d(values, self.window, axis=1)
        squares = uniform_filter1d(values**2, self.window, axis=1)
        return mean + level, np.maximum(squares - mean**2, 0)


def feature_order(values: np.ndarray, order: str) -> np.ndarray:
    """The columns as given, or arranged so that neighbours are correlated."""
    if check_choice("order", order, ("correlation", "given")) == "given":
        return np.arange(values.shape[1])
    rows = (values - values.mean(axis=0)).T.copy()
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return _arrange(rows / np.where(lengths > 0, lengths, 1))


def _arrange(rows: np.ndarray) -> np.ndarray:
    """The leaves of an average-linkage tree of unit rows."""
    if len(rows) < 3:
        return np.arange(len(rows))
    if len(rows) <= MAX_CLUSTERED:
        distances = np.maximum(1 - rows @ rows.T, 0)[~np.tri(len(rows), dtype=bool)]
        return leaves_list(linkage(distances, "average")).astype(np.int64)
    centred = rows - rows.mean(axis=0)
    along = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(5):  # power iteration towards the first principal axis
        along = centred @ (along @ centred) / len(rows)
    halves = np.array_split(np.argsort(along, kind="stable"), 2)
    return np.concatenate([half[_arrange(rows[half])] for half in halves])

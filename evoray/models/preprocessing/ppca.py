"""Probabilistic PCA (Tipping and Bishop, 1999)."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted

from evoray.errors import InputError, check_between, check_count
from evoray.models.base import GapsMixin, parameters_as_fields
from evoray.models.checks import as_input_errors, check_features

NOISE_FLOOR = 1e-10  # as a share of the mean variance; keeps exactly low-rank data usable


@parameters_as_fields
class PPCA(GapsMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Probabilistic PCA: the Gaussian model x = W z + mean + noise, which allows missing values.

    Complete data is fitted in closed form, and data with NaN by EM. `transform` gives the posterior
    mean of z, `impute` fills gaps, and `score` is the mean log-likelihood.

    Args:
        n_components: The size of z. It is lowered to the number of features, and to two fewer than
            the samples, so that some variance is left to estimate the noise from.
        tol: EM stops once the log-likelihood per observed value gains less than this.
        max_iter: The most rounds of EM.

    Attributes:
        components_: The principal axes, as rows.
        explained_variance_: The variance along each axis.
        mean_: Each column's mean. Columns that were never observed have 0, and are ignored.
        noise_variance_: The variance of the noise.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(20, 100))
        >>> X[0, :10] = np.nan
        >>> PPCA(n_components=3).fit_transform(X).shape
        (20, 3)
    """

    n_components: int = 30
    tol: float = 1e-4
    max_iter: int = 200

    def fit(self, X: Any, y: Any = None) -> Self:
        wanted = check_count("n_components", self.n_components)
        check_count("max_iter", self.max_iter)
        check_between("tol", self.tol, 0, np.inf)
        values = check_features(self, X, fitting=True)
        missing = np.isnan(values)
        self.observed_ = ~missing.all(axis=0)
        if missing.any():
            cells = np.ix_(~missing.all(axis=1), self.observed_)
            values, missing = values[cells], missing[cells]
        if len(values) < 2:
            raise InputError("PPCA needs two samples with values, and X has 1 sample or none")
        mean = np.mean(values, axis=0, where=~missing)
        centred = values - mean
        centred[missing] = 0
        size = max(1, min(wanted, len(values) - 2, values.shape[1]))
        loadings, noise, floor = _closed_form(centred, size)
        self.n_iter_ = 1
        if missing.any():
            loadings, shift, noise = self._run_em(centred, missing, loadings, noise, floor)
            mean += shift
        axes, lengths, _ = np.linalg.svd(loadings, full_matrices=False)
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(size)])
        self.n_components_ = size
        self.components_ = np.zeros((size, self.n_features_in_))
        self.components_[:, self.observed_] = axes.T
        self.mean_ = np.zeros(self.n_features_in_)
        self.mean_[self.observed_] = mean
        self.explained_variance_, self.noise_variance_ = lengths**2 + noise, float(noise)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._infer(check_features(self, X, fitting=False)).means

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The expected values for latent coordinates."""
        check_is_fitted(self)
        with as_input_errors():
            return check_array(X) @ self._loadings.T + self.mean_

    def impute(self, X: Any) -> np.ndarray:
        """X with each gap replaced by its expectation given the sample's other values."""
        values = check_features(self, X, fitting=False)
        return np.where(np.isnan(values), self.inverse_transform(self._infer(values).means), values)

    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood of each sample's observed values."""
        return self._infer(check_features(self, X, fitting=False)).log_likelihood

    def score(self, X: Any, y: Any = None) -> float:
        return float(self.score_samples(X).mean())

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @property
    def _loadings(self) -> np.ndarray:
        return self.components_.T * np.sqrt(self.explained_variance_ - self.noise_variance_)

    def _infer(self, values: np.ndarray) -> "_Posterior":
        centred = (values - self.mean_).compress(self.observed_, axis=1)
        missing = np.isnan(centred)
        centred[missing] = 0
        return _posterior(centred, missing, self._loadings[self.observed_], self.noise_variance_)

    def _run_em(
        self, X: np.ndarray, missing: np.ndarray, loadings: np.ndarray, noise: float, floor: float
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """EM with the gaps and z as hidden data, so that all features share one normal equation.

        A step costs O(n d k) and O(k^2) a gap, not a k x k solve for every feature.
        """
        (n, d), k = X.shape, loadings.shape[1]
        gaps = [(i, np.flatnonzero(missing[i])) for i in np.flatnonzero(missing.any(axis=1))]
        mean, previous, n_missing = np.zeros(d), -np.inf, missing.sum()
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            centred = X - mean
            centred[missing] = 0
            z, covariances, log_likelihood = _posterior(centred, missing, loadings, noise)
            current = log_likelihood.sum() / (X.size - n_missing)
            if current - previous < self.tol:
                break
            previous = current
            cross, squares = np.zeros((d, k)), n_missing * noise
            for i, columns in gaps:
                lost = loadings[columns]
                centred[i, columns] = lost @ z[i]
                spread = lost @ covariances[i]
                cross[columns] += spread
                squares += np.vdot(spread, lost)
            shift, z_mean = centred.mean(axis=0), z.mean(axis=0)
            centred -= shift
            z = z - z_mean
            cross += centred.T @ z
            moments = z.T @ z + covariances.sum(axis=0)
            loadings = cross @ np.linalg.inv(moments)
            squares += np.vdot(centred, centred) - np.vdot(loadings, cross)
            noise = max(squares / X.size, floor)
            # Parameter expansion: folding z's own mean and spread back in speeds EM many times.
            mean = mean + shift
            loadings = loadings @ np.linalg.cholesky(moments / n)
        else:
            message = f"PPCA's EM had not settled after max_iter={self.max_iter} steps"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return loadings, mean, noise


class _Posterior(NamedTuple):
    means: np.ndarray
    covariances: np.ndarray
    log_likelihood: np.ndarray


def _closed_form(centred: np.ndarray, size: int) -> tuple[np.ndarray, float, float]:
    """The maximum-likelihood W and noise variance, and the least noise variance allowed."""
    n, d = centred.shape
    scatter = (centred @ centred.T if n < d else centred.T @ centred) / n
    total = scatter.trace()
    if not 0 < total < np.inf:
        raise InputError("PPCA needs values that vary, and are small enough to square")
    variances, vectors = eigh(scatter, subset_by_index=[len(scatter) - size, len(scatter) - 1])
    floor = NOISE_FLOOR * total / d
    noise = max((total - variances.sum()) / max(d - size, 1), floor)
    variances = np.maximum(variances, noise)
    axes = centred.T @ vectors / np.sqrt(n * variances) if n < d else vectors
    return axes * np.sqrt(variances - noise), noise, floor


def _posterior(
    centred: np.ndarray, missing: np.ndarray, loadings: np.ndarray, noise: float
) -> _Posterior:
    """The distribution of z for each sample. `centred` holds 0 where a value is missing."""
    n, k = len(centred), loadings.shape[1]
    incomplete = np.flatnonzero(missing.any(axis=1))
    grams = np.empty((1 + len(incomplete), k, k))  # complete samples share the first
    grams[0] = loadings.T @ loadings
    for slot, i in enumerate(incomplete, 1):
        mostly_missing = missing[i].mean() > 0.5
        part = loadings[missing[i] != mostly_missing]
        grams[slot] = part.T @ part if mostly_missing else grams[0] - part.T @ part
    precisions = grams / noise + np.eye(k)
    slots = np.zeros(n, dtype=int)
    slots[incomplete] = np.arange(1, len(grams))
    inverses = np.linalg.inv(precisions)
    covariances = inverses[slots] if len(incomplete) else np.broadcast_to(inverses, (n, k, k))
    projected = centred @ loadings / noise
    means = np.einsum("ijk,ik->ij", covariances, projected)
    distance = np.einsum("ij,ij->i", centred, centred) / noise - (means * projected).sum(axis=1)
    volume = (~missing).sum(axis=1) * np.log(2 * np.pi * noise)
    log_likelihood = -0.5 * (volume + np.linalg.slogdet(precisions)[1][slots] + distance)
    return _Posterior(means, covariances, log_likelihood)

"""Scores of predicted risks. Predictions are (repeats, samples), and repeats are averaged.

Samples are compared only within a fold, since each fold's model has a scale of its own.
"""

import warnings

import numpy as np
import pandas as pd
import scipy

from evoray.models.survival import count_pairs
from evoray.studies.validation.metrics.intervals import (
    UNDEFINED,
    Estimate,
    Sampling,
    Z,
    count_units,
    proportion,
)

NEWTON_STEPS = 200
LEAST_INFORMATION = 1 / 20**2
"""That of a standard error of 20, in the log hazard ratio per standard deviation."""


def concordance(
    event: np.ndarray, time: np.ndarray, risk: np.ndarray, fold_of: np.ndarray, sampling: Sampling
) -> tuple[Estimate, np.ndarray]:
    """Harrell's concordance, and each sample's influence on it."""
    concordant, comparable = np.zeros((2, len(time)))
    for risks, folds in zip(risk, fold_of, strict=True):
        for rows in (np.flatnonzero(folds == fold) for fold in np.unique(folds)):
            right, possible = count_pairs(event[rows], time[rows], risks[rows])
            concordant[rows] += right
            comparable[rows] += possible
    if not comparable.any():
        return UNDEFINED, np.full(len(time), np.nan)
    value = float(concordant.sum() / comparable.sum())
    influence = 2 * (concordant - value * comparable) / comparable.sum()
    variance = sampling.variance(influence)
    size = count_units(event, sampling.groups) / sampling.inflation
    return proportion(value, value * (1 - value) / variance if variance else size), influence


def hazard_ratio(
    event: np.ndarray, time: np.ndarray, values: np.ndarray, fold_of: np.ndarray, sampling: Sampling
) -> Estimate:
    """Per unit of `values`, by Cox regression stratified by fold. Undefined if it is infinite."""
    fits = [_cox(event, time, *pair) for pair in zip(values, fold_of, strict=True)]
    log_ratio, variance = np.mean(fits, axis=0)
    units = count_units(np.ones(len(time), bool), sampling.groups)
    variance *= sampling.inflation * len(time) / units
    margin = Z * np.sqrt(variance)
    return Estimate(*np.exp(log_ratio + np.array([0, -margin, margin])).tolist())


def _cox(
    event: np.ndarray, time: np.ndarray, values: np.ndarray, strata: np.ndarray
) -> tuple[float, float]:
    """The log hazard ratio and its variance, by Newton's method."""
    if not event.any() or not np.ptp(values):
        return np.nan, np.nan
    spread, rows = values.std(), [np.flatnonzero(strata == each) for each in np.unique(strata)]
    sets = [_RiskSets(event[each], time[each], values[each] / spread) for each in rows]

    def derivatives(slope: float) -> np.ndarray:
        return np.sum([each.derivatives(slope) for each in sets], axis=0)

    with np.errstate(invalid="ignore", divide="ignore"):
        slope, (score, information) = 0.0, derivatives(0)
        step = score / information
        for _ in range(NEWTON_STEPS):
            # Where the values order the events perfectly, the estimate and its error have no bound.
            if not information > LEAST_INFORMATION:
                break
            if abs(score) < 1e-9 * information:
                return slope / spread, 1 / information / spread**2
            if abs((found := derivatives(slope + step))[0]) < abs(score):
                slope, (score, information) = slope + step, found
                step = score / information
            else:
                step /= 2
    return np.nan, np.nan


class _RiskSets:
    """One stratum's partial likelihood for one variable, with Efron's handling of ties."""

    def __init__(self, event: np.ndarray, time: np.ndarray, values: np.ndarray) -> None:
        self.event, self.values = event, values - values.mean()
        self.moment = np.unique(time, return_inverse=True)[1]
        self.moments = np.sort(self.moment[event])
        # By each of several events at one time, the earlier ones are taken to have left on average.
        earlier = np.arange(len(self.moments)) - self.moments.searchsorted(self.moments)
        self.gone = earlier / np.bincount(self.moments)[self.moments]

    def derivatives(self, slope: float) -> tuple[float, float]:
        """The score and the information."""
        risks, sums = slope * self.values, []
        hazards = np.exp(risks - risks.max())
        for terms in (hazards, hazards * self.values, hazards * self.values**2):
            at_risk = np.bincount(self.moment, terms)[::-1].cumsum()[::-1]
            tied = np.bincount(self.moment, terms * self.event)
            sums.append(at_risk[self.moments] - self.gone * tied[self.moments])
        means, squares = sums[1:] / sums[0]
        return self.values[self.event].sum() - means.sum(), (squares - means**2).sum()


def kaplan_meier(event: np.ndarray, time: np.ndarray) -> pd.DataFrame:
    """Columns time, at_risk, survival, and low and high: the pointwise log-log interval."""
    curve = scipy.stats.ecdf(_censored(event, time)).sf
    with warnings.catch_warnings(action="ignore"):  # There is no interval at 0 or 1.
        band = curve.confidence_interval(method="log-log")
    at_risk = len(time) - np.searchsorted(np.sort(time), curve.quantiles)
    columns = {"time": curve.quantiles, "at_risk": at_risk, "survival": curve.probabilities}
    return pd.DataFrame(columns | {"low": band.low.probabilities, "high": band.high.probabilities})


def log_rank_p(event: np.ndarray, time: np.ndarray, is_high: np.ndarray) -> float:
    if is_high.all() or not is_high.any() or not event.any():
        return np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        groups = (_censored(event[rows], time[rows]) for rows in (is_high, ~is_high))
        return float(scipy.stats.logrank(*groups).pvalue)


def _censored(event: np.ndarray, time: np.ndarray) -> "scipy.stats.CensoredData":
    return scipy.stats.CensoredData.right_censored(time, ~event)

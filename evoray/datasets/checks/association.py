"""What goes with the outcome, whichever kind it is."""

import numpy as np
import pandas as pd
import scipy

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import matching, simplified

ROWS_EXAMINED = 100
# In fewer samples, a faint gene can follow the outcome by chance.
FEWEST_FOR_ANY_NAME = 10
# Rank correlations from which a column is the outcome again. A digit in its name speaks for a gene.
SAME_NUMBERS, SAME_NUMBERS_AS_A_GENE, SAME_FOLLOW_UP = 0.98, 0.9999, 0.8
FALSE_ALARMS = 1e-3


def outcome_levels(data: Dataset) -> pd.Series:
    """The classes, or else which half of the outcomes each sample is in."""
    if data.outcome in (None, "classes"):
        return data.require_labels()
    values, name = _graded(data), "risk" if data.outcome == "survival" else data.outcome_name
    is_high = _ranks(values[:, None])[:, 0] > 0
    return pd.Series(np.where(is_high, f"high {name}", f"low {name}"), data.X.index)


def differs_between(data: Dataset, sets: np.ndarray) -> float:
    """The p-value of equal outcomes in all sets, by chi-squared or from ranks; -1 is no set."""
    inside = sets >= 0
    if data.outcome == "classes":
        counts = pd.crosstab(sets[inside], data.y.to_numpy()[inside])
        return float(scipy.stats.chi2_contingency(counts, correction=False).pvalue)
    values = pd.Series(_graded(data)[inside])
    if values.nunique() < 2:
        return 1.0
    parts = [part for _, part in values.groupby(sets[inside])]
    explained = scipy.stats.kruskal(*parts).statistic / (len(values) - 1)
    # As an F test on the ranks: the usual chi-squared tail finds next to nothing in sets of two.
    between, within = len(parts) - 1, len(values) - len(parts)
    return float(scipy.stats.beta.sf(explained, between / 2, within / 2))


def _graded(data: Dataset) -> np.ndarray:
    """The numbers themselves, or log-rank scores: observed less expected events."""
    if data.outcome == "numbers":
        return data.y.to_numpy()
    event, (_, moment) = data.y["event"], np.unique(data.y["time"], return_inverse=True)
    at_risk = np.bincount(moment)[::-1].cumsum()[::-1]
    return event - (np.bincount(moment, event) / at_risk).cumsum()[moment]


def repeat_the_outcome(data: Dataset, X: pd.DataFrame) -> np.ndarray:
    """Which columns of `X` are the outcome in other codes or units, or another follow-up."""
    known = data.labelled
    if data.outcome == "classes":
        return _one_number_a_class(X, data.y.factorize()[0])
    if known.sum() < FEWEST_FOR_ANY_NAME:
        return np.zeros(X.shape[1], bool)
    if data.outcome == "numbers":
        least = np.where(matching(X.columns, r".*\d.*"), SAME_NUMBERS_AS_A_GENE, SAME_NUMBERS)
        return _follow(X, data.y.to_numpy(), known, least)
    event, time = data.y["event"], data.y["time"]
    found = _follow(X, time, known, SAME_NUMBERS)
    # When a patient was last seen is not biology, but other follow-up times share it.
    found |= _follow(X, time, known & ~event, SAME_FOLLOW_UP)
    flags = _follow(X, event, known, SAME_FOLLOW_UP)
    flags[flags] = X.loc[:, flags].nunique() == 2
    return found | flags


def _follow(X: pd.DataFrame, values: np.ndarray, among: np.ndarray, least: object) -> np.ndarray:
    """Which columns have a rank correlation with `values` of at least `least`, beyond chance."""
    rows = np.flatnonzero(among)
    rows = rows[:: 1 + len(rows) // ROWS_EXAMINED]
    table = X.to_numpy()[rows]
    paired = np.where(np.isnan(table), np.nan, values[rows, None])
    gappy, counts = np.isnan(table).any(axis=0), np.count_nonzero(~np.isnan(table), axis=0)
    other = np.repeat(_ranks(values[rows, None]), table.shape[1], axis=1)
    own, other[:, gappy] = _ranks(table), _ranks(paired[:, gappy])
    with np.errstate(invalid="ignore", divide="ignore"):
        strength = abs((own * other).sum(axis=0)) / np.sqrt((own**2).sum(0) * (other**2).sum(0))
        chance = scipy.special.betainc(counts / 2 - 1, 0.5, (1 - strength**2).clip(0))
    is_sure = (chance * len(chance) < FALSE_ALARMS) & (counts >= FEWEST_FOR_ANY_NAME)
    return (strength >= least) & is_sure


def _ranks(table: np.ndarray) -> np.ndarray:
    """By column, centred, and 0 for a gap."""
    ranks = pd.DataFrame(table, dtype=float).rank().to_numpy()
    return np.nan_to_num(ranks - (np.count_nonzero(~np.isnan(ranks), axis=0) + 1) / 2)


def _one_number_a_class(X: pd.DataFrame, codes: np.ndarray) -> np.ndarray:
    if np.count_nonzero(codes >= 0) <= codes.max() + 1:
        return np.zeros(X.shape[1], bool)
    values = X.to_numpy()
    by_class = [values[codes == code] for code in range(codes.max() + 1)]
    least, most = (np.array([*map(end.reduce, by_class)]) for end in (np.fmin, np.fmax))
    found = (least == most).all(axis=0) & (np.ptp(least, axis=0) > 0)
    if len(values) < FEWEST_FOR_ANY_NAME:
        found &= matching(simplified(X.columns), ".*(label|class|code).*")
    return found

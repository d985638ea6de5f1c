"""Rank statistics for comparing searchers (Demšar, JMLR 7, 2006). Smaller losses are better."""

import math
from typing import NamedTuple

import numpy as np
import scipy

EXACT_PAIRS = 50


class SignedRank(NamedTuple):
    p: float
    effect: float
    """The rank-biserial correlation: 1 if the first always wins, -1 if it always loses."""
    wins: int
    ties: int
    losses: int


class Friedman(NamedTuple):
    statistic: float
    p: float


def signed_rank(first: np.ndarray, second: np.ndarray) -> SignedRank:
    """Wilcoxon's two-sided signed-rank test of paired losses. Tied pairs are dropped."""
    differ = first != second  # before subtracting, since two failed runs are both infinite
    gains = second[differ] - first[differ]
    wins = int((gains > 0).sum())
    counts = wins, len(first) - len(gains), len(gains) - wins
    if not len(gains):
        return SignedRank(1.0, 0.0, *counts)
    ranks = scipy.stats.rankdata(_without_rounding_noise(np.abs(gains)))
    signed = np.copysign(ranks, gains)
    p = _exact_p(signed) if len(gains) <= EXACT_PAIRS else scipy.stats.wilcoxon(signed).pvalue
    return SignedRank(float(p), float(signed.sum() / ranks.sum()), *counts)


def _without_rounding_noise(sizes: np.ndarray) -> np.ndarray:
    """Accuracies differ by equal steps, yet 0.3 - 0.2 and 0.2 - 0.1 are different floats."""
    mantissas, exponents = np.frexp(sizes)
    return np.ldexp(np.round(mantissas * 2.0**36), exponents - 36)


def _exact_p(signed_ranks: np.ndarray) -> float:
    """The share of all sign patterns that are at least as lopsided.

    With tied ranks, scipy either lists the patterns one by one or, past 13 pairs, approximates.
    """
    doubled = np.rint(2 * signed_ranks).astype(int)
    chances = np.zeros(np.abs(doubled).sum() + 1)
    chances[0] = 1.0
    for rank in np.abs(doubled):
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    return min(1.0, 2 * chances[: smaller_sum + 1].sum())


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of one family of p-values."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def pairs_needed(tests: int, alpha: float) -> int:
    """The fewest pairs with which a clean sweep is significant in a family of `tests` tests."""
    return math.ceil(math.log2(2 * max(tests, 1) / alpha))


def superiority(first: np.ndarray, second: np.ndarray) -> float:
    """Vargha and Delaney's A: the chance that a run of the first beats a run of the second."""
    ordered = np.sort(first)
    beaten_by = np.searchsorted(ordered, second, "left") + np.searchsorted(ordered, second, "right")
    return float(beaten_by.sum() / (2 * len(first) * len(second)))


def mean_ranks(losses: np.ndarray) -> np.ndarray:
    """Each column's mean rank over the rows; 1 is the best, and ties share their ranks."""
    return scipy.stats.rankdata(losses, axis=1).mean(axis=0)


def friedman(losses: np.ndarray) -> Friedman | None:
    """Friedman's test that the columns rank alike. It needs three columns and two rows."""
    if losses.shape[0] < 2 or losses.shape[1] < 3:
        return None
    if (losses == losses[:, :1]).all():
        return Friedman(0.0, 1.0)
    statistic, p = scipy.stats.friedmanchisquare(*scipy.stats.rankdata(losses, axis=1).T)
    return Friedman(float(statistic), float(p))


def critical_difference(searchers: int, blocks: int, alpha: float) -> float:
    """The least difference in mean rank that Nemenyi's test calls significant."""
    quantile = scipy.stats.studentized_range.ppf(1 - alpha, searchers, np.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(searchers * (searchers + 1) / (6 * blocks)))


def tied_spans(different: np.ndarray) -> list[tuple[int, int]]:
    """The longest stretches (first, last) of a ranking within which no two members differ."""
    spans: list[tuple[int, int]] = []
    for first in range(len(different)):
        last = first
        while last + 1 < len(different) and not different[first : last + 1, last + 1].any():
            last += 1
        if last > first and not (spans and last <= spans[-1][1]):
            spans.append((first, last))
    return spans

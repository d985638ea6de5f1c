import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evoray.studies.comparison import statistics

small_pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=7)


@pytest.mark.parametrize("count", [6, 24, 50, 51, 200])
def test_signed_rank_matches_scipy(count):
    first, second = np.random.default_rng(count).normal([[0], [0.4]], 1, (2, count))
    expected = stats.wilcoxon(first, second).pvalue
    assert statistics.signed_rank(first, second).p == pytest.approx(expected)


@given(small_pairs.filter(lambda pairs: sum(a != b for a, b in pairs) > 1))
def test_signed_rank_with_ties_matches_a_full_enumeration(pairs):
    first, second = np.array(pairs, float).T
    gains = (second - first)[first != second]
    ranks = stats.rankdata(np.abs(gains))
    signs = np.array(list(np.ndindex(*[2] * len(gains)))) * 2 - 1
    expected = np.mean(np.abs(signs @ ranks) >= abs(np.sign(gains) @ ranks))
    assert statistics.signed_rank(first, second).p == pytest.approx(expected)


def test_signed_rank_by_hand():
    # Gains 1, 2, 3, -4 and a tie: rank sums 6 and 4, and 14 of 16 patterns are as lopsided.
    test = statistics.signed_rank(np.zeros(5), np.array([1.0, 2, 3, -4, 0]))
    assert test == (pytest.approx(14 / 16), pytest.approx(0.2), 3, 1, 1)


def test_equal_steps_tie_despite_rounding():
    assert statistics.signed_rank(np.array([0.1, 0.3]), np.array([0.2, 0.2])).effect == 0


def test_a_run_without_result_loses_to_any_and_ties_with_its_like():
    test = statistics.signed_rank(np.array([1e300, 0, np.inf]), np.array([np.inf, 1, np.inf]))
    assert test == (0.5, 1.0, 2, 1, 0)


def test_holm_by_hand():
    corrected = statistics.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert corrected == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("tests", [1, 3, 6, 45])
def test_pairs_needed_is_where_a_clean_sweep_turns_significant(tests):
    def sweep(count):
        return stats.wilcoxon(np.arange(1, count + 1)).pvalue * tests

    needed = statistics.pairs_needed(tests, 0.05)
    assert sweep(needed) <= 0.05 < sweep(needed - 1)


@given(small_pairs)
def test_superiority_is_the_scaled_mann_whitney_statistic(pairs):
    first, second = np.array(pairs, float).T
    u = stats.mannwhitneyu(second, first, method="asymptotic").statistic
    assert statistics.superiority(first, second) == pytest.approx(u / len(pairs) ** 2)


def test_friedman_by_hand():
    # Rank sums 4, 9 and 11 over four rows: 12 / (4 * 3 * 4) * 218 - 48 = 6.5.
    losses = np.array([[1, 2, 3], [1, 2, 3], [1, 3, 2], [0, 5, np.inf]])
    assert statistics.mean_ranks(losses).tolist() == [1, 2.25, 2.75]
    assert statistics.friedman(losses) == pytest.approx((6.5, np.exp(-3.25)))
    assert statistics.friedman(np.ones((4, 3))) == (0, 1)
    assert statistics.friedman(losses[:, :2]) is None


def test_critical_difference_matches_demsars_example():
    assert statistics.critical_difference(4, 14, 0.05) == pytest.approx(1.25, abs=0.005)


def test_spans_never_join_two_that_differ():
    different = np.zeros((5, 5), bool)
    different[0, 2] = different[:4, 4] = True
    assert statistics.tied_spans(different) == [(0, 1), (1, 3)]

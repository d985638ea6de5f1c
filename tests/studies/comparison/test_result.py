import numpy as np
import pytest
from scipy import stats

from evoray.search.trace import Trace
from evoray.studies.comparison.anytime import quartiles
from evoray.studies.comparison.result import Comparison
from evoray.studies.comparison.runs import Entry, Run


def comparison_of(scores, maximize=False, measure="value", traces=None):
    """From scores shaped (problem, searcher, repeat)."""
    scores = np.asarray(scores, float)
    entries = [Entry(f"p{index}", 2, 100, maximize, measure) for index in range(len(scores))]
    results = {
        position: Run(0, score, score, 100, 0, 0.0, Trace.of(np.array([score])))
        for position, score in np.ndenumerate(scores)
    }
    for position, losses in (traces or {}).items():
        results[position] = results[position]._replace(trace=Trace.of(np.array(losses, float)))
    return Comparison(list("abcde")[: scores.shape[1]], entries, scores.shape[2], 0, results)


def test_tests_across_problems_match_scipy_on_the_medians():
    scores = np.random.default_rng(0).normal(np.array([0, 0.1, 1])[:, None], 1, (15, 3, 9))
    result, medians = comparison_of(scores), np.median(scores, axis=2)
    assert result.medians.to_numpy() == pytest.approx(medians)
    assert result.friedman == pytest.approx(tuple(stats.friedmanchisquare(*medians.T)))
    expected = [stats.wilcoxon(*medians.T[[*pair]]).pvalue for pair in [(0, 1), (0, 2), (1, 2)]]
    assert list(result.tests["p"]) == pytest.approx(expected)
    assert list(result.tests["verdict"]) == ["no difference found", "a is better", "b is better"]
    assert [set(group) for group in result.tied_groups] == [{"a", "b"}]
    within = result.problem_tests.query("problem == 'p4' and first == 'a' and second == 'c'")
    assert within["p"].item() == pytest.approx(stats.wilcoxon(scores[4, 0], scores[4, 2]).pvalue)


def test_searchers_that_differ_on_each_problem_but_not_on_average_are_rarely_called_different():
    rng, studies = np.random.default_rng(0), 400
    called = pooled = 0
    for _ in range(studies):
        scores = rng.normal(0, 0.1, (12, 2, 8))
        scores[:, 0] += rng.normal(0, 1, (12, 1))
        called += comparison_of(scores).tests["verdict"].item().endswith("is better")
        pooled += stats.wilcoxon(scores[:, 0].ravel(), scores[:, 1].ravel()).pvalue <= 0.05
    assert stats.binomtest(called, studies, 0.05, alternative="greater").pvalue > 0.05
    assert pooled / studies > 0.3  # what treating repeats as evidence would do


def test_too_few_repeats_and_problems_are_said():
    result = comparison_of(np.arange(2.0)[:, None] + np.random.default_rng(0).random((3, 2, 5)))
    assert set(result.problem_tests["verdict"]) == {"too few repeats"}
    assert set(result.tests["verdict"]) == {"too few problems"}
    assert "Too few repeats" in repr(result) and "at least 6" in repr(result)


def test_with_few_problems_and_enough_repeats_the_tests_within_problems_are_printed():
    result = comparison_of(np.arange(2.0)[:, None] + np.random.default_rng(0).random((2, 2, 8)))
    assert repr(result).count("a is better") == 2 and "Too few problems" in repr(result)


def test_one_problem_is_ranked_over_its_repeats():
    result = comparison_of([[np.arange(6), np.arange(6) * 2 + 1]])
    assert (result.unit, result.notes) == ("repeats", [])
    assert result.tests[["p", "verdict"]].to_numpy().tolist() == [[2 / 64, "a is better"]]


@pytest.mark.parametrize(
    ("maximize", "measure", "best"),
    [(False, "value", "a"), (True, "value", "b"), (True, "error", "a"), (False, "accuracy", "b")],
)
def test_the_direction_of_a_score(maximize, measure, best):
    result = comparison_of([[[1, 2, 6], [7, 8, 9]]], maximize, measure)
    assert result.ranks["searcher"][0] == best
    row = result.scores.iloc[0]
    assert list(row[["median", "q1", "q3", "mean"]]) == [2, 1.5, 4, 3]
    assert row["best"] == (1 if best == "a" else 6)


def test_a_run_without_result_ranks_last_and_is_noted():
    result = comparison_of([[[np.nan, np.nan], [5, 1e300]]], maximize=True)
    assert list(result.ranks["searcher"]) == ["b", "a"]
    assert any("2 of 4 runs found no usable point" in note for note in result.notes)


def test_curves_and_ecdf_by_hand():
    # Error 1 reaches 11 of the 51 targets at evaluation 1; the other 40 fall at evaluation 10.
    losses = [1, *[np.nan] * 8, 1e-8]
    result = comparison_of([[[1e-8]]], measure="error", traces={(0, 0, 0): losses})
    assert result.ranks.iloc[0, 2:].tolist() == pytest.approx([1, (11 + 40 / 2) / 51])
    assert list(result.ecdf.set_index("evaluations")["share"][[1, 9, 10]]) == [11 / 51] * 2 + [1]
    assert list(result.curves.set_index("evaluations")["median"][[9, 10, 100]]) == [1, 1e-8, 1e-8]


def test_quartiles_match_numpy_and_allow_missing_results():
    losses = np.random.default_rng(0).random((10, 4))
    assert quartiles(losses) == pytest.approx(np.quantile(losses, [0.25, 0.5, 0.75], axis=0))
    assert quartiles(np.array([1, 3, np.inf])).tolist() == [2, 3, np.inf]

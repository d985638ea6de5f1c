"""Evaluations of numbers and survival, of cohorts, and paired tests."""

from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.calibration import calibration_curve
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

import evoray as er
from evoray.errors import InputError
from evoray.models import PanelRegressor, PanelSurvival, survival_target
from evoray.studies.validation.metrics.classes import estimate_metrics
from evoray.studies.validation.metrics.intervals import Sampling
from evoray.studies.validation.metrics.numbers import r2
from evoray.studies.validation.metrics.survival import concordance, hazard_ratio

evaluate = partial(er.evaluate, cluster="inline")


def draw(samples=60, genes=5, seed=0):
    """The first gene raises the number and the hazard."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(samples, genes))
    time, end = rng.exponential(np.exp(-X[:, 0])), rng.uniform(0, 3, samples)
    survival = survival_target(time <= end, np.minimum(time, end))
    return X, X[:, 0] + rng.normal(size=samples), survival


class Column(BaseEstimator):
    """Its risk is a column, on a scale that differs between fits."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.offset_ = X.sum()
        return self

    def predict(self, X):
        return 3 * X[:, self.column] + self.offset_


def test_scores_of_numbers_equal_scikit_learns(tmp_path):
    X, y, _ = draw()
    result = evaluate(Ridge(), X, pd.Series(y, name="dose"), repeats=1, run_dir=tmp_path)
    predicted = cross_val_predict(Ridge(), X, y, cv=result.splits)
    np.testing.assert_allclose(result.predictions["predicted"], predicted)
    assert list(result.scores.values())[:3] == pytest.approx(
        [
            f(y, predicted)
            for f in (
                metrics.r2_score,
                metrics.root_mean_squared_error,
                metrics.mean_absolute_error,
            )
        ]
    )
    assert result.scores["correlation"] == pytest.approx(np.corrcoef(y, predicted)[0, 1], abs=0.03)
    assert er.studies.load_evaluation(tmp_path).summary() == result.summary()
    assert result.outcome_name == "dose"


@given(st.integers(0, 999))
def test_concordance_counts_the_pairs_within_each_fold(seed):
    time, risk, fold = np.random.default_rng(seed).integers(3, size=(3, 25))
    event = np.arange(25) % 3 > 0
    pairs = [
        (np.sign(risk[i] - risk[j]) + 1) / 2
        for i, j in permutations(range(25), 2)
        if fold[i] == fold[j] and event[i] and (time[i], 0) < (time[j], 1 - event[j])
    ]
    value, low, high = concordance(event, time, risk[None], fold[None], Sampling())[0]
    assert value == pytest.approx(np.mean(pairs)) and low <= value <= high


@pytest.mark.parametrize(("decimals", "folds", "skewed"), [(9, 1, False), (1, 3, True)])
def test_a_hazard_ratio_maximises_the_partial_likelihood(decimals, folds, skewed):
    X, _, y = draw()
    event, time = y["event"], (y["time"] - y["time"].min()).round(decimals)
    x, fold_of = np.exp(2 * X[:, 0]) / 50 if skewed else X[:, 0], np.arange(60)[None] % folds

    def loss(weight):
        """Efron's: the k-th of d tied events finds k / d of them gone."""
        total = 0
        for i in np.flatnonzero(event):
            hazards = np.exp(weight * (x - x[i])) * (fold_of[0] == fold_of[0, i])
            tied = event & (time == time[i]) & (fold_of[0] == fold_of[0, i])
            gone = tied[:i].sum() / tied.sum()
            total += np.log(hazards[time >= time[i]].sum() - gone * hazards[tied].sum())
        return total

    best = optimize.minimize_scalar(loss).x
    error = ((loss(best + 1e-3) + loss(best - 1e-3) - 2 * loss(best)) / 1e-6) ** -0.5
    expected = np.exp(best + 1.96 * error * np.array([0, -1, 1]))
    assert hazard_ratio(event, time, x[None], fold_of, Sampling()) == pytest.approx(expected, 1e-3)
    assert np.isnan(hazard_ratio(event, time, ~event[None] * 1, fold_of, Sampling()).value)


def test_risk_groups_are_cut_in_training(tmp_path):
    X, _, y = draw()
    result = evaluate(Column(), X, y, repeats=1, run_dir=tmp_path)
    for train, test in result.splits:
        assert (result.is_high_risk[0, test] == (X[test, 0] > np.median(X[train, 0]))).all()
        assert abs(y["event"][test].sum() - y["event"].sum() / 5) < 1
    high = np.sort(y[result.is_high_risk[0]], order="time")
    curve = result.kaplan_meier.query("risk_group == 'high'")
    at_risk = np.arange(len(high), 0, -1)
    np.testing.assert_allclose(curve["survival"], np.cumprod(1 - high["event"] / at_risk))
    assert curve["at_risk"].tolist() == at_risk.tolist()
    assert result.intervals["hazard_ratio"][0] > 1 and result.scores["concordance"] > 0.65
    assert er.studies.load_evaluation(tmp_path).summary() == result.summary()


def test_intervals_of_a_test_set_hold_the_truth():
    X, y, survival = draw(20_000, 1)
    one_fold, covered = np.zeros((1, 50), int), []
    sets = np.arange(20_000).reshape(-1, 50)
    estimates = [
        concordance(
            *(survival[f][rows] for f in ("event", "time")), X[rows].T, one_fold, Sampling()
        )[0]
        for rows in sets
    ]
    true = np.mean([each.value for each in estimates])
    for rows, (_, low, high) in zip(sets, estimates, strict=True):
        _, least, most = r2(y[rows], X[rows].T, Sampling())[0]
        covered.append([low <= true <= high, least <= 0.5 <= most])
    assert np.mean(covered, axis=0) == pytest.approx([0.96, 0.96], abs=0.03)


def test_intervals_hold_the_score_of_an_unstable_final_model():
    model, covered = make_pipeline(SelectKBest(f_regression, k=8), Ridge()), []
    weights = np.r_[np.ones(5), np.zeros(195)]
    for seed in range(20):
        X, noise, _ = draw(60, 200, seed)
        y = X @ weights + noise - X[:, 0]
        _, low, high = evaluate(model, X, y, range(60), repeats=2).headline
        found = model.fit(X, y)[0].inverse_transform(model[1].coef_[None])[0]
        true = 1 - (1 + ((found - weights) ** 2).sum() + model[1].intercept_ ** 2) / 6
        covered.append(low <= true <= high)
    assert sum(covered) >= 18


def test_a_patients_copies_do_not_narrow_an_interval():
    X, y, _ = draw()
    once = r2(y, X[None, :, 0], Sampling())[0]
    thrice = r2(np.tile(y, 3), np.tile(X[:, 0], 3)[None], Sampling(np.arange(180) % 60))[0]
    assert thrice == pytest.approx(once)


def test_shuffled_outcomes_score_as_chance():
    scores = []
    for seed in range(4):
        X, y, survival = draw(100, 300, seed)
        for model, outcome in (PanelRegressor(5), y), (PanelSurvival(5), survival):
            scores.append(evaluate(model, X[::-1], outcome, folds=3, repeats=1).headline.value)
    explained, concordant = np.reshape(scores, (-1, 2)).mean(axis=0)
    assert explained < 0.02 and concordant == pytest.approx(0.5, abs=0.06)


def test_the_paired_test_is_students_on_the_squared_errors():
    X, y, _ = draw(200)
    y = y + 0.3 * X[:, 1]
    both, one = (evaluate(LinearRegression(), X[:, :n], y, repeats=1) for n in (2, 1))
    gain = both.gain_over(one)
    t = stats.ttest_rel(*((each.predicted[0] - y) ** 2 for each in (one, both))).statistic
    assert gain.value == pytest.approx(both.scores["r2"] - one.scores["r2"])
    assert stats.norm.isf(gain.p_value / 2) == pytest.approx(t / np.sqrt(1.5), rel=0.12)
    assert both.gain_over(both) == (0, 0, 0, 1)
    with pytest.raises(InputError, match="same samples and folds"):
        both.gain_over(evaluate(LinearRegression(), X, y, repeats=1, seed=1))


def test_a_cohort_is_left_out_with_its_patients_other_samples():
    X, y, _ = draw()
    cohorts, patients = np.repeat(["b", "a", "c"], 20), np.r_[:59, 0]
    model = GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [1]})
    result = evaluate(model, X, y, patients, cohorts=cohorts)
    trains = [train.tolist() for train, _ in result.splits]
    assert trains == [[*range(20, 59)], [*range(20), *range(40, 60)], [*range(1, 40)]]
    expected = metrics.r2_score(y[:20], Ridge().fit(X[20:59], y[20:59]).predict(X[:20]))
    assert result.by_cohort.iloc[0, :3].tolist() == ["b", 20, pytest.approx(expected)]


def test_calibration_and_precision_equal_scikit_learns():
    X, y, _ = draw(75)
    result = evaluate(LogisticRegression(), X, y > 0, repeats=1)
    chances = result.class_scores[0, :, 1]
    expected = calibration_curve(y > 0, chances, n_bins=5, strategy="quantile")
    np.testing.assert_allclose(result.calibration[["observed", "probability"]].T, expected)
    curve = result.precision_recall
    area = -np.diff(curve["recall"]) @ curve["precision"][:-1]
    assert area == pytest.approx(metrics.average_precision_score(y > 0, chances))


X, Y, SURVIVAL = draw()


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (Column(), survival_target(np.arange(60) < 6, Y**2), {}, "too few events: 6 among 60"),
        (Column(), survival_target(Y > 0, Y), {}, "negative"),
        (Column(), SURVIVAL, {"folds": 60}, "at most `folds=30`"),
        (PanelSurvival(), Y, {}, "predicts survival, but y is not"),
        (LogisticRegression(), SURVIVAL, {}, "predicts classes, but y is survival"),
        (Ridge(), 0 * Y, {}, "y is 0 for every sample"),
        (Ridge(), Y, {"positive": 1}, "names a class"),
        (Ridge(), Y, {"groups": [1] * 60}, "one group"),
        (Ridge(), Y, {"cohorts": [1] * 60}, "two or more cohorts"),
        (LogisticRegression(), Y > 0, {"cohorts": Y > 0}, "cohort '.*' cannot be left out"),
    ],
)
def test_mistakes_are_named(model, y, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, X, y, **options)


def test_a_gain_has_room_on_the_side_of_the_model_whose_repeats_disagree():
    X, y, _ = draw(60)
    erratic, steady = (evaluate(LinearRegression(), X[:, :n], y) for n in (25, 1))
    (value, low, high, _), back = erratic.gain_over(steady), steady.gain_over(erratic)
    averaged = metrics.r2_score(y, erratic.predicted.mean(axis=0)) - erratic.scores["r2"]
    assert high - value > value - low + averaged > value - low
    assert back[:3] == pytest.approx((-value, -high, -low))


def test_the_auc_of_a_cross_validation_has_room_for_the_final_model():
    X, y, _ = draw(60)
    result = evaluate(LogisticRegression(), X, y > np.median(y))
    answers = result.truth, result.predicted, result.class_scores
    plain = estimate_metrics(*answers, 2, result.classes.index(result.positive), *result.sampling)
    assert result.estimates["auc"][:2] == plain["auc"][:2]
    assert result.estimates["auc"].high > plain["auc"].high
    assert result.estimates["accuracy"] == plain["accuracy"]

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from evoray.studies.validation.metrics.classes import estimate_metrics


@given(st.integers(2, 4), st.integers(0, 999))
def test_values_equal_scikit_learns(classes, seed):
    rng = np.random.default_rng(seed)
    truth = np.append(np.arange(classes), rng.integers(classes, size=15))
    scores = rng.integers(1, 4, (len(truth), classes)).astype(float)
    predicted, positive = scores.argmax(axis=1), 1 if classes == 2 else None
    ours = estimate_metrics(truth, predicted, scores, classes, positive)
    shown = [1] if positive else range(classes)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=list(shown), average="macro", zero_division=0
    )
    assert {name: each.value for name, each in ours.items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "sensitivity": recall,
            "specificity": np.mean([(predicted[truth != k] != k).mean() for k in shown]),
            "precision": precision,
            "f1": f1,
            "auc": np.mean([metrics.roc_auc_score(truth == k, scores[:, k]) for k in shown]),
        }
    )
    assert all(0 <= low <= value <= high <= 1 for value, low, high in ours.values())


@pytest.mark.parametrize("right", [0, 7, 10])
def test_a_proportion_gets_the_exact_binomial_interval(right):
    truth = np.repeat([1, 0], 10)
    ours = estimate_metrics(truth, (np.arange(20) < right).astype(int), None, 2, 1)
    assert ours["sensitivity"][1:] == pytest.approx(tuple(binomtest(right, 10).proportion_ci()))
    assert np.isnan(ours["auc"].value)


def test_neither_repeats_nor_copies_of_a_patient_narrow_an_interval():
    truth, predicted = np.arange(20) % 2, (np.arange(20) % 4 > 0).astype(int)
    scores, rows = np.eye(2)[predicted], np.repeat(np.arange(20), 3)
    once = estimate_metrics(truth, predicted, scores, 2, 1)
    repeated = estimate_metrics(truth, np.stack([predicted] * 3), np.stack([scores] * 3), 2, 1)
    copied = estimate_metrics(truth[rows], predicted[rows], scores[rows], 2, 1, groups=rows)
    for other in (repeated, copied):
        np.testing.assert_allclose(list(other.values()), list(once.values()))


def test_the_balanced_interval_covers_the_truth_when_a_rare_class_is_hard():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [80, 8])
    covered = 0
    for _ in range(400):
        predicted = np.where(rng.random(88) < np.where(truth, 0.6, 0.98), truth, 1 - truth)
        _, low, high = estimate_metrics(truth, predicted, None, 2)["balanced_accuracy"]
        covered += low <= 0.79 <= high
    assert covered / 400 > 0.94


def test_the_mean_auc_of_two_classes_is_no_surer_than_that_of_one():
    truth, chances = np.arange(40) % 2, np.random.default_rng(0).random(40)
    scores = np.column_stack([1 - chances, chances])
    mean, one = (estimate_metrics(truth, truth, scores, 2, positive) for positive in (None, 1))
    assert mean["auc"] == pytest.approx(one["auc"])

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from evoray.errors import InputError
from evoray.models.folds import as_splits, inner_folds
from evoray.models.selection.fitness import NUMBER_SCORINGS, CompiledFitness, is_compiled

EXACT = {"dual": False, "tol": 1e-12, "max_iter": 10_000}
ESTIMATORS = [
    RidgeClassifier(class_weight="balanced"),
    RidgeClassifier(alpha=30),
    KNeighborsClassifier(1),
    KNeighborsClassifier(4),
    LinearSVC(class_weight="balanced", **EXACT),
    LinearSVC(C=0.05, **EXACT),
]


def assert_same_scores(estimator, X, y, subsets, scoring="balanced_accuracy"):
    fold_of = inner_folds(y > 0 if y.dtype.kind == "f" else y)
    padded = np.full((len(subsets), max(map(len, subsets))), -1)
    for row, subset in zip(padded, subsets, strict=True):
        row[: len(subset)] = subset
    expected = [
        cross_val_score(estimator, X[:, subset], y, cv=as_splits(fold_of), scoring=scoring).mean()
        for subset in subsets
    ]
    ours = CompiledFitness(estimator, X, y, fold_of, scoring).scores(padded)
    np.testing.assert_allclose(ours, expected, atol=1e-12)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@settings(max_examples=8)
@given(
    sizes=st.lists(st.integers(5, 60), min_size=2, max_size=4),
    scoring=st.sampled_from(["accuracy", "balanced_accuracy"]),
    seed=st.integers(0, 999),
)
def test_kernels_equal_cross_val_score(estimator, sizes, scoring, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(len(y), 60)) + 0.4 * rng.normal(size=(len(sizes), 60))[y]
    subsets = [rng.permutation(60)[:size] for size in (1, 9, 50)]
    assert_same_scores(estimator, X, y, subsets, scoring)


@pytest.mark.parametrize("estimator", [ESTIMATORS[0], ESTIMATORS[3]], ids=str)
def test_raw_intensities_with_copied_columns(estimator):
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(7, 1, (40, 60)) + 1e5, np.arange(40) % 2
    X[:, 1] = X[:, 0]
    assert_same_scores(estimator, X, y, [range(3), range(20), range(60)])


@settings(max_examples=10)
@given(st.integers(20, 70), st.sampled_from(NUMBER_SCORINGS), st.sampled_from([0.1, 1, 50]))
def test_ridge_regression_equals_cross_val_score(samples, scoring, alpha):
    rng = np.random.default_rng(samples)
    X = 5 + rng.normal(size=(samples, 60))
    y = X[:, 0] - X[:, 1] + rng.normal(size=samples)
    assert_same_scores(Ridge(alpha), X, y, [[0], range(9), range(60)], scoring)


def test_neighbours_in_a_long_table_of_sorted_samples():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.sort(rng.normal(size=501)), rng.normal(size=(501, 5))])
    assert_same_scores(KNeighborsClassifier(), X, rng.integers(3, size=501), [[0], range(6)])


def nearest_by_hand(X, y, fold_of, neighbours):
    """Accuracy from whole-number distances, with ties to the earlier sample and the lower class."""
    distances = ((X[:, None] - X) ** 2).sum(axis=2).astype(float)
    distances[fold_of[:, None] == fold_of] = np.inf
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :neighbours]
    is_right = np.eye(y.max() + 1)[y[nearest]].sum(axis=1).argmax(axis=1) == y
    return np.mean([is_right[fold_of == fold].mean() for fold in np.unique(fold_of)])


@settings(max_examples=40)
@given(
    samples=st.sampled_from([20, 33, 130, 700]),
    levels=st.sampled_from([2, 5, 300, 10**5]),
    unit=st.sampled_from([1, 0.5, 2.0**-400, 2.0**400]),
    folds=st.sampled_from([2, 5, 1000]),
    neighbours=st.sampled_from([1, 5, 9]),
    apart=st.sampled_from([0, 10**5]),
)
def test_neighbours_are_exact_among_ties_and_far_clusters(
    samples, levels, unit, folds, neighbours, apart
):
    rng = np.random.default_rng(samples + levels)
    X, y = rng.integers(levels, size=(samples, 6)), rng.integers(3, size=samples)
    X[rng.random(samples) < 0.4] += apart
    fold_of = rng.permutation(np.arange(samples) % folds)
    fitness = CompiledFitness(KNeighborsClassifier(neighbours), X * unit, y, fold_of, "accuracy")
    for size in (1, 2, 6):
        expected = nearest_by_hand(X[:, :size], y, fold_of, neighbours)
        assert fitness.scores(range(size))[0] == pytest.approx(expected, abs=1e-12)


def test_distances_that_differ_by_rounding_alone_are_tied():
    rng = np.random.default_rng(0)
    X, y = rng.integers(40, size=(300, 2)), rng.integers(3, size=300)
    fitness = CompiledFitness(KNeighborsClassifier(), X / 10, y, inner_folds(y), "accuracy")
    assert fitness.scores([0, 1])[0] == pytest.approx(nearest_by_hand(X, y, inner_folds(y), 5))


def test_an_svm_forgets_outliers_that_leave_its_margin():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 20)) + 0.3 * y[:, None]
    far = X.copy()
    # Both lie far on their own side, where the loss is 0 however far they are.
    X[[1, 3]], far[[1, 3]] = 10, 1e6
    near_score, far_score = (
        CompiledFitness(ESTIMATORS[4], each, y, inner_folds(y))._run(np.arange(20)[None])
        for each in (X, far)
    )
    np.testing.assert_allclose(far_score, near_score, rtol=1e-10)


@pytest.mark.parametrize("estimator", ESTIMATORS[::2], ids=str)
def test_a_score_does_not_depend_on_its_batch(estimator):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 30)), np.arange(200) % 3
    subsets = np.array([rng.permutation(30)[:18] for _ in range(4)])
    run = CompiledFitness(estimator, X, y, inner_folds(y))._run
    np.testing.assert_array_equal(run(subsets), np.vstack([run(each[None]) for each in subsets]))


def test_only_settings_that_a_kernel_honours_are_compiled():
    assert all(is_compiled(estimator, "accuracy") for estimator in ESTIMATORS)
    assert not is_compiled(RidgeClassifier(), "roc_auc")
    assert not is_compiled(RidgeClassifier(fit_intercept=False), "accuracy")
    assert not is_compiled(RidgeClassifier(class_weight={0: 3}), "accuracy")
    assert not is_compiled(KNeighborsClassifier(weights="distance"), "accuracy")


def test_what_would_read_outside_the_table_is_refused():
    X, y = np.eye(10), np.arange(10) % 2
    with pytest.raises(InputError, match="n_neighbors"):
        CompiledFitness(KNeighborsClassifier(9), X, y, inner_folds(y))
    for subset in ([10], [-1]):
        with pytest.raises(InputError, match="columns 0 to 9"):
            CompiledFitness(RidgeClassifier(), X, y, inner_folds(y)).scores(subset)

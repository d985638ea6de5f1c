from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.datasets import load_iris
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoray.errors import InputError
from evoray.models import CFS, MRMR
from evoray.models.selection.discretize import cut_blocks
from evoray.models.selection.information import InformationTable


def bits(a, b):
    return mutual_info_score(a, b) / np.log(2)


def cuts_of(column, labels, bins):
    ((_, cuts),) = cut_blocks(np.array(column, float)[:, None], np.array(labels), bins)
    return cuts[0].tolist()


def noisy_copies(seed, samples=150, features=12):
    """Three-state features that copy the label, or one another, to different degrees."""
    rng = np.random.default_rng(seed)
    columns = [rng.integers(3, size=samples)]
    for _ in range(features):
        source = columns[rng.integers(min(len(columns), 3))]
        copied = rng.random(samples) < rng.uniform(0, 0.7)
        columns.append(np.where(copied, source, rng.integers(3, size=samples)))
    return np.column_stack(columns[1:]), columns[0]


def greedy(relevance, redundancy, count, score):
    picked = [int(np.argmax(relevance))]
    while len(picked) < count:
        scores = score(np.array(relevance), redundancy[picked].mean(axis=0))
        scores[picked] = -np.inf
        picked.append(int(scores.argmax()))
    return picked


@parametrize_with_checks([MRMR(2), MRMR(2, "FCQ"), CFS()])
def test_estimator_contract(estimator, check):
    check(estimator)


@given(st.integers(0, 1000), st.sampled_from([5, 63, 64, 65, 128, 200]), st.integers(2, 6))
def test_information_equals_scikit_learn(seed, samples, states):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(states, size=(samples, 3)) * 2.5 - 4, np.arange(samples) % 3
    X[:2, 0] = -4, -1.5
    table = InformationTable(X, y, states)
    columns = X.T[table.features].astype(str)
    assert table.relevance == pytest.approx([bits(c, y) for c in columns], abs=1e-12)
    assert table.shared_with(0) == pytest.approx([bits(c, columns[0]) for c in columns], abs=1e-12)


def test_information_is_right_across_blocks_and_tiles():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(70, 2100)), np.arange(70) % 2
    X[:, :1000] = 7  # a whole block of constants
    some = [1000, 1511, 1512, 1871, 1872, 2099]
    assert MRMR().fit(X, y).relevance_[some] == pytest.approx([bits(X[:, j], y) for j in some])


@pytest.mark.parametrize("method, score", [("MID", np.subtract), ("MIQ", np.divide)])
def test_mrmr_equals_the_plain_greedy_rule(method, score):
    X, y = noisy_copies(1)
    redundancy = np.array([[bits(a, b) for a in X.T] for b in X.T])
    expected = greedy([bits(column, y) for column in X.T], redundancy, 8, score)
    assert MRMR(8, method).fit(X, y).selected_.tolist() == expected


@given(st.integers(0, 1000))
def test_fcq_equals_the_plain_greedy_rule(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(30) % 3
    X = rng.normal(size=(30, 200)) + y[:, None] * rng.normal(0, 0.5, 200)
    X.setflags(write=False)
    relevance = f_classif(X, y)[0]
    expected = greedy(relevance, np.abs(np.corrcoef(X.T)).clip(0.001), 15, np.divide)
    model = MRMR(15, "FCQ").fit(X, y)
    assert model.selected_.tolist() == expected
    assert model.relevance_ == pytest.approx(relevance)


@pytest.mark.parametrize("seed", range(3))
def test_patient_cfs_finds_the_best_of_all_subsets(seed):
    X, y = noisy_copies(seed, features=7)
    with_class = np.array([normalized_mutual_info_score(column, y) for column in X.T])
    among = np.array([[normalized_mutual_info_score(a, b) for a in X.T] for b in X.T])
    subsets = [list(s) for size in range(1, 8) for s in combinations(range(7), size)]
    merits = [with_class[s].sum() / np.sqrt(among[np.ix_(s, s)].sum()) for s in subsets]
    model = CFS(bins=3, patience=200).fit(X, y)
    assert model.selected_.tolist() == subsets[np.argmax(merits)]
    assert model.merit_ == pytest.approx(max(merits))
    assert len(CFS(bins=3, max_features=1).fit(X, y).selected_) == 1


def fayyad_irani(values, labels):
    def h(part):
        return entropy(np.unique(part, return_counts=True)[1], base=2)

    def remaining(cut):
        return sum(side.mean() * h(labels[side]) for side in (values <= cut, values > cut))

    if len(set(values)) < 2:
        return []
    cut = min(np.unique(values)[:-1], key=lambda cut: round(remaining(cut), 10))
    low, high = values <= cut, values > cut
    whole, left, right = (len(set(part)) * h(part) for part in (labels, labels[low], labels[high]))
    cost = np.log2(len(values) - 1) + np.log2(3 ** len(set(labels)) - 2) - whole + left + right
    if h(labels) - remaining(cut) <= cost / len(values):
        return []
    return [*fayyad_irani(values[low], labels[low]), cut, *fayyad_irani(values[high], labels[high])]


def test_mdl_cuts_equal_the_recursive_definition():
    X, y = load_iris(return_X_y=True)
    for column in X.T:
        assert cuts_of(column, y, "mdl") == fayyad_irani(column, y)
    assert cuts_of(X[:, 2], y, "mdl") == [1.9, 4.7]


def test_equal_frequency_cuts_respect_ties():
    labels = [0, 1] * 6
    assert cuts_of(range(12), labels, 3) == [3, 7]
    assert cuts_of([1, 2, 3] + [9] * 9, labels, 3) == [2, 3]  # capped values
    assert cuts_of([0] * 10 + [1, 2], labels, 3) == [0, 1]  # rare states survive


@pytest.mark.parametrize("model", [MRMR(5), CFS()])
def test_logging_changes_nothing(model):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 40)) + y[:, None] * np.linspace(0, 2, 40)
    assert model.fit(X, y).selected_.tolist() == model.fit(np.exp(3 * X), y).selected_.tolist()


@pytest.mark.parametrize("model", [MRMR(), MRMR(method="FCQ"), MRMR(bins="mdl"), CFS()])
def test_three_features_of_noise_give_a_result_without_the_constant_one(model):
    X = np.random.default_rng(0).normal(size=(30, 3)) * [1, 0, 1]
    assert {0, 2} >= set(model.fit(X, np.arange(30) % 2).selected_) != set()


@pytest.mark.parametrize(
    "model, X, y, message",
    [
        (MRMR(), np.ones((4, 2)), [0, 0, 1, 1], "constant"),
        (CFS(), np.eye(4), [0, 0, 0, 0], "one class"),
        (CFS(), np.eye(4) * np.nan, [0, 0, 1, 1], "NaN"),
        (MRMR(0), np.eye(4), [0, 0, 1, 1], "n_features"),
        (MRMR(method="best"), np.eye(4), [0, 0, 1, 1], "MID, MIQ, FCQ"),
        (MRMR(bins=33), np.eye(4), [0, 0, 1, 1], "at most 32"),
        (CFS(bins="auto"), np.eye(4), [0, 0, 1, 1], "mdl"),
    ],
)
def test_bad_input_names_its_cause(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y)


def test_grid_search_keeps_names():
    y = np.arange(60) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 30))).add_prefix("g")
    X["g7"] += 5 * y
    grid = {"mrmr__method": ["MID", "FCQ"]}
    search = GridSearchCV(make_pipeline(MRMR(1), LogisticRegression()), grid, cv=2).fit(X, y)
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["g7"]

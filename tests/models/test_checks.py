import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

import evoray as er
from evoray.errors import InputError
from evoray.models.checks import check_groups, check_labels, draw_seed, seeded


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 6, "one class, 'a'"),
        (["a", "a", "a", "b", "b", "rare"], "class 'rare' has only 1 sample.*`classes=`"),
        (["a", "a", "b", "b", None, "b"], "1 samples have no label"),
        (["a", "a", "b", "b", np.nan, np.nan], "2 samples have no label"),
        (np.array(["a", "a", "a", 1, 1, 1], dtype=object), "mix text and numbers"),
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], "continuous"),
        (["a", "b"], "6 samples but y has 2"),
        (None, "y is None"),
    ],
)
def test_unusable_labels_are_refused_with_the_cause(labels, message):
    with pytest.raises(InputError, match=message):
        check_labels(labels, 6)


@pytest.mark.filterwarnings("error")
def test_a_column_of_ages_is_refused_without_a_warning_first():
    with pytest.raises(InputError, match="only 1 sample"):
        check_labels(np.arange(30, 70), 40)


def test_groups_become_numbers_and_none_may_be_missing():
    assert check_groups(["b", "a", "b"], 3).tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="1 samples have no group"):
        check_groups(["b", None, "b"], 3)
    with pytest.raises(InputError, match="each of the 4 samples"):
        check_groups(["b", "a"], 4)


def test_seeds_repeat_and_only_unset_ones_are_filled():
    assert draw_seed(3) == draw_seed(3) != draw_seed(4)
    with pytest.raises(InputError, match="seed"):
        draw_seed(-1)
    model = seeded(BaggingClassifier(DecisionTreeClassifier(), random_state=7), 0)
    assert model.random_state == 7
    assert isinstance(model.estimator.random_state, int)


def test_labels_and_groups_in_another_order_than_the_samples_are_refused():
    data, model = er.datasets.load_demo(), er.models.BaselineClassifier()
    X, y = data.X.iloc[:, :20], data.y
    with pytest.raises(InputError, match=r"y.loc\[X.index\]"):
        model.fit(X, y[::-1])
    with pytest.raises(InputError, match=r"y.loc\[X.index\]"):
        er.evaluate(model, X, y[::-1], cluster="inline")
    with pytest.raises(InputError, match=r"groups.loc\[X.index\]"):
        er.evaluate(model, X, y, X.index.to_series()[::-1], cluster="inline")
    # Row numbers are not ids: a frame rebuilt after a shuffle has new ones.
    model.fit(X.reset_index(drop=True), y.set_axis(range(len(y))[::-1]))


def test_a_whole_dataset_is_refused_with_what_to_pass():
    data = er.datasets.load_demo()
    with pytest.raises(InputError, match=r"pass its \.X"):
        er.models.BaselineClassifier().fit(data, data.y)

"""Sorting and filtering by single columns, against pandas on the whole history."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoray as er
from evoray.search.query import columns as reading
from evoray.search.query.columns import HistoryColumns, as_text
from evoray.search.query.selection import matching, ranked

SPACE = {
    "rate": er.Real(1e-4, 1, log=True),
    "method": er.Choice(["adam", "adamw", "sgd, plain"]),
    "momentum": er.Real(0, 1, step=0.1, when={"method": "adam"}),
    "batch": er.Choice([128, 16, 32]),
    "penalty": er.Choice([None, "l1"], when={"method": "adamw"}),
    "box": er.Box([0, 5], [1, 6]),
    "genes": er.Subset(20, 3),
    "worker": "a constant",
    "status": er.Integer(1, 9),
}


def objective(point):
    if point["status"] > 7:
        return np.inf if point["status"] == 8 else np.nan
    return er.Outcome(point["rate"], constraints={"wide": point["batch"] - 40}, metrics={"m": 1})


@pytest.fixture(scope="module")
def columns():
    """With a prior, and gaps where evaluations are in flight."""
    prior = er.minimize(objective, SPACE, "random", 20, seed=1, cluster="inline")
    search = er.Search(SPACE, "random", 300, 0, asynchronous=True, workers=300, prior=prior)
    for candidate in search.ask(200):
        if candidate.id % 7:
            search.tell(candidate.id, objective(candidate.point))
    return HistoryColumns(search.result())


def test_each_column_is_that_of_the_history(columns, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CELLS", 500)
    table = columns.rows(columns.result.ids)
    assert list(table.columns[-4:]) == ["source", "evaluation", "seconds", "worker_"]
    assert len(table) < table.index.max()
    for name, cells in table.items():
        numbers, labels = columns[name]
        if labels is None:
            np.testing.assert_allclose(numbers, cells.astype(float), 1e-12, err_msg=name)
        else:
            read = ["" if np.isnan(number) else labels[int(number)] for number in numbers]
            assert read == [*map(as_text, cells.fillna(""))], name


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"rate": "<0.01", "batch": ">= 32"}, lambda t: (t.rate < 0.01) & (t.batch >= 32)),
        ({"parameter_status": "2..4, 9"}, lambda t: t.parameter_status.isin([2, 3, 4, 9])),
        (
            {"parameter_status": ">8, ..2", "rate": " "},
            lambda t: t.parameter_status.isin([1, 2, 9]),
        ),
        ({"momentum": "0.3"}, lambda t: t.momentum == 0.3),
        ({"momentum": "<0.3"}, lambda t: t.momentum < 0.3),
        ({"method": "ADAM"}, lambda t: t.method == "adam"),
        ({"method": "dam"}, lambda t: t.method.str.startswith("adam")),
        ({"method": "sgd, plain"}, lambda t: t.method == "sgd, plain"),
        ({"method": "=adamw"}, lambda t: t.method == "adamw"),
        ({"penalty": "none"}, lambda t: (t.method == "adamw") & t.penalty.isna()),
        ({"status": "!ok"}, lambda t: t.status != "ok"),
        ({"error": "returned inf"}, lambda t: t.error.str.contains("returned inf")),
        ({"genes": "7"}, lambda t: t.genes.map(lambda genes: 7 in genes)),
    ],
)
def test_conditions(columns, conditions, expected):
    wanted = np.flatnonzero(expected(columns.result.history))
    assert 0 < len(wanted) < len(columns.result.ids)
    assert matching(columns, conditions).tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("conditions", "message"), [({"rate": "<low"}, "filter rate by '<low'"), ({"a": "1"}, "'a'")]
)
def test_a_mistaken_condition_is_named(columns, conditions, message):
    with pytest.raises(er.InputError, match=message):
        matching(columns, conditions)


@given(
    st.lists(st.sampled_from([np.nan, -1.0, 0.0, 2.0]) | st.floats(-5, 5), max_size=40),
    st.integers(0, 30),
    st.integers(1, 10),
    st.booleans(),
)
def test_a_page_is_a_slice_of_a_stable_sort(keys, first, count, descending):
    whole = pd.Series(keys, dtype=float).sort_values(ascending=not descending, kind="stable")
    page = ranked(np.array(keys), first, count, descending)
    assert page.tolist() == whole.index[first : first + count].tolist()

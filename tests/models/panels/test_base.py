import numpy as np
import pandas as pd
import pytest

import evoray as er
from evoray.errors import InputError
from evoray.models import PanelClassifier, PanelRegressor
from tests.models.panels.cohorts import PANELS, outcome_for, scores, study
from tests.models.selection.planted import as_frame

every_panel = pytest.mark.parametrize("panel", PANELS)


def with_clinical(panel, samples=300):
    """Gene 0 only mirrors the age, gene 1 adds to it, and the stage matters."""
    rng = np.random.default_rng(2)
    X = rng.normal(size=(samples, 30))
    age, stage = rng.normal(size=samples), rng.choice(["I", "II", "III"], samples)
    X[:, 0] = age + 0.2 * X[:, 0]
    y = outcome_for(panel, 2 * age + X[:, 1] + 2 * (stage == "III") - 0.7)
    frame = as_frame(X).assign(age=60 + 9 * age, stage=stage)
    frame.loc[["s3", "s4"], ["age", "stage"]] = np.nan
    return frame, y


@every_panel
def test_the_genes_that_matter_are_found_and_the_size_is_chosen(panel):
    X, y = study(panel, 300)
    assert sorted(panel(3).fit(X, y).support_) == [0, 1, 2]
    assert sorted(panel("auto").fit(X, y).support_) == [0, 1, 2]


@every_panel
def test_clinical_variables_take_no_place_and_genes_must_add_to_them(panel, tmp_path):
    X, y = with_clinical(panel)
    assert panel(1).fit(X.drop(columns=["age", "stage"]), y).genes_ == ["g0"]
    model = panel(1, clinical=["age", "stage"]).fit(X, y)
    assert model.genes_ == ["g1"] and "stage=III" in set(model.clinical_.table().term)
    by_hand = model.panel_values(X).clip(model.lower_, model.upper_) @ model.coef_.T
    by_hand += model.clinical_values(X) @ model.clinical_coef_.T + model.intercept_
    er.models.save(model, tmp_path / "model.evoray")
    loaded = er.models.load(tmp_path / "model.evoray")
    np.testing.assert_allclose(scores(loaded, X[["stage", "g1", "age"]]), by_hand.ravel())
    with pytest.raises(InputError, match="lack 1 clinical variables: 'stage'"):
        model.predict(X.drop(columns="stage"))

    others = model.fit_baselines(X, y)
    assert others["clinical alone"].genes_ == [] and others["genes alone"].genes_ == ["g0"]
    assert model.score(X, y) > others["clinical alone"].score(X[["age", "stage"]], y)
    assert model.score(X, y) > others["genes alone"].score(X[["g0"]], y)
    front, at_once = model.front_and_baselines(X, y)
    np.testing.assert_array_equal(scores(front[1], X), scores(model, X))
    for name, other in others.items():
        np.testing.assert_array_equal(scores(at_once[name], X), scores(other, X))


def test_an_array_names_its_clinical_columns_by_position():
    X, y = with_clinical(PanelRegressor)
    by_name = PanelRegressor(2, clinical=["age", "stage"]).fit(X, y)
    by_position = PanelRegressor(2, clinical=[30, 31]).fit(X.to_numpy(), y)
    np.testing.assert_allclose(by_position.predict(X.to_numpy()), by_name.predict(X))


def test_clinical_values_are_read_as_sheets_spell_them():
    X, y = with_clinical(PanelRegressor)
    model = PanelRegressor(0, clinical=["age", "stage"]).fit(X, y)
    text = X.assign(age=X.age.astype("str").fillna(""), stage=" " + X.stage.str.lower())
    np.testing.assert_allclose(model.predict(text), model.predict(X))
    new = pd.DataFrame({"age": [50, 50], "stage": ["IV", None]})
    assert np.ptp(model.predict(new)) == 0
    with pytest.raises(InputError, match="'age' is a number, but holds 'old'"):
        model.predict(new.assign(age="old"))
    with pytest.raises(InputError, match="'age' mixes numbers with '>89'"):
        model.fit(text.assign(age=[">89", *text.age[1:]]), y)
    with pytest.raises(InputError, match="300 different values"):
        model.fit(X.assign(stage=X.index), y)


@every_panel
def test_required_genes_are_in_every_panel_and_only_candidates_join_them(panel):
    X, y = study(panel)
    model = panel(4, required=["g50", "g40"], candidates=["g1", "g2", "g9", "g8", "elsewhere"])
    front = model.fit_front(as_frame(X), y)
    assert list(front) == [2, 3, 4] and set(front[2].genes_) == {"g40", "g50"}
    assert set(model.genes_) == {"g40", "g50", "g1", "g2"}
    assert not any("g0" in each.genes_ for each in model.fit_baselines(as_frame(X), y).values())


def test_the_search_spends_a_cost_limit_better_than_greedy_choice():
    # By gain gene 0 comes first, and by gain for the cost gene 3. Genes 1 and 2 are best together.
    X, y = study(PanelRegressor, 2000, 12, weights=(1.15, 1, 1, 0.6))
    costs = dict.fromkeys(range(12), 10) | {1: 5, 2: 5, 3: 1}
    model = PanelRegressor(3, costs=costs, max_cost=10, budget=200).fit(X, y)
    assert sorted(model.support_) == [1, 2] and model.n_evaluations_ > 0
    assert PanelRegressor(3).fit(X, y).n_evaluations_ == 0


@every_panel
def test_a_gene_that_marks_the_cohort_or_holds_in_one_alone_is_passed_over(panel):
    rng = np.random.default_rng(0)
    cohorts, risk, X = np.arange(450) % 3, rng.normal(size=450), rng.normal(size=(450, 20))
    X[:, 0] += 0.6 * risk
    X[:, 1] += 4 * risk * (cohorts == 0)
    X[:, 2] += 6 * (cohorts == 2)
    y = outcome_for(panel, 2 * risk + 3 * (cohorts == 2) - 1)
    assert panel(1).fit(X, y).genes_ != ["x0"]
    assert panel(1).fit(X, y, cohorts=np.array(list("abc"))[cohorts]).genes_ == ["x0"]


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"max_features": 0}, "max_features must be"),
        ({"max_features": "best"}, "max_features must be"),
        ({"clinical": "age"}, "`clinical=` names 'age', which the data lack"),
        ({"required": ["g1", "TP53"]}, "`required=` names 'TP53'"),
        ({"required": ["g1", "g2"], "max_features": 1}, "names 2 genes, more than"),
        ({"required": "g1", "clinical": "g1"}, "a clinical variable"),
        ({"candidates": ["TP53"]}, "names no gene"),
        ({"costs": {"g1": 2}}, "goes with `max_cost=`"),
        ({"costs": {"g1": -2}, "max_cost": 3}, "that of 'g1' is not"),
        ({"costs": {"g1": 2}, "max_cost": 0.5}, "below the cheapest"),
        ({"sensitivity": 90}, "sensitivity must be"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "not both"),
    ],
)
def test_unusable_settings_are_refused_by_name(settings, message):
    X, y = study(PanelClassifier, 30, 8)
    with pytest.raises(InputError, match=message):
        PanelClassifier(**settings).fit(as_frame(X), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": 3.5}, "`required=` names '3.5'"),
        ({"required": [["g1"]]}, "flat list"),
        ({"clinical": ["age", "stage"]}, "'age' is too large"),
    ],
)
def test_odd_columns_are_named(settings, message):
    X, y = with_clinical(PanelRegressor)
    X = X.assign(age=1e200) if "clinical" in settings else X.drop(columns="stage")
    with pytest.raises(InputError, match=message):
        PanelRegressor(2, **settings).fit(X, y)

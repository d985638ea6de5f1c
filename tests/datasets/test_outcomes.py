"""Reading numbers, survival, clinical variables and cohorts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, rankdata

import evoray as er
from evoray.datasets.checks.related_samples import group_related
from evoray.datasets.costs import read_costs
from evoray.errors import InputError

COUNT = 60
RNG = np.random.default_rng(0)
IDS = pd.Index([f"s{i}" for i in range(COUNT)], name="sample")
GENES = pd.DataFrame(RNG.normal(8, 1, (COUNT, 60)), IDS).add_prefix("g")
TIME, EVENT = RNG.uniform(5, 11, COUNT).round(2), np.arange(COUNT) % 2


def read(columns, genes=GENES, **options):
    """`columns` are repeated to fill a sample sheet."""
    sheet = pd.DataFrame(
        {name: np.resize(each, COUNT) for name, each in columns.items()}, genes.index
    )
    return er.datasets.read(genes, sheet, **options)


def survival(event, name="event", time=TIME, **options):
    return read({"time": time, name: event}, time="time", event=name, **options)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("response", TIME, "numbers"),
        ("age", range(20, 80), "numbers"),
        ("creatinine", [0.6, 0.7] * 29 + [0.8, 1.3], "numbers"),
        ("er", [0, 1], "classes"),
        ("dose", [0.5, 20], "classes"),
        ("response", [0, 1, 2], "classes"),
        ("grade", [1.0, 2.0, 3.0, np.nan], "classes"),
        ("label", range(12), "classes"),
        ("subtype", [2, 4, 7, 9, 11], "classes"),
        ("stage", ["1", "2", "3a", "3b"], "classes"),
        ("dose", [50, 150, 1500, 2000], None),
        ("pain", range(1, 8), None),
    ],
)
def test_a_target_is_numbers_or_classes_or_else_gets_a_question(name, values, kind):
    data = read({name: list(values)}, target=name)
    if kind is None:
        with pytest.raises(InputError, match=f"is '{name}' .*outcome='numbers'"):
            er.studies.panel_for(data)
        data = read({name: list(values)}, target=name, outcome="numbers")
        np.testing.assert_array_equal(data.y, np.resize(values, COUNT))
    expected = "PanelClassifier" if kind == "classes" else "PanelRegressor"
    assert type(er.studies.panel_for(data)).__name__ == expected


def test_a_follow_up_time_is_not_taken_for_a_plain_number():
    columns = {"t.os": TIME, "e.rfs": EVENT, "e.os": EVENT}
    with pytest.raises(InputError, match=r"`time='t.os'` `event='e.os'`"):
        er.studies.panel_for(read(columns, target="t.os"))
    assert not read(columns, target="t.os", outcome="numbers").question


def test_numbers_are_read_as_people_save_them(tmp_path):
    table = GENES.assign(dose=TIME * 1000 + 0.5).astype({"dose": object})
    table.loc["s3", "dose"] = "n/a"
    text = table.to_csv(sep=";").replace(".", ",")
    (tmp_path / "data.csv").write_text(f"Trial 4\n\n{text}")
    data = er.datasets.read(tmp_path / "data.csv", target="Dose")
    assert data.y.tolist() == pytest.approx(np.delete(TIME * 1000 + 0.5, 3))
    assert data.X.shape == (59, 60) and "no dose: 's3'" in data.notes[-1]
    with pytest.raises(InputError, match=r"has '<0.1' for 's0'"):
        read({"dose": ["<0.1", *TIME[1:]]}, target="dose")
    with pytest.raises(InputError, match="decimals or thousands"):
        survival(EVENT, time=["1,234", "950"])
    assert survival(EVENT, time=["1,234", "950"], decimal=".").y["time"][0] == 1234


@pytest.mark.parametrize(
    "codes",
    [
        ("1", "0"),
        ("1.0", "0.0"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
        ("Dead", "Alive"),
        ("TRUE", "false"),
        ("Yes", "No"),
        ("event", "censored"),
        ("relapse", "no relapse"),
    ],
)
def test_events_are_read_as_people_code_them(codes):
    data = survival([*codes, "[Not Available]"])
    assert data.y["event"].tolist() == [True, False] * 20
    assert data.y["time"].tolist() == TIME[np.arange(COUNT) % 3 < 2].tolist()


@pytest.mark.parametrize(
    ("name", "codes", "events"),
    [
        ("status", [2, 1], "2"),
        ("status", [1, 0, 2, 0], "1,2"),
        ("censored", [0, 1], "0"),
        ("alive", ["no", "yes"], "No"),
        ("status", ["D", "A"], "D"),
    ],
)
def test_codes_that_could_go_either_way_get_a_question(name, codes, events):
    with pytest.raises(InputError, match=r"which of these mean .*event_values="):
        survival(codes, name)
    assert survival(codes, name, event_values=events).y["event"].tolist() == [True, False] * 30


def test_days_to_death_alone_would_lose_the_living():
    columns = {"death": np.where(EVENT, TIME, np.nan), "seen": TIME, "dead": EVENT}
    with pytest.raises(InputError, match="no time for any sample without an event"):
        read(columns, time="death", event="dead")
    assert read(columns, time="death, seen", event="dead").y["time"].tolist() == TIME.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "early", "event": "event"}, "negative, but 'early' is -4 for 's1'"),
        ({"time": "event", "event": "time"}, "is it the time"),
        ({"time": "time"}, "both `time=` and `event=`"),
        ({"time": "time", "event": "event", "target": "event"}, "either `target=`"),
        ({"time": "days", "event": "event"}, "`time=` names 'days'.* 'time'"),
        ({"time": "time", "event": "event", "event_values": "dead"}, "holds '0', '1'"),
        ({"target": "time", "outcome": "number"}, "one of classes, numbers"),
        ({"target": "time", "clinical": "age"}, "`clinical=` names 'age'"),
        ({"target": "time", "cohorts": "site"}, "no cohort for 's0'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        read({"time": TIME, "event": EVENT, "early": [1, -4], "site": ["", "a"]}, **options)


@pytest.mark.parametrize("genes_in", ["columns", "rows"])
def test_clinical_variables_come_from_the_table_or_the_sheet(genes_in):
    table = GENES.assign(size=TIME)
    columns = {"label": ["a", "b"], "stage": ["II", "iii", "NA", "III", "III"]}
    sheet = pd.DataFrame({name: np.resize(each, COUNT) for name, each in columns.items()}, IDS)
    data = er.datasets.read(
        table if genes_in == "columns" else table.T, sheet, clinical="stage,size"
    )
    assert data.X.columns.equals(GENES.columns) and data.features.shape == (COUNT, 62)
    assert data.clinical["size"].tolist() == TIME.tolist()
    assert data.clinical["stage"].value_counts().to_dict() == {"III": 36, "II": 12}
    assert er.datasets.inspect(data)["clinical"][0] == "stage (2 categories; 12 missing)"


def test_the_outcome_in_another_guise_is_not_a_gene():
    """These columns are named and valued like genes."""
    rng = np.random.default_rng(1)
    sooner = np.where(EVENT, rng.uniform(5, TIME), TIME) + rng.normal(0, 1e-6, COUNT)
    genes = GENES.assign(g60=np.sqrt(TIME) * 3, g61=sooner, g62=7.123 + EVENT * 1.517)
    data = read({"time": TIME, "event": EVENT}, genes, time="time", event="event")
    assert data.X.columns.equals(GENES.columns) and "'g60', 'g61', 'g62'" in data.notes[0]
    marker = GENES.assign(g60=np.sqrt(TIME) * 3, g61=TIME + rng.normal(0, 0.2, COUNT))
    assert read({"dose": TIME}, marker, target="dose").X.columns[-2:].tolist() == ["g59", "g61"]


def test_batches_that_go_with_the_outcome_stay_together():
    batch = np.arange(COUNT) // 6
    columns = {"time": TIME + 3 * (batch % 3), "event": 1, "batch": batch}
    for options in {"target": "time"}, {"time": "time", "event": "event"}:
        assert group_related(read(columns, **options)).groups.nunique() == 10
        assert group_related(read(columns, cohorts="batch", **options)).groups is None
        assert group_related(read(columns | {"time": TIME}, **options)).groups is None


@pytest.mark.parametrize("each", [2, 3])
def test_patients_are_found_whenever_an_anova_of_the_ranks_finds_them(each):
    genes = GENES.set_axis([f"P{i // each}_{'abc'[i % each]}" for i in range(COUNT)])
    rng, found, expected = np.random.default_rng(0), [], []
    for spread in np.linspace(0, 2, 20):
        level = np.repeat(rng.normal(0, spread, COUNT // each), each) + rng.normal(8, 1, COUNT)
        groups = group_related(read({"level": level}, genes, target="level")).groups
        found.append(COUNT if groups is None else groups.nunique())
        are_alike = f_oneway(*rankdata(level).reshape(-1, each)).pvalue < 0.01
        expected.append(COUNT // each if are_alike else COUNT)
    assert found == expected and set(found) == {COUNT, COUNT // each}


@pytest.mark.parametrize("text", ["Price,gene,note\n2.5,TP53,a\n1,MYC,b\n", "TP53;2,5\nMYC;1\n\n"])
def test_costs(tmp_path, text):
    (tmp_path / "costs.csv").write_text(text)
    assert read_costs(tmp_path / "costs.csv") == {"TP53": 2.5, "MYC": 1}

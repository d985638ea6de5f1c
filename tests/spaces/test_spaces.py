import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoray as er
from evoray.spaces.files import read_space, space_from
from evoray.spaces.mixed import as_space
from tests.search.objectives import MIXED

SVM = {
    "degree": er.Integer(2, 4, when={"kernel": "poly"}),
    "kernel": er.Choice(["linear", "rbf", "poly"]),
    "gamma": er.Choice(["scale", "own"], when={"kernel": ["rbf", "poly"]}),
    "width": er.Integer(1, 2, when={"gamma": "own"}),
}


def awkward_points(space, seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 2, (8, space.dim)).astype(float)
    flat = np.linspace(0, 1, 9)[:, None].repeat(space.dim, axis=1)
    return np.vstack([corners, flat, rng.random((20, space.dim)), space.sample(rng, 20)])


@st.composite
def subsets(draw):
    n = draw(st.integers(1, 60))
    max_size = draw(st.integers(1, n))
    return er.Subset(n, max_size, draw(st.integers(0, max_size)))


@given(subsets(), st.integers(0, 99))
def test_any_point_is_a_sorted_subset_of_an_allowed_size_that_encodes_back(space, seed):
    for subset in space.decode(awkward_points(space, seed)):
        assert space.min_size <= len(subset) <= space.max_size
        assert subset.tolist() == sorted(set(subset.tolist()) & set(range(space.n)))
        assert space.decode(space.encode(subset)[None])[0].tolist() == subset.tolist()


@pytest.mark.parametrize("space", [er.Subset(7, 3), er.Subset(6, 5, 2), er.Subset(7, 3, 3)])
def test_every_subset_is_reachable_and_counted(space):
    sizes = range(space.min_size, space.max_size + 1)
    expected = {c for size in sizes for c in itertools.combinations(range(space.n), size)}
    found = {tuple(s) for s in space.decode(space.sample(np.random.default_rng(0), 5000))}
    assert found == expected
    assert space.size == len(expected)


def test_a_small_subset_costs_the_same_however_many_items_there_are():
    assert er.Subset(55_000, 20).dim == er.Subset(200, 20).dim == 20


@given(st.floats(-1e12, 1e12), st.floats(0, 1e12), st.integers(0, 99))
def test_reals_stay_inside_their_bounds(low, width, seed):
    for space in er.Box([low] * 2, low + width), er.Real(low, low + width):
        values = np.array(space.decode(awkward_points(space, seed)))
        assert (low <= values).all()
        assert (values <= low + width).all()


def test_scales_are_even_or_logarithmic():
    quarters = np.linspace(0, 1, 5)[:, None]
    assert er.Real(1e-4, 1, log=True).decode(quarters) == pytest.approx([1e-4, 1e-3, 0.01, 0.1, 1])
    grid = (np.arange(3000)[:, None] + 0.5) / 3000
    assert np.bincount(np.add(er.Integer(-1, 1).decode(grid), 1)).tolist() == [1000] * 3
    share_of_one = np.mean(np.equal(er.Integer(1, 100, log=True).decode(grid), 1))
    assert share_of_one == pytest.approx(math.log(1.5 / 0.5) / math.log(100.5 / 0.5), abs=1e-3)


def test_parameters_apply_only_under_their_choices_and_do_not_defeat_the_cache():
    seen = []
    result = er.minimize(lambda p: seen.append(p) or 0, SVM, "ga", budget=100, seed=0)
    # linear: 1; rbf: scale or two widths; poly: those three at each of three degrees.
    assert len(seen) == result.evaluations == 1 + 3 + 9
    for point in seen:
        assert ("degree" in point) == (point["kernel"] == "poly")
        assert ("gamma" in point) == (point["kernel"] != "linear")
        assert ("width" in point) == (point.get("gamma") == "own")
    assert result.history["degree"].isna().sum() == 4


def test_options_keep_their_identity():
    options = [None, (8, 4), np.mean, 1, True, 1.0]
    space = er.Choice(options)
    assert all(space.decode(space.encode(option)[None])[0] is option for option in options)


@pytest.mark.parametrize("space", [MIXED, SVM, er.Box([0, 1], [2, 3]), {"type": er.Real(0, 1)}])
def test_a_description_rebuilds_the_space(space):
    described = json.loads(json.dumps(as_space(space).describe()))
    assert space_from(described).describe() == described


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.yaml", "rate: {type: real, low: 1e-5, high: 1e-1, log: true}\nkind: [a, b]"),
        (
            "s.YML",
            "\ufeffrate:\r\n  Type: Real\r\n  low: 0.00001\r\n"
            "  high: .1\r\n  log: yes\r\nkind: [a, b]",
        ),
        ("s.toml", 'rate = {type="real", low=1e-5, high=0.1, log=true}\nkind = ["a", "b"]'),
        ("s.json", '{"rate": {"type":"real","low":1e-5,"high":0.1,"log":true}, "kind":["a","b"]}'),
    ],
)
def test_space_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    expected = as_space({"rate": er.Real(1e-5, 0.1, log=True), "kind": er.Choice(["a", "b"])})
    assert read_space(tmp_path / name).describe() == expected.describe()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: {type: float, low: 0, high: 1}", "a: unknown type 'float'"),
        ("a: {type: real, min: 0, high: 1}", "a: type 'real'.*'(low|min)'"),
        ("a: {low: 0, high: 1}", "a: low: expected a table with a type"),
        ("a: {type: real, low: 1, high: 2, log: 'no'}", "log must be True or False"),
        ("a: [1", "line 1"),
        ("a: [1]\nb: [2]\na: [3]", 'duplicate key "a"'),
        ("a: {type: real, low: 0, high: 1, high: 2}", 'duplicate key "high"'),
        ("", "expected a table"),
    ],
)
def test_a_faulty_space_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(er.InputError, match=cause):
        read_space(tmp_path / "s.yaml")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: er.Box([0, 2], [1, 1]), "coordinate 1"),
        (lambda: er.Box([0, 0], [1, 1, 1]), "one length"),
        (lambda: er.Box([0], [np.inf]), "finite"),
        (lambda: er.Box(np.zeros(2_000_000), 1), "at most 1,000,000"),
        (lambda: er.Real(0, 1, log=True), "low > 0"),
        (lambda: er.Integer(0.5, 3), "whole"),
        (lambda: er.Integer(0, 10**400), "not 0 and a number of 401 digits"),
        (lambda: er.Real(-(10**5000), 0), "finite bounds"),
        (lambda: er.Box([0], [10**400]), "too large"),
        (lambda: er.Subset(10**20), "at most 1,000,000,000,000 items"),
        (lambda: er.Choice([]), "at least one"),
        (lambda: er.Choice({"a", "b"}), "fixed order"),
        (lambda: er.Subset(3, min_size=4), "min_size=4"),
        (lambda: as_space({"a": (0, 1)}), "parameter 'a'"),
        (lambda: as_space({"a": er.Real(0, 1, when={"b": 1})}), "when= of 'a'"),
        (lambda: as_space({"a": er.Real(0, 1, when={"b": 3}), "b": er.Choice([1])}), "3 is not"),
        (lambda: as_space({"a": er.Choice([1], when={"a": 1})}), "depend on each other"),
    ],
)
def test_a_faulty_space_names_the_cause(make, cause):
    with pytest.raises(er.InputError, match=cause):
        make()


def test_a_space_files_options_are_read_as_written(tmp_path):
    (tmp_path / "s.yaml").write_text("a: [no, yes, on, off, 1:30, 010, 2024-05-01, true, 1e-3]")
    options = read_space(tmp_path / "s.yaml").parts["a"].options
    assert options == ["no", "yes", "on", "off", "1:30", 10, "2024-05-01", True, 0.001]
    (tmp_path / "s.json").write_text('{"a": [1], "a": [2]}')
    with pytest.raises(er.InputError, match="duplicate key 'a'"):
        read_space(tmp_path / "s.json")

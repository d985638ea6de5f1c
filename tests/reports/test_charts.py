import io
import json
import pickle

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoray.reports.charts.axes import bounded_axis, named_axis, ticks_of, value_axis
from evoray.reports.charts.description import Chart, Dots, Panel
from evoray.reports.charts.interactive import to_plotly
from evoray.reports.charts.static import to_figure
from evoray.reports.figures import rendered
from evoray.reports.pdfs import as_pdfs

SPREAD = np.random.default_rng(0).permutation(np.linspace(0, 1, 200))


def chart_of(x_axis, y_axis, x, y, name=""):
    dots = Dots(np.array(x), np.array(y), "black", name, ids=np.arange(len(x)))
    return Chart([Panel(x_axis, y_axis, [dots])])


@pytest.mark.parametrize(
    ("values", "direction", "shown", "log"),
    [
        (SPREAD - 5, "min", (-5, -4), False),
        (10 ** (-9 * SPREAD), "min", (1e-9, 1), True),
        (SPREAD + 1e-9, "max", (0, 1), False),  # An accuracy: the small values do not matter.
        (np.where(SPREAD > 0.3, 1e9, -SPREAD), "min", (-0.3, 0), False),
        (np.where(SPREAD > 0.3, -1e9 - SPREAD, SPREAD), "max", (0, 0.3), False),
        (np.append(SPREAD - 5, [40, 300]), "min", (-5, -4), False),
        (np.geomspace(50, 1e-30, 999) - 400, "min", (-400, -350), False),  # It has converged.
    ],
)
def test_an_axis_of_values_shows_the_usual_ones(values, direction, shown, log):
    axis = value_axis("", values, direction)
    assert axis.log == log
    assert axis.shares(shown) == pytest.approx([0.05, 0.95], abs=0.02)
    is_cut = values.min() < axis.low or values.max() > axis.high
    assert axis.note == "far worse values are not shown" * bool(is_cut)


def test_a_heavy_tail_does_not_flatten_negative_values():
    values = np.exp(25 * SPREAD**3) - 8
    axis = value_axis("", values, "min")
    assert np.quantile(values, 0.6) < axis.high < np.quantile(values, 0.75)


def test_an_exact_zero_stays_on_a_log_axis_and_says_what_it_is():
    values = [*10 ** (-9 * SPREAD), 0]
    axis = value_axis("", values, "min", keep=[0])
    assert axis.log and axis.note == "0 is at the edge"
    [trace] = to_plotly(chart_of(axis, axis, values, values))[0]["data"]
    assert axis.low < trace["y"][-1] < 1e-9 and trace["text"][-1] == "0"


@given(st.lists(st.floats(), max_size=30), st.sampled_from(["min", "max", ""]))
def test_any_values_give_an_axis_that_holds_the_best(values, direction):
    best = [value for value in values if np.isfinite(value)][:1]
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        axis = value_axis("", values, direction, best)
        assert axis.low < axis.high and all(0 <= share <= 1 for share in axis.shares(best))
        assert all(-1e-3 <= axis.shares(tick) <= 1.001 for tick in ticks_of(axis))
        json.dumps(to_plotly(chart_of(axis, axis, values, values)), allow_nan=False)


def test_rounding_keeps_apart_what_the_axis_keeps_apart():
    values = -400 + SPREAD * 1e-6
    axis = value_axis("", values)
    [trace] = to_plotly(chart_of(axis, axis, values, values))[0]["data"]
    assert trace["y"] == pytest.approx(values, abs=1e-11, rel=0)


def test_ticks_are_round_and_whole_where_they_must_be():
    assert list(ticks_of(bounded_axis("", 1, 3, whole=True)).values()) == ["1", "2", "3"]
    assert list(ticks_of(bounded_axis("", 1e-4, 0.01, log=True))) == [1e-4, 1e-3, 1e-2]


def test_a_users_text_is_no_markup_template_or_formula():
    text = "<a href=x>%{y}$&</a>"
    chart = chart_of(named_axis(text, [text]), bounded_axis(text, 0, 1), [0], [0], text)
    page = json.dumps(to_plotly(chart))
    assert "&lt;a href=x&gt;&#37;{y}&#36;&amp;&lt;/a&gt;" in page
    assert "<a" not in page and "$" not in page and "%{y}" not in page
    svg = rendered(to_figure(chart), "svg").decode()
    assert svg.count("&lt;a href=x&gt;%{y}$&amp;&lt;/a&gt;</text>") == 4


def test_a_figure_shows_in_a_notebook_without_pyplot():
    axis = bounded_axis("", 0, 1)
    figure = pickle.loads(pickle.dumps(to_figure(chart_of(axis, axis, [0], [0]))))
    picture, size = figure._repr_png_()
    assert picture.startswith(b"\x89PNG") and size == {"width": 900}


def test_a_font_to_fall_back_on_reaches_notebooks_and_pdfs():
    """Of the fonts that come with matplotlib, STIX has a letter that DejaVu Sans lacks."""
    axis = bounded_axis("\N{CIRCLED LATIN CAPITAL LETTER A}", 0, 1)
    chart = chart_of(axis, axis, [0], [0])
    with pytest.warns(UserWarning, match="missing from"):
        boxes = to_figure(chart)._repr_png_()
    with matplotlib.rc_context({"font.family": ["DejaVu Sans", "STIXGeneral"]}):
        assert to_figure(chart)._repr_png_() != boxes
        assert b"STIXGeneral" in as_pdfs([to_figure(chart)])[0]


def test_the_cut_down_font_draws_what_the_whole_one_does(monkeypatch):
    def pixels(figure, format=None):
        figure.savefig(buffer := io.BytesIO(), format="raw")
        return buffer.getvalue()

    axis = bounded_axis("Température λ", -1, 1)
    figure = to_figure(chart_of(axis, axis, [0], [0], "Жук"))
    whole = pixels(figure)
    monkeypatch.setattr("evoray.reports.pdfs.rendered", pixels)
    assert as_pdfs([figure]) == [whole]
    assert "font-" in str(figure.axes[0].xaxis.label.get_fontproperties().get_file())

"""The page in a real browser. test_page.py runs this with loopback as the only network."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import evoray as er
from tests.reports.dashboard.runs import MARKUP, fragile_search

COLOURED_LINES = """figure => figure.data.filter(trace => trace.customdata && !trace.zorder)
    .flatMap(trace => trace.customdata.filter((_, at) => !trace.x[at] && trace.y[at] !== null))"""
REPORT = """<h1>As written</h1><a download="a.csv" href="data:text/csv,a,b">Download CSV</a>
<script>document.querySelector("h1").textContent = "Changed"; parent.hacked = 1</script>"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def dashboard(tmp_path):
    with er.reports.Dashboard(tmp_path, port=0) as started:
        yield started


@pytest.fixture
def page(browser, dashboard):
    """It must raise no error, break no rule of its policy, and ask nothing of other hosts."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on(
        "request",
        lambda sent: sent.url.startswith((dashboard.url, "data:")) or faults.append(sent.url),
    )
    page.goto(dashboard.url)
    yield page
    assert not page.evaluate("window.hacked")
    page.close()
    assert faults == []


def plot(page, name):
    page.locator(f"[data-plot={name}]").scroll_into_view_if_needed()
    figure = page.locator(f"[data-plot={name}] .js-plotly-plot").first
    expect(figure.locator(".main-svg").first).to_be_visible()
    expect(page.locator(f"[data-plot={name}] .message")).to_be_hidden()
    return figure


def drag(figure, start, end):
    """Between two places, given as shares of the plot's width and height."""
    figure.scroll_into_view_if_needed()
    box, mouse = figure.locator(".nsewdrag").bounding_box(), figure.page.mouse
    for (x, y), press in (start, mouse.down), (end, mouse.up):
        mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        press()


def test_a_search_that_stalls(page, tmp_path, monkeypatch):
    monkeypatch.setattr("evoray.progress.stage.STALL_SECONDS", 0.05)
    space = {"x": er.Real(0, 1)}
    with er.Search(space, "random", 99, asynchronous=True, run_dir=tmp_path / "a") as search:
        for value in range(9):
            search.tell(search.ask(1)[0].id, value)
        expect(page.locator("td.state", has_text="stalled")).to_be_visible()
        page.get_by_role("link", name="a", exact=True).click()
        expect(page.get_by_text("far longer than usual")).to_be_visible()


def test_a_search_from_its_start_to_its_loss(page, dashboard, tmp_path):
    expect(page.get_by_text("This folder holds no runs yet")).to_be_visible()
    with er.Search(
        {"x": er.Real(0, 1)}, "random", 99, asynchronous=True, run_dir=tmp_path / "a"
    ) as search:

        def tell(*values):
            for value in values:
                search.tell(search.ask(1)[0].id, value)

        page.get_by_role("link", name="a", exact=True).click()
        expect(page.get_by_text("No evaluation has finished yet")).to_be_visible()
        tell(9, 7, 8, 6, 7, 5)
        figure = plot(page, "convergence")
        expect(page.locator(".tile", has_text="Evaluations").locator("b")).to_have_text("6")

        drag(figure, (0.1, 0.1), (0.5, 0.6))
        expect(page.get_by_role("button", name="Reset view")).to_be_visible()
        zoom = figure.evaluate("figure => figure.layout.xaxis.range")
        tell(4.25)
        expect(page.locator(".tile", has_text="Best value")).to_contain_text("4.25")
        while not figure.evaluate("figure => figure.data.some(trace => trace.y.includes(4.25))"):
            page.wait_for_timeout(50)
        assert figure.evaluate("figure => figure.layout.xaxis.range") == zoom
        page.get_by_role("button", name="Reset view").click()
        assert figure.evaluate("figure => figure.layout.xaxis.range[1]") >= 6

    expect(page.locator("h1")).to_contain_text("waiting")
    expect(page.get_by_text("To go on:")).to_be_visible()
    shutil.rmtree(tmp_path / "a")
    # The panels say the same for a moment, until the run's own message replaces them.
    expect(page.locator(".message.bad:visible")).to_contain_text("may have been moved or deleted")
    expect(page.get_by_text("To go on:")).to_be_hidden()
    dashboard.stop()
    expect(page.get_by_text("The dashboard does not answer")).to_be_visible()


def test_browsing_runs_whose_names_are_markup(page, tmp_path):
    result = fragile_search(tmp_path / MARKUP)
    shutil.copytree(tmp_path / MARKUP, tmp_path / "copy")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/run.json").write_text("{")
    expect(page.get_by_text("run.json is damaged")).to_be_visible()
    for name in MARKUP, "copy":
        page.get_by_label(f"Overlay {name}").check()
    page.get_by_role("link", name="Overlay 2 runs").click()
    expect(plot(page, "evaluations").locator(".legendtext")).to_have_text([MARKUP, "copy"])

    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("link", name="Parameters")).to_be_visible()  # The overlay has gone.
    plot(page, "clock")
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    while len(asked) < 4:
        page.wait_for_timeout(100)
    assert all("/api/run?" in url for url in asked)  # Nothing changed, so nothing is drawn again.

    page.get_by_role("link", name="Parameters").click()
    plot(page, "importances")  # Those above it move it as they load.
    plot(page, "slices")
    figure = plot(page, "parallel")
    expect(figure).to_contain_text("<img src=x")
    drag(figure, (0.02, 0.6), (0.06, 0.9))
    expect(figure.locator(".shapelayer path")).to_have_count(1)
    lines = figure.evaluate(COLOURED_LINES)
    rates = result.history[MARKUP].sort_values()
    assert 0 < len(lines) < 30
    assert set(lines) == set(rates[rates.between(rates[lines].min(), rates[lines].max())].index)
    point = plot(page, "slices").locator(".point").last
    point.hover(force=True)
    point.click(force=True)
    expect(page.locator(".drawer dt", has_text=MARKUP)).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("link", name="History").click()
    ids, history = page.locator(".history tbody td:first-child"), result.history
    page.get_by_role("button", name="value", exact=True).click()
    page.get_by_label(f"Filter {MARKUP}").fill("0.01..0.1")
    wanted = history[history[MARKUP].between(0.01, 0.1)].sort_values("value").index
    expect(ids).to_have_text([*map(str, wanted)])
    page.reload()
    expect(ids).to_have_text([*map(str, wanted)])
    page.get_by_label("Filter value").fill("low")
    expect(page.get_by_text("cannot filter value by 'low'")).to_be_visible()
    page.get_by_role("link", name="Clear filters").click()
    page.get_by_role("button", name="failed").click()
    expect(ids).to_have_count(result.failures)
    ids.first.get_by_role("link").press("Enter")
    expect(page.locator(".drawer .reason")).to_contain_text(f"ValueError: diverged {MARKUP}")
    expect(page.locator(".drawer details pre")).to_have_text(f"the mesh broke {MARKUP}")
    page.go_back()
    expect(page.locator(".drawer")).to_be_hidden()

    page.set_viewport_size({"width": 390, "height": 800})
    for tab in "History", "Failures", "Settings":
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator(".grid :is(td, dd)").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("img").count() == 0

    (tmp_path / "other").mkdir()
    (tmp_path / "other/result.json").write_text("{}")
    (tmp_path / "other/report.html").write_text(REPORT)
    (tmp_path / "other/run.json").write_text('{"format": 2, "kind": "select", "settings": {}}')
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name="other").click()
    expect(page.locator(".lead")).to_have_text("The selection of a gene panel.")
    report = page.frame_locator("iframe")
    with page.expect_download() as saved:
        report.get_by_text("Download CSV").click()
    assert saved.value.path().read_text() == "a,b"
    expect(report.locator("h1")).to_have_text("As written")

import json
import os
import shutil

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestCentroid

import evoray as er
from evoray.errors import InputError
from evoray.reports import plot_convergence, plot_roc, to_html, write_report
from tests.reports.pages import AWKWARD, Report

SCRIPT, FORMULA, MATH = AWKWARD[:3]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A data file whose telling genes, classes and samples have awkward names."""
    labels = np.array(AWKWARD[:3] * 10)
    values = np.random.default_rng(0).normal(8, 1, (30, 40))
    for gene in range(3):
        values[labels == AWKWARD[gene], gene] += 5
    genes = [*AWKWARD[:3], "_a&b", AWKWARD[4], *(f"g{number}" for number in range(35))]
    frame = pd.DataFrame(values, pd.Index([f"=s{n}" for n in range(30)], name="sample"), genes)
    path = tmp_path_factory.mktemp("data") / "<b>data.csv"
    frame.assign(label=labels).to_csv(path)
    return path


def report_of(result, folder):
    write_report(result, folder)
    report = Report(folder)
    report.assert_inert()
    return report


@pytest.fixture(scope="module")
def panel(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    data = er.datasets.read(table)
    options = {"folds": 3, "repeats": 1, "permutations": 2, "cluster": "inline"}
    model = er.models.PanelClassifier(max_features=5)
    study = er.studies.study_panel(data, model, run_dir=folder, **options)
    return study, report_of(folder, folder)


def test_a_panels_report_shows_its_figures(panel):
    study, report = panel
    assert len(report.images) == 9
    assert f"{study.scores['balanced_accuracy']:.1%}" in report.text
    assert study.methods in report.text
    assert float(report.table("baselines")[1][2]) == study.scores["balanced_accuracy"]


def test_each_figure_is_also_a_file_for_a_paper(panel):
    figures = panel[1].folder / "figures"
    svg, pdf = ({path.stem for path in figures.glob(f"*.{kind}")} for kind in ("svg", "pdf"))
    assert svg == pdf and len(svg) == len(panel[1].images)
    assert ">Sensitivity</text>" in (figures / "roc_curve.svg").read_text(encoding="utf-8")
    content = (figures / "roc_curve.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"/FontFile2" in content and b"/Type3" not in content


def test_awkward_genes_stay_text_in_the_page_the_plots_and_the_tables(panel):
    _, report = panel
    assert SCRIPT in report.text and "<b>data.csv" in report.text
    assert {SCRIPT, FORMULA, MATH} <= set(report.images["Expression of the panel"])
    assert {SCRIPT, "'" + FORMULA, MATH} <= {row[0] for row in report.table("genes")}
    assert SCRIPT not in (report.folder / "tables/genes.md").read_text(encoding="utf-8")
    assert MATH not in (report.folder / "tables/genes.tex").read_text(encoding="utf-8")


def test_chromium_shows_every_plot_and_runs_nothing(panel, isolated, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += [f"--user-data-dir={tmp_path}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    # The probe frames the page, to measure it without putting a script into it.
    probe = tmp_path / "probe.html"
    probe.write_text(
        f'<iframe src="{(panel[1].folder / "report.html").as_uri()}" onload="'
        "const page = this.contentDocument, drawn = [...page.images].filter(i => i.naturalWidth);"
        'document.title = `${drawn.length} plots, ${page.scripts.length} scripts`"></iframe>'
    )
    command = [browser, *flags, "--allow-file-access-from-files", "--dump-dom", probe.as_uri()]
    script = tmp_path / "browse.py"
    script.write_text(f"import subprocess; subprocess.run({command!r}, check=True)")
    assert "<title>9 plots, 0 scripts</title>" in isolated(script, timeout=120)


ON_A_PHONE = """
import sys
from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=sys.argv[1])
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(sys.argv[2])
    plot = page.locator(".wide .plot").first
    assert plot.locator("img").bounding_box()["width"] > 600
    assert plot.evaluate("plot => (plot.scrollLeft = 200, plot.scrollLeft)") == 200
    print("page width", page.evaluate("document.documentElement.scrollWidth"))
"""


def test_a_wide_plot_scrolls_on_a_phone_and_the_page_does_not(panel, isolated, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    (script := tmp_path / "browse.py").write_text(ON_A_PHONE)
    assert "page width 390" in isolated(script, browser, (panel[1].folder / "report.html").as_uri())


def test_an_evaluation_at_chance_says_so(tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 30))
    er.evaluate(NearestCentroid(), X, np.arange(40) % 2, cluster="inline", run_dir=tmp_path)
    report = report_of(tmp_path, tmp_path)
    assert "The interval includes chance" in report.text
    assert len(report.table("predictions")) == 1 + 3 * 40


def test_several_classifiers(cli, table, tmp_path):
    options = "--model", "knn", "--repeats", 1, "--cluster", "inline", "--out", tmp_path
    assert cli("classify", table, *options).status == 0
    report = report_of(tmp_path, tmp_path)
    assert "knn" in report.images["Beside chance"]
    assert MATH in report.images["Confusion matrix"]


def test_a_clustering_of_samples(table, tmp_path):
    found = er.studies.discover(er.datasets.read(table), cluster="inline", run_dir=tmp_path)
    report = report_of(tmp_path, tmp_path)
    assert MATH in report.images["Samples by label"]
    assert [int(row[1]) for row in report.table("members")[1:]] == list(found.clusters)


def test_a_clustering_of_a_network(tmp_path):
    edges = tmp_path / "edges.tsv"
    edges.write_text("".join(f"={n}\t={n // 3 * 3 + (n + 1) % 3}\n" for n in range(300)))
    report = report_of(er.studies.discover(er.datasets.read(edges), cluster="inline"), tmp_path)
    assert "100 clusters" in report.text and list(report.images) == ["Sizes"]


def test_a_comparison(tmp_path):
    problems = {name: (np.sum, er.Box([0, 0], 1)) for name in AWKWARD[:3]}
    never = er.studies.Problem(np.sum, er.Box([0], 1), constraints=lambda x: 1)
    searchers = dict.fromkeys(AWKWARD, "ga")
    result = er.compare(searchers, problems | {"never": never}, 20, 2, cluster="inline")
    report = report_of(result, tmp_path)
    assert {SCRIPT, MATH, "_a&b ", "基因"} <= set(report.images["Best so far"])
    assert f"{MATH} (3.00)" in report.images["Critical-difference diagram"]
    assert "Too few repeats" in report.text


def test_a_search_with_every_kind_of_parameter_and_failures(cli, tmp_path):
    def objective(point):
        if point[FORMULA] == SCRIPT:
            raise ValueError(SCRIPT)
        return point[MATH] + len(point["genes"])

    space = {
        MATH: er.Real(1e-5, 1, log=True),
        FORMULA: er.Choice([*AWKWARD[:3], None, (1, 2)]),
        "depth": er.Integer(1, 4, when={FORMULA: [MATH]}),
        "genes": er.Subset(500, max_size=5),
    }
    result = er.minimize(objective, space, "ga", 150, seed=0, run_dir=tmp_path)
    done = cli("report", tmp_path, "--json")
    assert json.loads(done.out) == {"report": f"{tmp_path}/report.html"}
    report = Report(tmp_path)
    report.assert_inert()
    assert {MATH, FORMULA, "Size of genes"} <= set(report.images["Value against parameters"])
    assert int(report.table("failures")[1][1]) == result.failures > 0
    assert float(report.table("best")[1][1]) == result.value
    assert len(report.table("history")) == 151


def test_only_subsets_are_plotted_as_subsets():
    space = {"route": er.Permutation(6), "k": 1, "pair": [(n, 1) for n in range(12)]}
    space |= {"mask": er.Bits(5, when={"pair": (0, 1)}), "genes": er.Subset(3, max_size=2)}
    result = er.minimize(lambda p: p["route"] @ np.arange(6), space, "random", 60, 0)
    panels = {axes.get_xlabel(): axes for axes in er.reports.plot_parameters(result).axes}
    route, mask = (f"{name}: distance from the best" for name in ("route", "mask"))
    assert panels.keys() == {route, mask, "pair", "Size of genes"}
    distances = [(point["route"] != result.best["route"]).sum() for point in result.points]
    assert panels[route].lines[0].get_xdata().tolist() == distances
    assert panels[mask].get_ylim() == panels[route].get_ylim()
    with pytest.raises(InputError, match=r"no subset named 'route', but \['genes'\]"):
        er.reports.plot_items(result, "route")


def test_no_infeasible_point_seems_to_beat_the_front():
    options = {"seed": 0, "constraints": lambda x: 1 - x.sum()}
    result = er.minimize(lambda x: x, er.Box([0, 0], 1), "nsga2", 40, **options)
    assert er.reports.plot_front(result).axes[0].lines[0].get_xydata().sum(axis=1).min() >= 1


@pytest.mark.parametrize(
    ("objective", "options", "shown"),
    [
        (lambda x: (x[0], 1 - x[0] + x[1], x[1]), {"searcher": "nsga2"}, "on the Pareto front"),
        (lambda x: 0, {"budget": 1}, "1 evaluation in"),
        (np.sum, {"constraints": lambda x: 1}, "No point met the constraints"),
        (lambda x: 1.7e308 if x[0] > 0.5 else x[1] * 1e-300, {}, "best value"),
        (np.sum, {"noisy": True}, "95% interval"),
    ],
)
def test_unusual_searches(objective, options, shown):
    options = {"searcher": "ga", "budget": 100, "seed": 0, **options}
    page = to_html(er.minimize(objective, er.Box([0, 0], 1), **options))
    assert shown in page and ("Violated at the best point" in page) == ("constraints" in options)


def test_a_penalty_does_not_flatten_the_plot():
    result = er.minimize(lambda x: 1e9 if x[0] > 0.5 else -x[0], er.Box([0], 1), "random", 99, 0)
    axes = plot_convergence(result).axes[0]
    assert axes.get_ylim() == pytest.approx((-0.5, 0), abs=0.05)
    assert axes.texts[0].get_text() == "far worse values are not shown"


def test_a_million_evaluations_make_a_small_report(tmp_path):
    searcher, box = er.searchers.PSO(population=2000), er.Box([-1] * 10, 1)
    result = er.minimize(lambda x: (x * x).sum(1), box, searcher, 10**6, 0, vectorized=2000)
    report = report_of(result, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 700_000
    assert sum(path.stat().st_size for path in (tmp_path / "tables").iterdir()) < 2_000_000
    assert float(report.table("improvements")[-1][1]) == result.value


def test_plots_are_figures_and_leave_the_users_settings_alone(panel, tmp_path):
    before = dict(matplotlib.rcParams.copy())
    result = er.maximize(np.sum, er.Box([0], 1), "random", 30, seed=0)
    best_so_far = plot_convergence(result).axes[0].lines[1].get_ydata()
    assert list(np.unique(best_so_far)) == list(np.unique(np.maximum.accumulate(result.values)))
    plot_roc(panel[0].evaluation).savefig(tmp_path / "roc.pdf")
    assert dict(matplotlib.rcParams.copy()) == before


def test_mistakes_are_named(cli, tmp_path):
    done = cli("report", tmp_path)
    assert done.status == 2 and "is not a run folder" in done.err
    with pytest.raises(InputError, match="not a dict"):
        write_report({}, tmp_path)


def test_a_new_report_removes_the_last_ones_files_and_no_others(tmp_path):
    write_report(er.minimize(sum, er.Box([0, 0], [1, 1]), "random", 20, cluster="inline"), tmp_path)
    before = {path.name for path in tmp_path.glob("*/*")}
    (tmp_path / "tables/mine.csv").write_text("a\n")
    X, y = np.arange(24.0).reshape(12, 2), np.arange(12) % 2
    write_report(er.evaluate(NearestCentroid(), X, y, repeats=1, cluster="inline"), tmp_path)
    after = {path.name for path in tmp_path.glob("*/*")}
    assert before and not before & after and {"mine.csv", "predictions.csv"} <= after

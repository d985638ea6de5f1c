"""How soon the dashboard shows a run and its new results in Chromium, and what watching costs."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from playwright.sync_api import sync_playwright

import evoray as er
from benchmarks.common import peer_python, publish

DIM, SMALL, LARGE, NEW_RESULTS, SECONDS = 10, 3000, 1_000_000, 5, 5
BOX, PSO = er.Box([-5.0] * DIM, 5.0), er.searchers.PSO(population=100)
INLINE = {"cluster": "inline", "show_progress": False}
# Playwright's waits need eval, which the page's policy forbids.
WINDOW = {"viewport": {"width": 1400, "height": 900}, "bypass_csp": True}
DRAWN = ".js-plotly-plot .scatterlayer .trace"
PLOTTED = "y => document.querySelector('.js-plotly-plot').data.some(trace => trace.y.includes(y))"
FIRST_ROW = "id => document.querySelector('.history tbody td').textContent == id"
METHOD = f"""
Headless Chromium on the same machine, with a fresh server and an empty cache, on a running search
in {DIM} dimensions. A run is open when its convergence plot is drawn, and a result shows when that
plot holds it. Ours is the median and the longest of {NEW_RESULTS} results. optuna-dashboard 0.21
reads the same number of trials from a journal file, with its default settings; it asks for new ones
every 10 s, and gets one result, 5 s after opening. The second table is an inline search with a 1 ms
objective, for {SECONDS} s.
"""


def sphere(X):
    return (X**2).sum(axis=1)


def busy(x):
    end = time.process_time() + 0.001
    while time.process_time() < end:
        pass
    return x @ x


def seconds_for(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


@contextmanager
def running(*command):
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*map(str, command)], **quiet) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def dashboard(browser, folder):
    command = sys.executable, "-m", "evoray", "dashboard", folder, "--port", 0
    with running(*command) as server, browser.new_page(**WINDOW) as page:
        yield page, server.stdout.readline().strip()


def open_run(page, url):
    page.goto(url, wait_until="commit")
    wait_for(page, DRAWN)


def wait_for(page, selector):
    page.wait_for_function("part => document.querySelector(part)", arg=selector, timeout=120_000)


def sort_history(page, best):
    page.get_by_role("button", name="value", exact=True).click()
    page.wait_for_function(FIRST_ROW, arg=best)


def ours(browser, folder, count):
    """The page opens once the search has `count` results. Each later batch sets a record."""
    page, opened, delays = None, None, []

    def objective(X):
        return sphere(X) if page is None else np.full(len(X), -1.0 - len(delays))

    def look(result):
        nonlocal page, opened
        if page:
            delays.append(seconds_for(page.wait_for_function, PLOTTED, arg=result.value))
        elif result.evaluations >= count:
            page, url = stack.enter_context(dashboard(browser, folder))
            opened = seconds_for(open_run, page, f"{url}#run=run")
            wait_for(page, f"[data-plot=clock] {DRAWN}")
        if page:
            time.sleep(0.3 + 0.11 * len(delays))  # Out of step with the page's own rhythm.
        return len(delays) == NEW_RESULTS

    with ExitStack() as stack:
        options = INLINE | {"vectorized": True, "callback": look, "run_dir": folder / "run"}
        result = er.minimize(objective, BOX, PSO, 2 * count, 0, **options)
        page.get_by_role("link", name="History").click()
        page.locator(".history tbody td").first.wait_for()
        sorting = seconds_for(sort_history, page, int(result.values.argmin()))
    shown = f"{median(delays):.2f} (at most {max(delays):.2f})"
    return row("evoray", count, opened, shown, f"{sorting:.2f}")


def peer(browser, folder, count):
    study = optuna.create_study(storage=JournalStorage(JournalFileBackend(f"{folder}/study.log")))
    ranges = {f"x{i}": optuna.distributions.FloatDistribution(-5, 5) for i in range(DIM)}

    def trial(point, value):
        params = dict(zip(ranges, map(float, point), strict=True))
        return optuna.trial.create_trial(params=params, distributions=ranges, value=value)

    points = np.random.default_rng(0).uniform(-5, 5, (count, DIM))
    study.add_trials(map(trial, points, sphere(points)))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = peer_python("dashboard").with_name("optuna-dashboard")
    with (
        running(program, f"{folder}/study.log", "--port", port) as server,
        browser.new_page(**WINDOW) as page,
    ):
        while server.poll() is None and not answers(port):
            time.sleep(0.1)
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())  # Fonts.
        opened = seconds_for(open_run, page, f"http://127.0.0.1:{port}/dashboard/studies/0")
        page.wait_for_timeout(5000)
        study.add_trial(trial(points[0], -1))
        delay = seconds_for(page.wait_for_function, PLOTTED, arg=-1, timeout=120_000)
    return row("optuna-dashboard", count, opened, f"{delay:.2f}", "")


def answers(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def row(tool, count, opened, shown, sorting):
    return {
        "Dashboard": tool,
        "Evaluations": f"{count:,}",
        "Seconds to open": f"{opened:.2f}",
        "Seconds until a result shows": shown,
        "Seconds to sort the history": sorting,
    }


def cost_of_watching(browser, folder):
    def pace(name):
        options = INLINE | {"max_time": SECONDS, "run_dir": folder / name}
        return er.minimize(busy, BOX, PSO, LARGE, 0, **options).evaluations / SECONDS

    alone = pace("alone")
    with dashboard(browser, folder) as (page, url):
        open_run(page, f"{url}#run=alone")
        page.goto(f"{url}#run=watched")
        watched = pace("watched")
        assert page.locator(DRAWN).count()
    return {
        "Evaluations per second, alone": f"{alone:,.0f}",
        "Watched": f"{watched:,.0f}",
        "Ratio": f"{watched / alone:.3f}",
    }


def main():
    optuna.logging.set_verbosity("WARNING")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser.new_page().close()  # So that the browser's own start counts against nobody.
        rows = [ours(browser, folder / str(count), count) for count in (LARGE, SMALL)]
        rows.append(peer(browser, folder, SMALL))
        publish("The dashboard", METHOD, rows, [cost_of_watching(browser, folder / "pace")])


if __name__ == "__main__":
    main()

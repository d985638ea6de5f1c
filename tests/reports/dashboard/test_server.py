"""The dashboard's answers over a real socket, and what it refuses."""

import http.client
import io
import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import fsspec
import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.neighbors import NearestCentroid

import evoray as er
from evoray.reports.dashboard import runs as open_runs
from evoray.search.watching import listing, pacing
from tests.reports.dashboard.runs import MARKUP, fragile_search

SECRET = "kept outside the folder"


def fetch(url, path, method="GET", **headers):
    """`path` is sent as it is, after the token unless it begins with a slash."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.hostname, address.port)
    connection.request(method, path if path[:1] == "/" else address.path + path, headers=headers)
    with connection.getresponse() as response:
        response.text = response.read().decode()
    connection.close()
    return response


def ask(dashboard, route, **values):
    return json.loads(fetch(dashboard.url, f"api/{route}?{urlencode(values, True)}").text)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    return folder, fragile_search(folder)


@pytest.fixture
def folder(original, tmp_path):
    for name in "runs/nested/a", "runs/b", "outside":
        shutil.copytree(original[0], tmp_path / name)
    (tmp_path / "secret.txt").write_text(SECRET)
    return tmp_path / "runs"


@pytest.fixture
def dashboard(folder):
    with er.reports.Dashboard(folder, port=0) as started:
        yield started


@pytest.fixture
def failed(original):
    return min(original[1].errors)


def test_it_shows_what_the_result_holds_and_writes_nothing(
    folder, dashboard, original, failed, monkeypatch
):
    def files():
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    (folder / "b/writer.lock").unlink(missing_ok=True)
    before, result = files(), original[1]
    listed = {run["name"]: (run["state"], run["done"]) for run in ask(dashboard, "runs")["runs"]}
    assert listed == {"b": ("finished", 60), "nested/a": ("finished", 60)}

    run = ask(dashboard, "run", run="b")
    assert (run["status"]["value"], run["best"]) == (result.value, result.history.value.idxmin())
    assert run["version"] == ask(dashboard, "run", run="b")["version"]
    assert {"convergence", "clock", "parallel", "slices"} <= {plot["name"] for plot in run["plots"]}
    for plot in run["plots"]:
        assert plot["slow"] or ask(dashboard, "plot", run="b", name=plot["name"])["panels"]
    overlay = ask(dashboard, "overlay", run=["b", "nested/a", "gone"], by="clock")
    assert {"b", "nested/a"} <= {trace.get("name") for trace in overlay["panels"][0]["data"]}
    assert overlay["problems"] == ["gone: There is no run here. It may have been moved or deleted."]

    history = result.history
    assert ask(dashboard, "history", run="b", page=99)["ids"] == list(range(9, -1, -1))
    page = ask(dashboard, "history", run="b", sort="value", **{"where.method": "plain"})
    wanted = history[history.method == "plain"].sort_values("value", kind="stable")
    assert page["ids"] == wanted.index.tolist()
    assert page["rows"][0][2:5] == wanted[["value", MARKUP, "method"]].iloc[0].tolist()
    monkeypatch.setattr("evoray.reports.dashboard.history.CSV_CELLS", 10)
    saved = fetch(dashboard.url, "api/history.csv?run=b&sort=value&where.method=plain").text
    saved = pd.read_csv(io.StringIO(saved), index_col="evaluation")
    pd.testing.assert_frame_equal(saved[[MARKUP, "value"]], wanted[[MARKUP, "value"]])

    details = ask(dashboard, "evaluation", run="b", evaluation=failed)
    assert details["error"] == result.errors[failed]
    kept = ask(dashboard, "files", run="b", evaluation=failed)["files"]
    assert [name for name, _ in kept] == ["page.html", "stderr.txt"]
    which = {"run": "b", "evaluation": failed, "name": "page.html"}
    preview = ask(dashboard, "file", **which)
    assert len(preview["text"]) == 100_000 and preview["text"].endswith(MARKUP)
    download = fetch(dashboard.url, f"api/file?download=1&{urlencode(which)}")
    assert len(download.text) == preview["skipped"] + 100_000
    assert download.headers["Content-Type"] == "application/octet-stream"
    assert download.headers["Content-Disposition"] == "attachment; filename=page.html"
    assert files() == before


def test_every_route_needs_the_token_a_loopback_name_and_get(dashboard, caplog):
    url, (_, _, prefix, *_) = dashboard.url, urlsplit(dashboard.url)
    for path in "", "plotly.js", "static/app.js", "api/runs", "api/run?run=b":
        assert fetch(url, path, Host="localhost:9000").status == 200  # As through a tunnel.
        for wrong in "/", f"{prefix[:-2]}/", f"{prefix[:-1]}x/", "/%C3%A9/":
            assert fetch(url, wrong + path).status == 403
        for host in "example.invalid", "localhost.example.invalid", "127.0.0.1@example.invalid", "":
            assert fetch(url, path, Host=host).status in (400, 403)
        assert {fetch(url, path, method).status for method in ("POST", "DELETE")} == {405}
    headers = fetch(url, "").headers
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]
    assert fetch(url, "api/runs").headers["Content-Security-Policy"].startswith("sandbox;")
    assert prefix not in caplog.text
    listening = [each.laddr for each in psutil.Process().net_connections() if not each.raddr]
    assert {ip for ip, port in listening if port == urlsplit(url).port} == {"127.0.0.1"}


def test_no_name_leads_out_of_the_folder(folder, dashboard, failed):
    outside, secret = folder.parent / "outside", folder.parent / "secret.txt"
    for name in (
        "../outside",
        "b/../../outside",
        outside,
        f"b::file://{outside}",
        "..\\outside",
        "\0",
    ):
        for route in "run", "history", "settings", "report":
            assert "within its folder" in ask(dashboard, route, run=name)["error"]
    (folder / f"b/evaluations/{failed}/link.txt").symlink_to(secret)
    (folder / f"b/evaluations/{failed}/folder").symlink_to(folder.parent)
    for name in "../../../../secret.txt", secret, "link.txt", "folder/secret.txt":
        assert (
            "no such file" in ask(dashboard, "file", run="b", evaluation=failed, name=name)["error"]
        )
    assert len(ask(dashboard, "files", run="b", evaluation=failed)["files"]) == 2
    for path in (
        "static/../guard.py",
        "static/%2e%2e/guard.py",
        "static/..%2fguard.py",
        f"static/{secret}",
    ):
        assert fetch(dashboard.url, path).status in (308, 404)


@pytest.mark.parametrize(
    "link", ["", "run.json", "journal", "journal/00000001.bin", "evaluations", "report.html"]
)
def test_no_link_leads_out_of_the_folder(folder, dashboard, failed, link):
    (folder.parent / "outside/report.html").write_text(SECRET)
    assert ask(dashboard, "run", run="b")["status"]["done"] == 60
    if (folder / "b" / link).exists():
        (folder / "b" / link).rename(folder.parent / "moved")
    (folder / "b" / link).symlink_to(folder.parent / "outside" / link)
    for route in "run", "history", "settings", "report", "files", "file":
        answer = ask(dashboard, route, run="b", evaluation=failed, name="stderr.txt")
        assert "is a link out of" in answer["error"]
    assert [run["name"] for run in ask(dashboard, "runs")["runs"] if "done" in run] == ["nested/a"]


def test_a_run_that_is_damaged_newer_gone_or_replaced_leaves_the_others(folder, dashboard):
    version = ask(dashboard, "run", run="b")["version"]
    for content, said in [("{", "run.json is damaged"), ('{"format": 99}', "upgrade evoray")]:
        (folder / "b/run.json").write_text(content)
        assert said in ask(dashboard, "run", run="b")["error"]
        damaged, other = ask(dashboard, "runs")["runs"]
        assert said in damaged["reason"] and other["done"] == 60
    shutil.rmtree(folder / "b")
    assert "moved or deleted" in ask(dashboard, "run", run="b")["error"]
    er.minimize(sum, er.Box([0, 0], 1), "random", 7, seed=0, run_dir=folder / "b")
    run = ask(dashboard, "run", run="b")
    assert run["status"]["done"] == 7 and run["version"] != version
    assert (
        "no finished evaluation 7" in ask(dashboard, "evaluation", run="b", evaluation=7)["error"]
    )
    shutil.rmtree(folder)
    assert str(folder) in ask(dashboard, "runs")["error"]


def test_a_wide_history_shows_the_columns_that_are_asked_for(tmp_path):
    er.minimize(sum, er.Box([0] * 200, 1), "random", 5, seed=0, run_dir=tmp_path)
    with er.reports.Dashboard(tmp_path, port=0) as dashboard:
        assert ask(dashboard, "runs")["runs"] == [{"name": "."}]
        page = ask(dashboard, "history", run=".", find="X19", sort="x7")
    assert page["columns"][3:-2] == ["x7", "x19", *(f"x{at}" for at in range(190, 200))]
    assert page["hidden"] == 188


def test_runs_that_nobody_watches_leave_memory(folder, monkeypatch):
    monkeypatch.setattr(open_runs, "IDLE_SECONDS", -1)
    monkeypatch.setattr(open_runs, "KEPT_RUNS", 1)
    with er.reports.Dashboard(folder, port=0) as dashboard:
        versions = [
            ask(dashboard, "run", run=name)["version"] for name in ("b", "b", "nested/a", "b")
        ]
    assert versions[0] == versions[1] != versions[3]


def test_another_kind_of_run_gets_a_report_in_a_sandbox(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 3))
    er.evaluate(NearestCentroid(), X, np.arange(20) % 2, cluster="inline", run_dir=tmp_path)
    with er.reports.Dashboard(tmp_path, port=0) as dashboard:
        assert ask(dashboard, "run", run=".")["status"]["state"] == "finished"
        assert "not a search" in ask(dashboard, "history", run=".")["error"]
        report = fetch(dashboard.url, "api/report?run=.")
    assert "The interval includes chance" in report.text
    assert report.headers["Content-Security-Policy"].startswith("sandbox allow-downloads;")
    assert not (tmp_path / "report.html").exists()


def test_runs_on_a_store(original, failed):
    store = fsspec.filesystem("memory")
    store.put(str(original[0]), "/dashboard/a", recursive=True)
    with er.reports.Dashboard("memory://dashboard", port=0) as dashboard:
        assert [run["done"] for run in ask(dashboard, "runs")["runs"]] == [60]
        preview = ask(dashboard, "file", run="a", evaluation=failed, name="stderr.txt")
    store.rm("/dashboard", recursive=True)
    assert preview["text"] == f"the mesh broke {MARKUP}"


@pytest.fixture
def store(original, monkeypatch):
    """A dashboard on three runs in a store, the store's requests, and a clock to set forward."""
    memory, requests, clock = fsspec.filesystem("memory"), [], SimpleNamespace(ahead=3600)
    for name in "abc":
        memory.put(str(original[0]), f"/billed/{name}", recursive=True)

    def counted(method):
        def call(self, path, *args, **options):
            requests.append(path)
            return method(self, path, *args, **options)

        return call

    for name in "ls", "info", "cat_file":
        monkeypatch.setattr(type(memory), name, counted(getattr(type(memory), name)))
    for module in listing, pacing:
        monkeypatch.setattr(module, "time", lambda: time.time() + clock.ahead)
    with er.reports.Dashboard("memory://billed", port=0) as dashboard:
        yield dashboard, requests, clock
    memory.rm("/billed", recursive=True)


def test_runs_at_rest_on_a_store_are_seldom_read(store):
    dashboard, requests, clock = store

    def look():
        requests.clear()
        runs = ask(dashboard, "runs")["runs"]
        return {run["name"]: run["done"] for run in runs}, ask(dashboard, "run", run="a")

    first = look()
    assert look() == first and requests == []
    clock.ahead += 61
    assert look() == first
    assert sorted(requests) == ["/billed", *(f"/billed/{name}/status.json" for name in "aabc")]

    fragile_search("memory://billed/b", budget=70)
    fsspec.filesystem("memory").rm("/billed/a", recursive=True)
    clock.ahead += 61
    listed, opened = look()
    assert listed == {"b": 70, "c": 60} and "moved or deleted" in opened["error"]
    clock.ahead += 61
    assert look() == look() == (listed, opened) and requests == []


def test_a_live_run_on_a_store_is_read_at_each_request(store, monkeypatch):
    monkeypatch.setattr("evoray.storage.journal.SYNC_SECONDS", 0.003)
    (dashboard, _, clock), location = store, "memory://billed/live"
    with er.Search(er.Box([0], 1), "random", 9, run_dir=location) as search:
        for done in 1, 2:
            search.tell(search.ask(1)[0].id, 1.0)
            while er.status(location).done < done:
                time.sleep(0.003)
            assert ask(dashboard, "run", run="live")["status"]["done"] == done
            assert ask(dashboard, "runs")["runs"][-1]["done"] == done
    assert ask(dashboard, "run", run="live")["status"]["state"] == "waiting"
    with er.Search.load(location) as search:
        search.tell(search.ask(1)[0].id, 1.0)
    clock.ahead += 11
    assert ask(dashboard, "run", run="live")["status"]["done"] == 3


def test_a_busy_port_and_a_missing_folder(cli, tmp_path):
    with er.reports.Dashboard(tmp_path) as first, er.reports.Dashboard(tmp_path) as second:
        port = urlsplit(first.url).port
        assert port != urlsplit(second.url).port
        refused = cli("dashboard", tmp_path, "--port", port)
    assert refused == (2, "", f"evoray: port {port} is in use; name another, or leave --port out\n")
    socket.create_server(("127.0.0.1", port)).close()
    missing = cli("dashboard", tmp_path / "typo")
    assert missing.status == 2 and "typo" in missing.err


def test_the_command_prints_its_address_and_ends_at_ctrl_c(tmp_path):
    command = [sys.executable, "-m", "evoray", "dashboard", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        url = process.stdout.readline().strip()
        assert json.loads(fetch(url, "api/runs").text)["runs"] == []
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out, err.count("\n")) == (0, "", 1)
    assert "runs keep going" in err


def test_the_page_has_no_way_to_turn_text_into_markup():
    scripts = (Path(er.reports.__file__).parent / "dashboard/static").rglob("*.js")
    code = "".join(script.read_text() for script in scripts)
    assert "createElement" in code
    assert not [word for word in ("HTML", "DOMParser", "document.write", "srcdoc") if word in code]

"""Jobs from end to end. `test_on_a_head.py` runs this file, cut off from the network."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

import evoray as er
from evoray.cluster.jobs import JobClient
from evoray.errors import ClusterError
from evoray.spaces.files import read_space
from tests.cluster.jobs.head import ADDRESS, TOKEN, restart_head, start_head

SPACE = {name: {"type": "real", "low": -3, "high": 3} for name in "ab"}
OBJECTIVE = """
import os, time
from pathlib import Path
from helpers.distance import squared

def loss(point):
    centre = float((Path(__file__).parent / "data" / "centre.txt").read_text())
    time.sleep(float(os.environ.get("PAUSE", 0)))
    if "CALLS" in os.environ:
        with open(os.environ["CALLS"], "a") as calls:
            calls.write(".")
    return squared(point["a"], centre) + squared(point["b"], -centre)
"""
SEARCH = ["search", "model:loss", "--space", "space.json", "--searcher", "de", "--seed", "3"]


@pytest.fixture(scope="module")
def head():
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        python = start_head(Path(root))
        assert subprocess.run([python, "-Ec", "import evoray"], cwd=root).returncode == 1
        yield Path(root)


@pytest.fixture(autouse=True)
def project(head, tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    for name, text in {
        "model.py": OBJECTIVE,
        "helpers/distance.py": "def squared(x, y):\n    return (x - y) ** 2\n",
        "data/centre.txt": "1.25",
        "space.json": json.dumps(SPACE),
        ".env": "PASSWORD=private",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    return folder


def evoray(*arguments):
    """Run a command in a process of its own, which has ended when this returns."""
    done = subprocess.run([sys.executable, "-m", "evoray", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def local_history(budget):
    def loss(point):
        return (point["a"] - 1.25) ** 2 + (point["b"] + 1.25) ** 2

    space = {name: er.Real(-3, 3) for name in "ab"}
    return er.minimize(loss, space, "de", budget, seed=3, cluster="inline").history


def test_a_users_objective_gives_the_local_result(cli, head, monkeypatch):
    out = "runs/it's $HOME $(touch pwned); `touch pwned`"
    job = evoray("submit", ADDRESS, "--", *SEARCH, "--budget", "60", "--out", out).strip()
    # Ray's own client would let this override the address.
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:9")
    log = cli("jobs", "logs", ADDRESS, job, "--follow")
    assert log.status == 0 and re.search(r"evaluations +60", log.out), log
    assert cli("jobs", "fetch", ADDRESS, job).out.strip() == out
    run = er.load_run(out)
    pd.testing.assert_frame_equal(run.history, local_history(60))
    assert not run.timings.worker.str.contains("inline").any()
    assert Path(out, "report.html").exists()
    assert json.loads(Path(out, "command.json").read_text())["arguments"][-1] == out

    listed = json.loads(cli("jobs", "list", ADDRESS, "--json").out)
    assert [(entry["id"], entry["state"]) for entry in listed] == [(job, "succeeded")]
    assert "succeeded" in cli("jobs", "status", ADDRESS, job).out
    status = json.loads(cli("status", ADDRESS, job, "--json").out)
    assert (status["state"], status["done"], status["best"]) == ("finished", 60, run.best)
    stored = [path.read_bytes() for path in Path(out).rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in content for content in stored)
    assert TOKEN not in json.dumps(listed) + log.out + log.err
    for name in ("pwned", ".env", "evoray-*.zip"):
        assert not list((head / "ray").rglob(name))
    assert not any(TOKEN in path.read_text() for path in head.glob("ray/s*/logs/job-driver-*"))


def test_select_gives_the_local_result(cli, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 40))).add_prefix("gene")
    table.iloc[:15, :3] += 2
    table.assign(label=["ill"] * 15 + ["well"] * 15).to_csv(tmp_path / "far.csv", index=False)
    select = ["select", tmp_path / "far.csv", "--target", "label", "--folds", "3", "--repeats", "1"]
    remote = cli("submit", ADDRESS, "--wait", "--", *select, "--out", "there")
    assert remote.status == 0, remote.err
    assert cli(*select, "--out", "here", "--cluster", "inline").status == 0
    there, here = (er.studies.load_panel_study(run) for run in ("there", "here"))
    assert there.genes == here.genes and "gene0" in here.genes
    assert there.evaluation.scores == here.evaluation.scores


def test_a_job_is_fetched_running_stopped_and_resumed_without_repeats(head, project, tmp_path):
    client, calls = JobClient(ADDRESS), tmp_path / "calls"
    command = [*SEARCH, "--budget", "600", "--out", "run"]
    job = client.submit(command, env={"PAUSE": "0.3"})
    with pytest.raises(er.InputError, match="still writing"):
        client.submit(command)
    while not any(path.stat().st_size > 3000 for path in head.glob("runs/*/run/journal/*")):
        assert not job.wait(0.2).ended, job.logs()
    running = er.load_run(job.fetch()).evaluations
    with er.reports.Dashboard(job, port=0) as dashboard:
        earlier = shown = requests.get(f"{dashboard.url}api/run?run=.").json()
        while shown["status"]["done"] == earlier["status"]["done"]:
            time.sleep(0.2)
            shown = requests.get(f"{dashboard.url}api/run?run=.").json()
    assert (shown["title"], shown["status"]["state"]) == (f"job {job.id}", "running")
    with job.mirror() as mirror:
        first = now = er.status(mirror.location)
        assert (first.state, first.total, first.workers) == ("running", 600, 2)
        while now.done < first.done + 3:
            time.sleep(0.2)
            mirror.update()
            now = er.status(mirror.location)
        assert job.stop().state == "stopped" and "interrupted" in job.logs()
        mirror.update()
        mirrored = er.load_run(mirror.location)
    assert mirrored.history.equals(er.load_run(job.fetch()).history)
    assert (mirrored.stopped, list(head.rglob("evoray-*.zip"))) == ("interrupted", [])
    stopped = mirrored.evaluations
    assert running <= stopped < 600 and stopped > 0

    # As on a new cluster, only the fetched copy is left.
    shutil.rmtree(job.status().run)
    again = client.submit(["resume", "run"], env={"CALLS": str(calls)})
    assert again.wait().state == "succeeded", again.logs()
    pd.testing.assert_frame_equal(er.load_run(again.fetch()).history, local_history(600))
    assert len(calls.read_text()) <= 600 - stopped + 3  # Three stored points are checked.

    evoray("resume", "run", "--budget", "630", "--cluster", "inline")
    assert er.load_run("run").evaluations == 630
    with pytest.raises(er.EvorayError, match="evaluations that the cluster's copy lacks"):
        again.fetch()


def test_requirements_are_installed_and_the_head_keeps_the_run(project):
    with zipfile.ZipFile("tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "def loss(point):\n    return point['a']\n")
        wheel.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0"
        )
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    Path("requirements.txt").write_text("evoray\nnumpy  # has it\n./tiny-1.0-py3-none-any.whl\n")
    client = JobClient(ADDRESS)
    command = "search tiny:loss --space space.json --searcher de --cluster inline --out first"
    er.minimize(lambda point: point["a"], read_space("space.json"), "ga", 5, run_dir="old")
    command += " --prior old"
    job = client.submit(f"{command} --budget 20")
    assert job.wait().state == "succeeded", job.status().message
    fetched = er.load_run(job.fetch("copy"))
    assert (fetched.evaluations, fetched.prior["used"]) == (20, 5)

    other = client.submit(f"{command} --budget 20 --seed 1")
    assert other.wait().exit_code == 2
    with pytest.raises(
        ClusterError, match=r"holds another run.*seed.* --out first-2 --prior first"
    ):
        other.status().require_success()


def test_each_mistake_has_its_own_line(cli, monkeypatch):
    def refusal(*arguments):
        done = cli(*arguments)
        assert done.status == 2 and done.err.count("\n") == 1 and TOKEN not in done.err
        return done.err

    assert "no job 'lost'" in refusal("jobs", "status", ADDRESS, "lost")
    assert "token cannot be part" in refusal("submit", ADDRESS, "--env", "RAY_AUTH_TOKEN", "demo")
    Path("big.npy").write_bytes(np.random.default_rng(0).bytes(101 * 2**20))
    start = len(JobClient(ADDRESS).jobs())
    assert "big.npy (101.0 MiB)" in refusal("submit", ADDRESS, "--", "select", "big.npy")
    assert len(JobClient(ADDRESS).jobs()) == start
    monkeypatch.setenv("RAY_AUTH_TOKEN", "stale")
    assert "rejected the token" in refusal("jobs", "list", ADDRESS)
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    assert "needs a token" in refusal("jobs", "list", ADDRESS)
    assert "cannot reach" in refusal("jobs", "list", "127.0.0.1:8264")


def test_a_shell_script_is_searched_asynchronously_without_a_seed(cli):
    Path("sim.sh").write_text('#!/bin/sh\n[ "$1" = "a b; touch x" ] && cat in.txt')
    Path("in.txt.tmpl").write_text("{a}")
    Path("space.json").write_text(json.dumps({"a": SPACE["a"], "kind": ["a b; touch x"]}))
    search = ["search", "--command", "./sim.sh {kind}", "--template", "in.txt.tmpl", *SEARCH[2:4]]
    assert cli("submit", ADDRESS, "--wait", "--", *search, "--budget", 30, "--out", "r").status == 0
    history = er.load_run("r").history
    assert history["value"].equals(history["a"])
    assert (er.replay("r").evaluations, er.load_run("r").asynchronous) == (30, True)


@pytest.mark.slow
def test_runs_are_listed_fetched_and_resumed_after_ray_restarts(cli, head):
    client = JobClient(ADDRESS)
    done = client.submit([*SEARCH, "--budget", "20", "--out", "done"], name="done")
    assert done.wait().state == "succeeded"
    command = [*SEARCH, "--budget", "300", "--out", "cut"]
    cut = client.submit(command, env={"PAUSE": "0.3"}, name="cut")
    while not any(path.stat().st_size > 3000 for path in head.glob("runs/*/cut/journal/*")):
        assert not cut.wait(0.2).ended, cut.logs()
    restart_head(head)

    listed = json.loads(cli("jobs", "list", ADDRESS, "--json").out)[-2:]
    assert [(job["id"], job["state"]) for job in listed] == [
        ("done", "succeeded"),
        ("cut", "failed"),
    ]
    assert "submit it again" in listed[1]["message"]
    assert re.search(r"evaluations +20", cli("jobs", "logs", ADDRESS, "done").out)
    assert cli("jobs", "fetch", ADDRESS, "cut", "--out", "copy").status == 0
    before = er.load_run("copy").timings
    assert 0 < len(before) < 300
    assert cli("submit", ADDRESS, "--wait", "--", "resume", "cut").status == 0
    pd.testing.assert_frame_equal(er.load_run("cut").history, local_history(300))
    assert set(before.worker) <= set(er.load_run("cut").timings.worker)

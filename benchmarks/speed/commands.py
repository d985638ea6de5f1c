"""What a user waits for at the command line: each command's first run, later runs, and on Ray."""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import ROOT, best_time, publish

GENES = 5000
COMMANDS = {
    "inspect": "inspect data.csv",
    "select": "select data.csv --out {out}",
    "predict": "predict {select} new.csv",
    "report": "report {select}",
    "classify": "classify data.csv --model parallel-xgb --model hybrid-svm --model epnet",
    "discover": "discover data.csv",
    "search": "search model:loss --space space.json --budget {budget} --out {out}",
    "compare": "compare bbob --searchers ga,pso --dim 5 --repeats 2 --budget {budget}",
}
NEVER_ON_RAY = {"inspect", "predict", "report"}
SHORT = {
    "search": "search model:{objective} --space space.json",
    "search --budget 50": "search model:{objective} --space space.json --budget 50",
    "inspect": "inspect data.csv",
    "predict": "predict select-later new.csv",
    "discover": "discover edges.tsv",
    "status": "status search-later",
}
MODEL = """
import os
def loss(x):
    return abs(x - 1).sum()
def leave(x):
    os._exit(0)
"""
UNTIL_INPUT = """
import os, sys
inputs = "data.csv", "new.csv", "edges.tsv", "search-later/run.json"
sys.addaudithook(lambda event, a: event == "open" and str(a[0]).endswith(inputs) and os._exit(0))
from evoray.cli.main import main
main()
"""


def write_inputs(folder, samples):
    rng, y = np.random.default_rng(0), np.arange(samples) % 2
    for name in "data.csv", "new.csv":
        X = rng.normal(8, 1, (samples, GENES))
        X[:, :100] += y[:, None]
        table = pd.DataFrame(X.round(3)).add_prefix("g").add_prefix("s", axis=0)
        table.assign(label=np.array(["a", "b"])[y]).to_csv(folder / name, index_label="sample")
    (folder / "model.py").write_text(MODEL)
    nodes = np.arange(2000).repeat(5)
    others = nodes // 10 * 10 + rng.integers(10, size=len(nodes))
    others[::5] = rng.integers(2000, size=2000)
    np.savetxt(folder / "edges.tsv", np.c_[nodes, others], "p%d", "\t")
    (folder / "space.json").write_text('{"type": "box", "lower": [-5, -5, -5, -5], "upper": 5}')


def seconds(folder, name, samples, run, cluster="inline", **environment):
    places = {"out": f"{name}-{run}", "select": f"select-{run}", "budget": 10 * samples}
    arguments = COMMANDS[name].format(**places).split()
    arguments += [] if name in NEVER_ON_RAY else ["--cluster", cluster]
    call = partial(subprocess.run, cwd=folder, env=os.environ | environment, capture_output=True)
    command = [sys.executable, "-m", "evoray", *arguments]
    return f"{best_time(partial(call, command, check=True), 1):.1f}"


def start_up(folder, name):
    run = partial(subprocess.run, cwd=folder, capture_output=True, text=True, check=True)
    first, whole = (SHORT[name].format(objective=each).split() for each in ("leave", "loss"))
    first, whole = [sys.executable, "-c", UNTIL_INPUT, *first], ["-m", "evoray", *whole]
    return {
        "Command": f"`{name}`",
        "Until work begins": f"{best_time(partial(run, first)):.2f}",
        "Whole command": f"{best_time(partial(run, [sys.executable, *whole])):.2f}",
    }


def main():
    compileall.compile_dir(ROOT / "evoray", quiet=1)  # As installing does.
    rows = {name: {"Command": f"`{name}`"} for name in COMMANDS}
    with tempfile.TemporaryDirectory() as root:
        for samples, size in (100, "Usual"), (1000, "10x"):
            folder = Path(root, size)
            folder.mkdir()
            write_inputs(folder, samples)
            for name, row in rows.items():
                time = partial(seconds, folder, name, samples, NUMBA_CACHE_DIR=f"{root}/{name}")
                if samples == 100:
                    row["First run"] = time("first")
                row[size] = time("later")
                row[f"{size}, on Ray"] = "" if name in NEVER_ON_RAY else time("ray", "local")
        short = [start_up(Path(root, "Usual"), name) for name in SHORT]
    publish(
        "Commands",
        f"""Seconds for a whole command, on made-up data. The usual size is 100 samples by {GENES:,}
genes, or a budget of 1,000; 10x has ten times the samples or the budget. A first run compiles its
kernels. `classify` evaluates three of the five methods. "On Ray" forces the embedded Ray, and
counts starting it; the default uses it only when that pays.

The second table is for the usual size, and a graph of 2,000 nodes; best of three. Work begins when
the objective is first called, or the data or the run is opened. After that, a search with a small
budget still loads SciPy for its model, and `discover` loads SciPy and numba.""",
        list(rows.values()),
        short,
    )


if __name__ == "__main__":
    main()

"""What a user waits for at the command line: each command's first run, later runs, and on Ray."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import best_time, publish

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


def write_inputs(folder, samples):
    rng, y = np.random.default_rng(0), np.arange(samples) % 2
    for name in "data.csv", "new.csv":
        X = rng.normal(8, 1, (samples, GENES))
        X[:, :100] += y[:, None]
        table = pd.DataFrame(X.round(3)).add_prefix("g").add_prefix("s", axis=0)
        table.assign(label=np.array(["a", "b"])[y]).to_csv(folder / name, index_label="sample")
    (folder / "model.py").write_text("def loss(x):\n    return abs(x - 1).sum()\n")
    (folder / "space.json").write_text('{"type": "box", "lower": [-5, -5, -5, -5], "upper": 5}')


def seconds(folder, name, samples, run, cluster="inline", **environment):
    places = {"out": f"{name}-{run}", "select": f"select-{run}", "budget": 10 * samples}
    arguments = COMMANDS[name].format(**places).split()
    arguments += [] if name in NEVER_ON_RAY else ["--cluster", cluster]
    call = partial(subprocess.run, cwd=folder, env=os.environ | environment, capture_output=True)
    command = [sys.executable, "-m", "evoray", *arguments]
    return f"{best_time(partial(call, command, check=True), 1):.1f}"


def main():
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
    publish(
        "Commands",
        f"""Seconds for a whole command, on made-up data. The usual size is 100 samples by {GENES:,}
genes, or a budget of 1,000; 10x has ten times the samples or the budget. A first run compiles its
kernels. `classify` evaluates three of the five methods. "On Ray" forces the embedded Ray, and
counts starting it; the default uses it only when that pays.""",
        list(rows.values()),
    )


if __name__ == "__main__":
    main()

"""Stores `format_1`, when the release that wrote that format (commit a0f5d84) is the one imported.

The folder stands for what users have on disk, so it is never made again with later code.
"""

import json
import os
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import recipes
from recipes import STORED

import evoray as er
from evoray.cli.main import main
from evoray.storage.plain import plain


def make_up_inputs():
    rng, sequences = np.random.default_rng(0), {}
    for name, count in ("training", 30), ("cohort", 12):
        ill = np.arange(count) % 3 == 0
        values = 8 + rng.normal(size=(count, 24)) + 2 * np.outer(ill, np.arange(24) < 4)
        frame = pd.DataFrame(values.round(3), [f"{name}{i}" for i in range(count)]).add_prefix("g")
        frame.insert(0, "label", np.where(ill, "tumour", "normal"))
        frame.rename_axis("sample").to_csv(STORED / f"{name}.csv")
        letters = [list("LIVFA" if each else "DEKRA") for each in ill]
        sequences[name] = ["".join(rng.choice(alphabet, 60)) for alphabet in letters]
    (STORED / "sequences.json").write_text(json.dumps(sequences, indent=1))
    (STORED / "model.py").write_text("def loss(point):\n    return abs(point['x'] - 0.3)\n")
    (STORED / "space.yaml").write_text("x: {type: real, low: 0, high: 1}\n")


def store_runs(runs):
    searches = {
        name: search(budget=60, run_dir=runs / name) for name, search in recipes.SEARCHES.items()
    }
    searches["simulation"] = recipes.SIMULATION(budget=3, run_dir=runs / "simulation")
    typed = {"arguments": [*recipes.COMMAND, "--out", "runs/command"], "folder": "/project"}
    os.environ["EVORAY_SUBMITTED_AS"] = json.dumps(typed)
    with chdir(STORED):
        main(typed["arguments"])
    searches["command"] = er.load_run(runs / "command")
    (runs / "command/report.html").unlink()
    shutil.rmtree(runs / "command/tables")
    expected = {
        name: result.summary() | {"values": result.values, "errors": result.errors}
        for name, result in searches.items()
    }
    studies = {
        "compare": recipes.compare(runs / "compare", 2),
        "evaluate": recipes.evaluate(runs / "evaluate"),
        "select": recipes.select(runs / "select", 2),
        "classify": recipes.classify(runs / "classify"),
        "classify-test": recipes.classify(runs / "classify-test", recipes.table("cohort")),
        "discover": recipes.discover(runs / "discover"),
    }
    expected |= {name: study.summary() for name, study in studies.items()}
    predictions = {
        name: er.studies.predict(runs / name, recipes.table("cohort")).table.to_dict("list")
        for name in ("select", "classify", "classify-test")
    }
    return {"runs": expected, "predictions": predictions}


def store_models(folder):
    expected = {}
    for name, model in recipes.estimators().items():
        er.models.save(model.fit(*recipes.inputs(name, "training")), folder / f"{name}.evoray")
        expected[name] = recipes.outputs(model, recipes.inputs(name, "cohort")[0][:4])
    return expected


if __name__ == "__main__":
    import evoray.search.objective

    evoray.search.objective.HOST = "laptop"
    STORED.mkdir()
    make_up_inputs()
    expected = store_runs(STORED / "runs") | {"models": store_models(STORED / "models")}
    (STORED / "expected.json").write_text(json.dumps(plain(expected)) + "\n")

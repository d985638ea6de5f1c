"""Tuning a network by a deadline, on YAHPO Gym's LCBench surrogate, beside Optuna."""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import onnxruntime
import optuna

import evoray as er
from benchmarks.common import DATA, publish
from benchmarks.peers.clock import by_deadline
from evoray.spaces.mixed import as_space

FOLDER, EPOCHS, SEEDS = DATA / "search" / "lcbench", 52, range(2)
CLUSTERS = (4, 20), (32, 6)
USUAL = ["167168", "189873", "189906", "3945", "126026", "168330", "168868", "189354"]
SET_ASIDE_FROM = 8
REPORTING = "`auto`, stopping early"
PARTS = {
    "batch_size": er.Integer(16, 512, log=True),
    "learning_rate": er.Real(1e-4, 0.1, log=True),
    "momentum": er.Real(0.1, 0.99),
    "weight_decay": er.Real(1e-5, 0.1),
    "num_layers": er.Integer(1, 5),
    "max_units": er.Integer(64, 1024, log=True),
    "max_dropout": er.Real(0, 1),
}
SPACE = as_space(PARTS)


@cache
def task_codes():
    codes = json.loads((FOLDER / "encoding.json").read_text())["OpenML_task_id"]
    return {task: code for task, code in codes.items() if task.isdigit()}


@cache
def surrogate():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(FOLDER / "model.onnx", options)


def train(task, points, epochs=(EPOCHS,)):
    """The seconds and error rate of each point at each epoch."""
    settings = ([point[name] for name in PARTS] for point in points)
    rows = np.array([[epoch, *setting] for setting in settings for epoch in epochs], np.float32)
    inputs = {"x_cat": np.full((len(rows), 1), task_codes()[task], np.int32), "x_cont": rows}
    seconds, accuracy = surrogate().run(None, inputs)[0][:, :2].T.astype(float)
    return seconds, 100 - accuracy


def yardsticks(task):
    """The mean seconds and median error of random points, and the least error of a long search."""
    seconds, errors = train(task, SPACE.decode(SPACE.sample(np.random.default_rng(0), 2000)))
    long = er.minimize(lambda points: train(task, points)[1], PARTS, "de", 4000, 0, vectorized=True)
    return seconds.mean(), np.median(errors), long.value


class Optuna:
    def __init__(self, seed):
        self.study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))

    def ask(self, n):
        trials = [self.study.ask() for _ in range(n)]
        return [(t.number, {name: suggest(t, name, PARTS[name]) for name in PARTS}) for t in trials]

    def tell(self, id, value):
        self.study.tell(id, value)


def suggest(trial, name, part):
    if isinstance(part, er.Choice):
        return trial.suggest_categorical(name, part.options)
    method = trial.suggest_int if isinstance(part, er.Integer) else trial.suggest_float
    return method(name, part.low, part.high, log=part.log)


def regret(name, cluster, task, seed, unit, median, least):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    (workers, deadline), reports = cluster, name == REPORTING
    options = {"asynchronous": "ordered" not in name, "workers": workers}
    search = er.Search(PARTS, "auto", (10 if reports else 2) * workers * deadline, seed, **options)

    def evaluate(point):
        seconds, errors = train(task, [point], range(1 if reports else EPOCHS, EPOCHS + 1))
        return np.maximum.accumulate(seconds) / unit, errors

    found = by_deadline(Optuna(seed) if "Optuna" in name else search, evaluate, *cluster)[0]
    return np.clip((found - least) / (median - least), 0, 1)


def main():
    unseen = [task for task in task_codes() if task not in USUAL][SET_ASIDE_FROM:]
    rows = []
    with ProcessPoolExecutor() as pool:
        scales = dict(zip(unseen, pool.map(yardsticks, unseen), strict=True))
        jobs = [(task, seed, *scales[task]) for task, seed in product(unseen, SEEDS)]
        for name in REPORTING, "`auto`", "`auto`, ordered", "Optuna TPE":
            rows.append({"Searcher": name})
            for cluster in CLUSTERS:
                runs = [pool.submit(regret, name, cluster, *job) for job in jobs]
                mean = np.mean([run.result() for run in runs])
                rows[-1]["{} workers, deadline {}".format(*cluster)] = f"{mean:.3f}"
    publish(
        "Tuning a network by a deadline",
        f"""Mean regret on {len(unseen)} LCBench tasks that nothing was tuned on, {len(SEEDS)}
seeds each: 1 is the median setting's accuracy, and 0 that of `de` after 4,000 evaluations.
YAHPO Gym's surrogate (Pfisterer et al., 2022) gives each training's accuracy and time by epoch. The
cluster is simulated, and the deadline counts trainings of average length.""",
        rows,
    )


if __name__ == "__main__":
    main()

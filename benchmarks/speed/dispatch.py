"""How much of the workers' time goes into evaluations, beside Ray Tune and a task a candidate."""

import logging
import tempfile
import time
from functools import partial

import numpy as np
import optuna

import evoray as er
from benchmarks.common import best_time, publish
from evoray.cluster.placement import local_cores

BOX = er.Box([-5.0] * 30, 5.0)
POPULATION = 100
TUNE_TRIALS = 100


def busy(seconds, x):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass
    return float(x @ x)


def search(seconds, count, asynchronous=False):
    searcher = er.searchers.PSO(population=POPULATION)
    options = {"cluster": "local", "asynchronous": asynchronous}
    er.minimize(partial(busy, seconds), BOX, searcher, count, seed=0, **options)


def task_a_candidate(seconds, count):
    import ray

    task = ray.remote(busy)
    for batch in np.random.default_rng(0).random((count // POPULATION, POPULATION, BOX.dim)):
        ray.get([task.remote(seconds, x) for x in batch])


def tune_seconds_a_trial(seconds):
    """From the first result to the last, which leaves out the start of Tune's actors."""
    from ray import tune
    from ray.tune.search.optuna import OptunaSearch

    def trial(config):
        return {"loss": busy(seconds, np.array(list(config.values()))), "at": time.time()}

    with tempfile.TemporaryDirectory() as folder:
        results = tune.Tuner(
            trial,
            param_space={f"x{i}": tune.uniform(-5, 5) for i in range(BOX.dim)},
            tune_config=tune.TuneConfig(
                metric="loss",
                mode="min",
                search_alg=OptunaSearch(sampler=optuna.samplers.RandomSampler(seed=0)),
                num_samples=TUNE_TRIALS,
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        ).fit()
    ends = sorted(result.metrics["at"] for result in results)[10:]
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def main():
    er.cluster.connect("local")
    optuna.logging.set_verbosity(logging.ERROR)
    workers, rows = local_cores(), []
    search(0.001, 500)
    task_a_candidate(0.001, 200)
    for seconds, count, repeats in (
        (1e-4, 50_000, 2),
        (1e-3, 10_000, 2),
        (0.01, 400, 1),
        (0.1, 100, 1),
    ):
        ideal = seconds * count / workers
        row = {"One evaluation": f"{seconds * 1000:g} ms"}
        for name, asynchronous in ("Asynchronous", True), ("Ordered", False):
            spent = best_time(partial(search, seconds, count, asynchronous), repeats)
            row[name] = f"{ideal / spent:.2f}"
        sample = min(count, 1000)
        spent = best_time(partial(task_a_candidate, seconds, sample), repeats)
        row["A task a candidate"] = f"{seconds * sample / workers / spent:.2f}"
        rows.append(row)
    for row, seconds in zip(rows, (None, 1e-3, None, 0.1), strict=True):
        row["Ray Tune"] = (
            f"{seconds / workers / tune_seconds_a_trial(seconds):.3f}" if seconds else ""
        )
    publish(
        "Dispatch on Ray",
        f"""Efficiency is ideal time over wall time, for an objective that keeps a core busy,
searched by `pso` with a population of {POPULATION} on a running embedded Ray, for 2 to 5 s. Ray
Tune runs {TUNE_TRIALS} trials with reused actors and Optuna's cheapest sampler, its start-up
left out.""",
        rows,
    )


if __name__ == "__main__":
    main()

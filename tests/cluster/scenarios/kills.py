"""An asynchronous search whose driver is killed twenty times, on a cluster that lives on."""

import json
import multiprocessing
import random
import time
from pathlib import Path

import ray
from ray.cluster_utils import Cluster

import evoray as er

BUDGET, CALLS = 400, str(Path("calls").resolve())


def objective(x, seed):
    with Path(CALLS).open("a") as log:
        log.write(f"{seed}\n")
    time.sleep(0.002 * (seed % 10))
    return float(abs(x - 1).sum())


def search(address):
    # A time limit makes each evaluation a task of its own.
    options = {"cluster": address, "run_dir": "run", "evaluation_timeout": 60}
    er.minimize(objective, er.Box([-5] * 4, 5), budget=BUDGET, **options)
    ray.shutdown()


def calls():
    return Path(CALLS).read_text().split()


def drive():
    driver = multiprocessing.get_context("forkserver").Process(target=search, args=[address])
    driver.start()
    return driver


if __name__ == "__main__":
    Path(CALLS).touch()
    cluster = Cluster()
    cluster.add_node(include_dashboard=False, num_cpus=2, object_store_memory=80 * 2**20)
    multiprocessing.set_forkserver_preload(
        ["ray", "evoray.search.optimize", "evoray.cluster.tasks"]
    )
    address, rng, kept = cluster.address, random.Random(0), []
    for _ in range(20):
        driver, wanted = drive(), len(calls()) + 3 + rng.randint(4, 14)
        while len(calls()) < wanted:
            assert driver.is_alive(), "the search ended early"
            time.sleep(0.002)
        driver.kill()
        driver.join()
        kept.append(er.load_run("run").history)
    drive().join()
    result = er.load_run("run")
    report = {
        "evaluations": result.evaluations,
        "points": len(set(calls())),
        "repeats": len(calls()) - BUDGET,
        "kept": all(result.history.loc[earlier.index].equals(earlier) for earlier in kept),
        "epochs": sum(
            file.read_bytes().count(b'"epoch"') for file in Path("run/journal").iterdir()
        ),
        "replays": er.replay("run").history.equals(result.history),
    }
    print(json.dumps(report))

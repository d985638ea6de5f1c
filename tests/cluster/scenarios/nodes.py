"""Three nodes; ten times one is killed and another added; then the head dies too.

An ordered search and an asynchronous one share them.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from ray.cluster_utils import Cluster

import evoray as er

DRIVER = """
import sys, evoray as er
sys.path.insert(0, sys.argv[1])  # Not on the workers' path, as if they were on other machines.
from beside import work

class Objective:
    def __call__(self, x):
        return work(x)

result = er.minimize(lambda x: Objective()(x), er.Box([-5] * 4, 5), "pso", 6000, seed=0,
                     populations=2, cluster=sys.argv[2], run_dir=sys.argv[3],
                     asynchronous=sys.argv[3] == "asynchronous", resources={"CPU": 0.5})
"""
BESIDE = """
import os, time, ray

def work(x):
    if os.path.exists(os.environ["SLOW"]):
        time.sleep(0.05)
    with open(os.environ["NODES"], "a") as log:
        log.write(ray.get_runtime_context().get_node_id() + "\\n")
    return float(((x - 1) ** 2).sum())
"""
ORDERS = "ordered", "asynchronous"
NODE = {"num_cpus": 1, "object_store_memory": 80 * 2**20}
slow, log = Path("slow").resolve(), Path("nodes").resolve()


def start_cluster():
    cluster = Cluster()
    quick_checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    cluster.add_node(include_dashboard=False, _system_config=quick_checks, **NODE)
    return cluster


def start_drivers(cluster):
    command = [sys.executable, "driver.py", "library", cluster.address]
    return [subprocess.Popen([*command, order]) for order in ORDERS]


def wait_until_used(node, drivers):
    while node.node_id not in log.read_text():
        assert all(driver.poll() is None for driver in drivers), "the search ended early"
        time.sleep(0.05)


def kill(cluster, node, gently):
    """Like a machine that vanishes, or one that is told to shut down."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    if not gently:
        for process in [raylet, *raylet.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    cluster.remove_node(node, allow_graceful=gently)


Path("library").mkdir()
Path("library/beside.py").write_text(BESIDE)
Path("driver.py").write_text(DRIVER)
slow.touch()
log.touch()
os.environ.update(SLOW=str(slow), NODES=str(log))

cluster = start_cluster()
workers = [cluster.add_node(**NODE) for _ in range(2)]
drivers = start_drivers(cluster)
for node in cluster.head_node, *workers:
    wait_until_used(node, drivers)
for turn in range(10):
    kill(cluster, workers.pop(0), gently=turn % 3 == 2)
    workers.append(cluster.add_node(wait=False, **NODE))
    wait_until_used(workers[-1], drivers)

kill(cluster, cluster.head_node, gently=False)
for driver in drivers:
    driver.kill()
    driver.wait()
for node in workers:
    kill(cluster, node, gently=False)
before = [er.load_run(order).evaluations for order in ORDERS]
slow.unlink()
calls_before = len(log.read_text().split())
assert [driver.wait() for driver in start_drivers(start_cluster())] == [0, 0]

inline = er.minimize(
    lambda x: float(((x - 1) ** 2).sum()), er.Box([-5] * 4, 5), "pso", 6000, 0, populations=2
)
report = {
    "equal": er.load_run("ordered").history.equals(inline.history),
    "asynchronous": [(run := er.replay("asynchronous")).evaluations, run.failures],
    "nodes": len(set(log.read_text().split())),
    "before": before,
    "after": len(log.read_text().split()) - calls_before,
}
print(json.dumps(report))

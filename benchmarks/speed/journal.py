"""What a run folder costs while a search runs, and how quickly a long run resumes."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

import evoray as er
from benchmarks.common import best_time, publish
from benchmarks.speed.dispatch import BOX, busy

COUNT = 2000
MILLION = """
import json, sys, time
import evoray as er

def sphere(x):
    return x @ x

started = time.perf_counter()
result = er.minimize(sphere, er.Box([-5.0] * 30, 5.0), er.searchers.PSO(population=100),
                     int(sys.argv[2]), seed=0, run_dir=sys.argv[1])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([time.perf_counter() - started, int(peak.split()[1]) / 1024]))
"""


def search(cluster, journalled):
    with tempfile.TemporaryDirectory() as folder:
        options = {"cluster": cluster, "run_dir": folder if journalled else None}
        er.minimize(
            partial(busy, 0.001), BOX, er.searchers.PSO(population=100), COUNT, 0, **options
        )


def study(journalled, trials=100):
    def objective(trial):
        return busy(0.001, np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(BOX.dim)]))

    with tempfile.TemporaryDirectory() as folder:
        storage = JournalStorage(JournalFileBackend(f"{folder}/log")) if journalled else None
        sampler = optuna.samplers.RandomSampler(seed=0)
        optuna.create_study(storage=storage, sampler=sampler).optimize(objective, trials)


def cost(name, run, count):
    plain, journalled = (best_time(partial(run, kept), 2) for kept in (False, True))
    return {
        "1 ms evaluations": name,
        "Extra time": f"{journalled / plain - 1:.1%}",
        "Microseconds an evaluation": f"{(journalled - plain) / count * 1e6:,.0f}",
    }


def long_run(count):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", MILLION, folder, str(count)]
        (first, _), (again, peak) = (json.loads(subprocess.check_output(command)) for _ in range(2))
        opening = best_time(partial(er.load_run, folder), 2)
        status = [sys.executable, "-m", "evoray", "status", folder]
        asking = best_time(partial(subprocess.check_output, status), 2)
        size = sum(path.stat().st_size for path in Path(folder).glob("journal/*"))
    return {
        "Evaluations": f"{count:,}",
        "First run": f"{first:.1f} s",
        "Resume": f"{again:.1f} s",
        "Peak memory of the resume": f"{peak:.0f} MiB",
        "`er.load_run`": f"{opening:.2f} s",
        "`evoray status`": f"{asking:.2f} s",
        "Journal": f"{size / 2**20:.0f} MiB",
    }


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    long_runs = [long_run(count) for count in (100_000, 1_000_000)]
    costs = [cost("evoray, inline", partial(search, "inline"), COUNT)]
    costs.append(cost("evoray, on Ray", partial(search, "local"), COUNT))
    costs.append(cost("Optuna's journal file", study, 100))
    publish(
        "Run folders",
        """The same search with and without a run folder, dimension 30. The long runs are `pso` on a
scalar sphere, each evaluation journalled by itself, and resumed in a new process.""",
        costs,
        long_runs,
    )


if __name__ == "__main__":
    main()

"""Runs every benchmark, each in a process of its own; `--publish` rewrites docs/benchmarks.md."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.common import ROOT

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def modules(folder):
    paths = sorted((ROOT / "benchmarks" / folder).glob("[a-z]*.py"))
    return [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]


def run(module, **environment):
    start, command = time.perf_counter(), [sys.executable, "-m", module, *sys.argv[1:]]
    passed = subprocess.run(command, env=os.environ | environment).returncode == 0
    verb = "took" if passed else "failed after"
    print(f"{module} {verb} {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return [] if passed else [module]


def main():
    quality = modules("quality/models") + modules("quality/search")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(partial(run, **ONE_THREAD), quality))
    failures += map(run, [*modules("speed"), "benchmarks.summary"])
    failed = [module for each in failures for module in each]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


main()

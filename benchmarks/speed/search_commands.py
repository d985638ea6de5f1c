"""What a user waits for with each feature of `evoray search`, inline and on Ray."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import ROOT, best_time, publish

BUDGET = 1000
SPACES = {
    "box": {"type": "box", "lower": [-5] * 10, "upper": 5},
    "mixed": {
        "rate": {"type": "real", "low": 1e-4, "high": 1, "log": True},
        "size": {"type": "integer", "low": 1, "high": 200},
        "kind": {"type": "choice", "options": [*"abc"]},
    },
    "order": {"type": "permutation", "n": 40},
    "bits": {"type": "bits", "n": 40},
}
# `--prior` takes the run of the first case.
CASES = {
    "Real numbers": "{quick}:rugged --space box.json",
    "A mixed space": "{quick}:mixed --space mixed.json",
    "A permutation": "{quick}:tour --space order.json",
    "Bits": "{quick}:quadratic --space bits.json",
    "Constraints": "{quick}:constrained --space box.json",
    "Two objectives": "{quick}:two_aims --space box.json",
    "`--allowed`": "{quick}:rugged --space box.json --allowed {quick}:small_sum",
    "Early stopping, 10 reports": "{quick}:training --space box.json",
    "`--prior`": "{quick}:rugged --space box.json --prior 0-inline-{budget}",
    "`--command`, a tenth of the budget": "--command 'echo {{rate}}' --space mixed.json",
}


def seconds(folder, arguments, out, cluster, budget, more=0.0):
    arguments = arguments.format(quick="benchmarks.problems.quick", budget=budget)
    budget //= 10 if arguments.startswith("--command") else 1
    arguments += f" --budget {budget + int(more * budget)} --cluster {cluster}"
    arguments += f" --out {out}-{cluster}-{budget}"
    command = [sys.executable, "-m", "evoray", "search", *shlex.split(arguments)]
    run = partial(subprocess.run, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)})
    return f"{best_time(partial(run, command, check=True, capture_output=True), 1):.1f}"


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, space in SPACES.items():
            Path(folder, f"{name}.json").write_text(json.dumps(space))
        timers = {
            name: partial(seconds, folder, arguments, number)
            for number, (name, arguments) in enumerate(CASES.items())
        }
        timers["Resuming the first, for a tenth more"] = partial(timers["Real numbers"], more=0.1)
        for name, time in timers.items():
            rows.append({"Search": name})
            for size, budget in ("Usual", BUDGET), ("10x", 10 * BUDGET):
                rows[-1][size] = time("inline", budget)
                rows[-1][f"{size}, on Ray"] = time("local", budget)
    publish(
        "A search's features from the command line",
        f"""Seconds for a whole `evoray search` of
[the same objectives](#the-cost-of-a-searchs-features), with a budget of {BUDGET:,} and ten times
that, and no seed. Each writes a run folder and its report. "On Ray" forces the embedded Ray, which
does not pay for objectives this quick, and counts starting it.""",
        rows,
    )


if __name__ == "__main__":
    main()

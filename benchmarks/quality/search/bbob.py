"""Every searcher on BBOB, beside pycma's BIPOP and pygmo's de1220."""

import json
import time

import numpy as np

from benchmarks.common import publish, run_peer
from evoray.search.trace import Trace
from tests.searchers.bbob import share_and_area, suite, trace

SCORES = (
    "Share is the part of 51 targets, from 100 down to 1e-8 above the optimum, that is reached in "
    "1,000 evaluations a dimension. Area is the mean of that share over log(evaluations), so it "
    "rewards arriving early."
)


def row(name, traces, runs, seconds):
    share, area = share_and_area(traces, runs[0].dim)
    scores = {"Share": f"{share:.3f}", "Area": f"{area:.3f}", "CPU, s": f"{seconds:.1f}"}
    return {"Searcher": name} | scores


def own_row(searcher, runs, variant="", **options):
    start = time.process_time()
    traces = [trace(searcher, run, **options) for run in runs]
    return row(f"`{searcher}`{variant}", traces, runs, time.process_time() - start)


def peer_row(library, method, runs):
    found = run_peer("optimizers", "bbob_runs.py", method, json.dumps(runs))
    traces = [Trace(*map(np.array, pair)) for pair in found["traces"]]
    return row(f"{library} {method}", traces, runs, found["seconds"])


def main():
    runs = suite()
    publish(
        "Search quality on BBOB",
        f"The 24 noiseless functions in 10 dimensions, instances 1-3. {SCORES} Differences in "
        "share under 0.04 are noise. `auto` and BIPOP begin at the centre of the box, which is a "
        "good point of a few of these functions; the second row shows `auto` without that help. "
        "In the next two it sees only a float32 of the distance from the optimum, or of the value. "
        "Optima lie as far as 1,000 from zero, so the last hides distances below about 1e-5.",
        [
            own_row("auto", runs),
            own_row("auto", runs, ", from a random point", random_start=True),
            own_row("auto", runs, ", errors as float32", seen=lambda f, low: np.float32(f - low)),
            own_row("auto", runs, ", values as float32", seen=lambda f, _: np.float32(f)),
            own_row("cmaes", runs),
            peer_row("pycma", "BIPOP", runs),
            own_row("de", runs),
            peer_row("pygmo", "de1220", runs),
            *(own_row(name, runs) for name in ("pso", "ga", "dmo", "ep", "random")),
        ],
    )


if __name__ == "__main__":
    main()

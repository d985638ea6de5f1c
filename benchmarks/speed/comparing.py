"""A whole comparison on BBOB, inline and on Ray, beside a sample of the same study in mealpy."""

import time

import evoray as er
from benchmarks.common import publish, run_peer

SEARCHERS, DIM, BUDGET, REPEATS = ["ep", "ga", "pso", "dmo"], 10, 10_000, 10
TABLES = "runs", "scores", "ranks", "tests", "problem_tests", "curves", "ecdf"


def study(cluster):
    started = time.perf_counter()
    result = er.compare(SEARCHERS, er.studies.bbob(dim=DIM), BUDGET, REPEATS, cluster=cluster)
    tables = [getattr(result, name) for name in TABLES]
    return tables, time.perf_counter() - started


def main():
    populations = [er.searchers.resolve(name).population for name in SEARCHERS]
    sample = run_peer("mealpy", "mealpy_study.py", DIM, BUDGET, *populations)
    inline, inline_seconds = study("inline")
    on_ray, ray_seconds = study("local")
    assert all(one.equals(other) for one, other in zip(inline, on_ray, strict=True))
    runs = inline[0]
    assert (runs["evaluations"] == BUDGET).all()
    peer_seconds = sample["seconds"] * runs["evaluations"].sum() / sample["evaluations"]
    times = {
        f"mealpy, one core (scaled from {sample['runs']} runs)": peer_seconds,
        "evoray, one core": inline_seconds,
        "evoray on Ray, starting it included": ray_seconds,
    }
    publish(
        "Comparing searchers",
        f"EP, GA, PSO and DMO on BBOB's 24 functions in {DIM} dimensions, {REPEATS} repeats of "
        f"{BUDGET:,} evaluations: {len(runs)} runs. evoray's times include its imports, tests and "
        "curves, and its tables are identical inline and on Ray. mealpy's time is for the runs "
        "alone, each function once with the searchers taking turns, at evoray's population sizes.",
        [
            {"Study": name, "Seconds": f"{seconds:.1f}", "Speed": f"{peer_seconds / seconds:.1f}x"}
            for name, seconds in times.items()
        ],
    )


if __name__ == "__main__":
    main()

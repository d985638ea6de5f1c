"""`nsga2` beside pymoo's: hypervolume and time at equal budgets."""

import time

import numpy as np

import evoray as er
from benchmarks.common import publish, run_peer
from evoray.searchers.nsga2 import survivors
from tests.searchers.fronts import PROBLEMS, hypervolume

BUDGET = 20_000
SEEDS = 3
POPULATION = 100


def last_population(values):
    """Replays survival: pymoo returns its last population, and evoray the whole run's front."""
    kept = values[:0]
    for batch in np.split(values, len(values) // POPULATION):
        kept = np.concatenate([batch, kept])
        kept = kept[survivors(kept, POPULATION)]
    return kept


def ours(objective, dim, seed):
    start = time.perf_counter()
    result = er.minimize(
        objective, er.Box([0] * dim, 1), "nsga2", BUDGET, seed, vectorized=True, show_progress=False
    )
    front = result.front_values
    return time.perf_counter() - start, last_population(result.values), front


def mean_volume(fronts):
    return np.mean([hypervolume(front) for front in fronts])


def main():
    peers, rows = run_peer("optimizers", "pymoo_fronts.py", BUDGET, SEEDS), []
    for name, (objective, dim) in PROBLEMS.items():
        runs = [ours(objective, dim, seed) for seed in range(SEEDS)]
        seconds, populations, fronts = zip(*runs, strict=True)
        peer_seconds, peer_fronts = zip(*peers[name], strict=True)
        rows.append(
            {
                "Problem": name.upper(),
                "Last population, evoray": f"{mean_volume(populations):.4f}",
                "Last population, pymoo": f"{mean_volume(peer_fronts):.4f}",
                "`result.front`": f"{mean_volume(fronts):.4f}",
                "evoray, s": f"{min(seconds):.3f}",
                "pymoo, s": f"{min(peer_seconds):.3f}",
                "Speed-up": f"{min(peer_seconds) / min(seconds):.1f}x",
            }
        )
    publish(
        "Several objectives",
        f"NSGA-II with a population of {POPULATION} and {BUDGET:,} vectorised evaluations. Mean "
        f"hypervolume over {SEEDS} seeds, up to 1.1 in each objective; higher is better. evoray's "
        "time includes finding the front among all of the run's evaluations.",
        rows,
    )


if __name__ == "__main__":
    main()

"""evoray's searchers inside Optuna, beside Optuna's own sampler, with trials in parallel."""

import ioh
import numpy as np
import optuna

from benchmarks.common import publish
from evoray.integrations import OptunaSampler

DIM, TRIALS, INSTANCE = 5, 200, 7
FUNCTIONS = range(1, 25, 2)
WORKERS = (1, 8, 48)
SAMPLERS = {
    "evoray auto": lambda seed: OptunaSampler("auto", TRIALS, seed),
    "evoray cmaes": lambda seed: OptunaSampler("cmaes", TRIALS, seed),
    "evoray de": lambda seed: OptunaSampler("de", TRIALS, seed),
    "Optuna TPE": lambda seed: optuna.samplers.TPESampler(seed=seed),
    "Optuna random": lambda seed: optuna.samplers.RandomSampler(seed=seed),
}


def gap(sampler, function, workers):
    """How far above the optimum a study ends, with `workers` trials always in flight."""
    problem = ioh.get_problem(function, INSTANCE, DIM)
    study, rng, running = optuna.create_study(sampler=sampler), np.random.default_rng(0), []
    for number in range(TRIALS):
        trial = study.ask()
        point = [trial.suggest_float(f"x{axis}", -5, 5) for axis in range(DIM)]
        running.append((number + workers * rng.lognormal(0, 0.5), trial, problem(point)))
        running.sort(key=lambda entry: entry[0])
        if len(running) == workers:
            study.tell(*running.pop(0)[1:])
    return max(problem.state.current_best.y - problem.optimum.y, 1e-8)


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = []
    for name, make in SAMPLERS.items():
        rows.append({"Sampler": name})
        for workers in WORKERS:
            gaps = [gap(make(function), function, workers) for function in FUNCTIONS]
            rows[-1][f"{workers} at a time"] = f"{np.exp(np.log(gaps).mean()):.3g}"
    publish(
        "Searchers inside Optuna",
        f"Distance from the optimum after {TRIALS} trials (geometric mean over BBOB's "
        f"{len(FUNCTIONS)} odd-numbered functions, dim {DIM}, one run each; lower is better). "
        "Parallel trials are simulated, with log-normal durations.",
        rows,
    )


if __name__ == "__main__":
    main()

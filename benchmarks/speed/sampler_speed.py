"""What a trial costs in an Optuna study, by sampler."""

from functools import partial

import optuna

from benchmarks.common import best_time, publish
from evoray.integrations import OptunaSampler

DIM = 10
SAMPLERS = {
    "evoray de": lambda trials: OptunaSampler("de", trials, 0),
    "evoray cmaes": lambda trials: OptunaSampler("cmaes", trials, 0),
    "evoray auto": lambda trials: OptunaSampler("auto", trials, 0),
    "Optuna TPE": lambda _: optuna.samplers.TPESampler(seed=0),
    "Optuna NSGA-II": lambda _: optuna.samplers.NSGAIISampler(seed=0),
    "Optuna random": lambda _: optuna.samplers.RandomSampler(seed=0),
}


def sphere(trial):
    return sum((trial.suggest_float(f"x{axis}", -5, 5) - 1) ** 2 for axis in range(DIM))


def run(make, trials):
    study = optuna.create_study(sampler=make(trials))
    study.optimize(sphere, trials)
    assert len(study.get_trials(deepcopy=False)) == trials


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = []
    for name, make in SAMPLERS.items():
        run(make, 30)
        rows.append({"Sampler": name})
        for trials in (100, 1000):
            seconds = best_time(partial(run, make, trials), repeats=1)
            rows[-1][f"{trials:,} trials"] = f"{1000 * seconds / trials:.2f}"
    publish(
        "Cost of a trial in Optuna",
        f"Milliseconds a trial for a sphere of {DIM} parameters in an in-memory study, Optuna's "
        "own bookkeeping included.",
        rows,
    )


if __name__ == "__main__":
    main()

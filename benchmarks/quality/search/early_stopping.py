"""Real trainings that stop early: `auto` beside Optuna's default sampler and its pruners."""

import math
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import optuna

import evoray as er
from benchmarks.common import publish
from benchmarks.problems.trainings import TRAININGS
from benchmarks.quality.search.tuning_deadline import suggest
from evoray.spaces.mixed import as_space

SEEDS, TRAININGS_OF_TIME = range(5), 40
PRUNERS = "Median", "Hyperband", "SuccessiveHalving"
OURS, UNSTOPPED = "`auto`", "`auto`, never stopping"


class Clock:
    """Counts the processor time spent in trainings, without that of the calls to `report`."""

    def __init__(self, train):
        self.train, self.seconds, self.finished = train, 0.0, [(0.0, math.inf)]

    def __call__(self, point, report):
        def untimed(step, value):
            self.seconds += time.process_time()
            try:
                report(step, value)
            finally:
                self.seconds -= time.process_time()

        self.seconds -= time.process_time()
        try:
            loss = self.train(point, untimed)
        finally:
            self.seconds += time.process_time()
        self.finished.append((self.seconds, loss))
        return loss


def with_optuna(clock, parts, pruner, seed, seconds):
    def objective(trial):
        def report(step, value):
            trial.report(value, step)
            if trial.should_prune():
                raise optuna.TrialPruned

        return clock({name: suggest(trial, name, part) for name, part in parts.items()}, report)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed)
    pruner = getattr(optuna.pruners, f"{pruner}Pruner")()
    study = optuna.create_study(sampler=sampler, pruner=pruner, study_name=str(seed))
    while clock.seconds < seconds:
        study.optimize(objective, 1)


def best_so_far(problem, searcher, seed):
    """The best loss after each hundredth of the time."""
    train, parts = TRAININGS[problem]
    space, clock, usual = as_space(parts), Clock(train), Clock(train)
    points = space.decode(space.sample(np.random.default_rng(0), 9))
    train(points[0], lambda *_: None)
    for point in points[1:]:
        usual(point, lambda *_: None)
    seconds = TRAININGS_OF_TIME * usual.seconds / len(points[1:])
    if searcher in PRUNERS:
        with_optuna(clock, parts, searcher, seed, seconds)
    else:
        options = {"early_stopping": searcher == OURS, "cluster": "inline", "show_progress": False}
        er.minimize(clock, parts, seed=seed, callback=lambda _: clock.seconds > seconds, **options)
    times, losses = np.transpose(clock.finished)
    moments = np.linspace(0.01, 1, 100) * seconds
    return np.fmin.accumulate(losses)[times.searchsorted(moments, "right") - 1]


def row(problem, medians):
    pruner = min(PRUNERS, key=lambda name: medians[name][-1])

    def time_to_match(name):
        reached = np.flatnonzero(medians[name] <= medians[pruner][-1])
        return f"{(reached[0] + 1) / 100:.2f}" if len(reached) else "over 1"

    return {
        "Training": problem,
        "Optuna's loss": f"{medians[pruner][-1]:.4f} ({pruner})",
        "Loss of `auto`": f"{medians[OURS][-1]:.4f}",
        "Time to match": time_to_match(OURS),
        "The same, never stopping": time_to_match(UNSTOPPED),
    }


def main():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        runs = {
            problem: {
                name: [pool.submit(best_so_far, problem, name, seed) for seed in SEEDS]
                for name in (*PRUNERS, OURS, UNSTOPPED)
            }
            for problem in TRAININGS
        }
        rows = [
            row(problem, {n: np.median([r.result() for r in rs], axis=0) for n, rs in each.items()})
            for problem, each in runs.items()
        ]
    publish(
        "Stopping trainings early",
        f"Each search gets the processor time of {TRAININGS_OF_TIME} whole trainings of random "
        "settings, on one worker; its own time is not counted. Losses are on validation data, "
        f"and are medians of {len(SEEDS)} seeds. Optuna runs TPE with whichever of three pruners, "
        "at their defaults, ends best on that training. Time to match is the share of the time "
        "after which `auto` has Optuna's final loss. Nothing was tuned on these trainings.",
        rows,
    )


if __name__ == "__main__":
    main()

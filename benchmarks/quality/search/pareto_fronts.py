"""Several objectives: hypervolume and time beside Optuna's default sampler and pymoo."""

import time

import numpy as np
import optuna
from moocore import filter_dominated

import evoray as er
from benchmarks.common import publish, run_peer
from benchmarks.peers.front_problems import PROBLEMS, TUNED
from evoray.studies.comparison.fronts import hypervolumes

SMALL, MIDDLE, LARGE = 200, 2000, 20_000
SEEDS = 3
REFERENCE = 1.1


def ours(problem, searcher, budget, seed):
    def objective(points):
        values, limits = problem.evaluate(points)
        return er.Outcome(values, constraints=limits) if limits.size else values

    box, start = er.Box(problem.lower, problem.upper), time.process_time()
    options = {"vectorized": True, "cluster": "inline", "show_progress": False}
    front = er.minimize(objective, box, searcher, budget, seed, **options).front_values
    return time.process_time() - start, front


def optunas(problem, seed):
    def objective(trial):
        bounds = enumerate(zip(problem.lower, problem.upper, strict=True))
        values, limits = problem.evaluate([[trial.suggest_float(f"x{i}", *b) for i, b in bounds]])
        trial.set_user_attr("limits", limits[0].tolist())
        return values[0].tolist()

    values, limits = problem.evaluate([problem.upper])
    constraints = (lambda trial: trial.user_attrs["limits"]) if limits.size else None
    sampler = optuna.samplers.TPESampler(seed=seed, constraints_func=constraints)
    study = optuna.create_study(directions=["minimize"] * values.size, sampler=sampler)
    start = time.process_time()
    study.optimize(objective, SMALL)
    seconds = time.process_time() - start
    met = [t.values for t in study.trials if max(t.user_attrs["limits"], default=0) <= 0]
    return seconds, np.reshape(met, (-1, values.size))


def mean_share(runs, joint):
    """Of the hypervolume of the `joint` front."""
    reference = joint.min(axis=0) + REFERENCE * np.ptp(joint, axis=0)

    def volume(front):
        margins = reference - np.reshape(front, (-1, len(reference)))
        return hypervolumes(np.ones(len(margins)), margins, exact=len(reference) <= 3).sum()

    return np.mean([volume(front) for _, front in runs]) / volume(joint)


def mean_seconds(runs):
    return np.mean([seconds for seconds, _ in runs])


def rows_of(name, pymoo):
    problem, seeds = PROBLEMS[name], range(SEEDS)
    small, middle, large = (
        [ours(problem, "auto", budget, seed) for seed in seeds] for budget in (SMALL, MIDDLE, LARGE)
    )
    nsga2 = [ours(problem, "nsga2", LARGE, seed) for seed in seeds]
    tpe = [optunas(problem, seed) for seed in seeds]
    finals = [front for runs in (large, nsga2, *pymoo.values()) for _, front in runs]
    joint = filter_dominated(np.vstack(finals))
    peers = {method: mean_share(runs, joint) for method, runs in pymoo.items()}
    best = max(peers, key=peers.get)
    label = {"Problem": name, "Set aside": "no" if name in TUNED else "yes"}
    few = {
        f"`auto`, {SMALL}": f"{mean_share(small, joint):.3f}",
        f"Optuna, {SMALL}": f"{mean_share(tpe, joint):.3f}",
        f"`auto`, {MIDDLE:,}": f"{mean_share(middle, joint):.3f}",
        f"`auto`, {SMALL}, s": f"{mean_seconds(small):.1f}",
        "Optuna, s": f"{mean_seconds(tpe):.1f}",
    }
    many = {
        f"`auto`, {LARGE:,}": f"{mean_share(large, joint):.4f}",
        "`nsga2`": f"{mean_share(nsga2, joint):.4f}",
        "pymoo's NSGA-II": f"{peers['NSGA-II']:.4f}",
        "pymoo's best": f"{peers[best]:.4f} ({best})",
        "`auto`, s": f"{mean_seconds(large):.2f}",
        "`nsga2`, s": f"{mean_seconds(nsga2):.2f}",
        "pymoo's NSGA-II, s": f"{mean_seconds(pymoo['NSGA-II']):.2f}",
    }
    return label | few, label | many


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pymoo = run_peer("optimizers", "pymoo_fronts.py", LARGE, SEEDS)
    tables = zip(*(rows_of(name, pymoo[name]) for name in PROBLEMS), strict=True)
    publish(
        "Several objectives",
        "A score is the hypervolume of a run's feasible evaluations, divided by that of the "
        f"joint front of all runs of {LARGE:,} evaluations, and averaged over {SEEDS} seeds. The "
        "number in a heading is the budget. The reference point lies a tenth beyond that front. "
        "Optuna runs its default sampler, and is given the constraints. "
        "pymoo's best is that of NSGA-II, NSGA-III and, up to three objectives, SMS-EMOA. Times "
        "are processor seconds for a run. No choice in `auto` was tuned on the problems set aside.",
        *tables,
    )


if __name__ == "__main__":
    main()

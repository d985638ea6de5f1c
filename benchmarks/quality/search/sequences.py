"""How well `auto` searches permutations and bits, beside pymoo's GA and a (1+1) EA."""

from itertools import product

import numpy as np

import evoray as er
from benchmarks.common import DATA, publish, run_peer
from benchmarks.peers.sequence_problems import OPTIMA, named

FOLDER = DATA / "search" / "orders"
SEEDS = 2
ORDER_BUDGETS, BIT_BUDGETS = (2000, 20_000), (500, 5000)
SET_ASIDE = (
    *("flow_shop-50", "linear_ordering-60", "asymmetric_tour-60", "plane_tour-200"),
    *("open_path-50", "tardiness-50", "waiting_times-40", "arrangement-40", "deliveries-48"),
)
PBO_SUITES = {"100 bits, instance 1": "1-100", "Set aside: 144 bits, instance 53": "53-144"}


def by_evoray(names, budgets, kind):
    """The least loss for each problem, seed and budget. Each budget has a run of its own."""
    options = {"vectorized": True, "cluster": "inline", "show_progress": False}
    found = [
        er.minimize(problem.cost, kind(problem.n), "auto", budget, seed, **options).value
        for problem in (named(name, FOLDER) for name in names)
        for seed, budget in product(range(SEEDS), budgets)
    ]
    return np.reshape(found, (len(names), SEEDS, -1))


def by_pymoo(names, budgets):
    runs = [f"{name}:{budgets[-1]}:{seed}" for name, seed in product(names, range(SEEDS))]
    traces = run_peer("optimizers", "sequence_runs.py", FOLDER, *runs)
    found = [trace[:budget][-1] for trace in traces for budget in budgets]
    return np.reshape(found, (len(names), SEEDS, -1))


def one_plus_one(problem, budgets, seed):
    """Flips each bit with probability 1/n, and spends no evaluation on an unchanged string."""
    rng = np.random.default_rng(seed)
    x = rng.integers(2, size=(1, problem.n))
    trace = [problem.cost(x)[0]]
    while len(trace) < budgets[-1]:
        if (flips := rng.random(problem.n) < 1 / problem.n).any():
            loss = problem.cost(x ^ flips)[0]
            x = x ^ flips if loss <= trace[-1] else x
            trace.append(min(loss, trace[-1]))
    return [trace[budget - 1] for budget in budgets]


def order_table(names, heading, shown):
    found = {
        "`auto`": by_evoray(names, ORDER_BUDGETS, er.Permutation),
        "pymoo": by_pymoo(names, ORDER_BUDGETS),
    }
    bests = np.min(list(found.values()), axis=(0, 2, 3))
    bests = np.array([OPTIMA.get(name, best) for name, best in zip(names, bests, strict=True)])
    rows = [{heading: name} for name in (*map(shown, names), "Mean")]
    for (column, budget), (title, losses) in product(enumerate(ORDER_BUDGETS), found.items()):
        excess = 100 * (losses[..., column].mean(axis=1) / bests - 1)
        for row, value in zip(rows, [*excess, excess.mean()], strict=True):
            row[f"{title}, {budget:,}"] = f"{value:.1f}"
    return rows


def bit_rows(title, suffix):
    names = [f"pbo-{function}-{suffix}" for function in range(1, 26)]
    ours = by_evoray(names, BIT_BUDGETS, er.Bits).mean(axis=1)
    climbs = [[one_plus_one(named(n, FOLDER), BIT_BUDGETS, s) for s in range(SEEDS)] for n in names]
    rivals = {"(1+1) EA": climbs, "pymoo": by_pymoo(names, BIT_BUDGETS)}
    for column, budget in enumerate(BIT_BUDGETS):
        row = {"PBO suite": title, "Evaluations": f"{budget:,}"}
        for rival, losses in rivals.items():
            lead = np.round(np.mean(losses, axis=1) - ours, 9)[:, column]
            row[f"Against {rival}"] = f"{sum(lead > 0)} / {sum(lead == 0)} / {sum(lead < 0)}"
        yield row


def main():
    publish(
        "Permutations and bits",
        f"Means of {SEEDS} seeds. pymoo's GA has a population of 20, with order crossover and "
        "inversion, or two-point crossover and bit flips. The first table gives per cent above "
        "the optimum for TSPLIB and QAPLIB problems, on which `auto` was tuned. The second has "
        "generated problems that were set aside, in per cent above the best of any run; smaller "
        "problems of its first three kinds were used in tuning. The third counts the 25 functions "
        "of IOH's PBO suite on which `auto` with `Bits` is better / equal / worse.",
        order_table(list(OPTIMA), "Problem", lambda name: name.partition(".")[0]),
        order_table(SET_ASIDE, "Set aside", lambda name: name.replace("_", " ").replace("-", ", ")),
        [row for suite in PBO_SUITES.items() for row in bit_rows(*suite)],
    )


if __name__ == "__main__":
    main()

"""What each feature of a search costs beside the objective, and how that grows with the budget."""

import tempfile
import time
from functools import partial

import evoray as er
from benchmarks.common import publish
from benchmarks.problems import quick

BUDGET = 1000
BOX = er.Box([-5.0] * 10, 5.0)
MIXED = {
    "rate": er.Real(1e-4, 1, log=True),
    "size": er.Integer(1, 200),
    "kind": er.Choice([*"abc"]),
}


def search(objective=quick.rugged, space=BOX, searcher="auto", **options):
    options |= {"seed": 0, "cluster": "inline", "show_progress": False}
    return partial(er.minimize, objective, space, searcher, **options)


def ask_and_tell(budget, **options):
    loop, running = er.Search(BOX, "auto", budget, 0, **options), []
    while not loop.done:
        running += loop.ask(options.get("workers", 1) - len(running))
        id, point = running.pop(0)
        loop.tell(id, quick.rugged(point))


def cases(folder):
    """Each takes a budget. `Resuming` finds the run that `A run folder` left."""

    def stored(budget, more=0):
        return search(run_dir=f"{folder}/{budget}")(budget + more)

    def compare(budget):
        problems = [er.studies.Problem(quick.rugged, BOX, name="rugged")]
        er.compare(["ga", "pso"], problems, budget=budget, repeats=3, cluster="inline")

    return {
        "Real numbers": search(),
        "A mixed space": search(quick.mixed, MIXED),
        "`Permutation(40)`": search(quick.tour, er.Permutation(40)),
        "`Bits(40)`": search(quick.quadratic, er.Bits(40)),
        "Constraints": search(quick.constrained),
        "Two objectives": search(quick.two_aims),
        "`allowed=`": search(allowed=quick.small_sum),
        "Early stopping, 10 reports": search(quick.training),
        "`prior=`, and its random search": lambda n: search(prior=search(searcher="random")(n))(n),
        "`Command`, a tenth of the budget": lambda n: search(
            er.Command("echo {x}"), {"x": er.Real(0, 1)}, "random"
        )(n // 10),
        "Ask and tell": ask_and_tell,
        "Asynchronous, 8 in flight": partial(ask_and_tell, asynchronous=True, workers=8),
        "A run folder": stored,
        "Resuming": partial(stored, more=10),
        "`compare`, 6 searches": compare,
        "`pso`, a callback that reads `best`": search(searcher="pso", callback=lambda r: r.best),
        "... `tail()`": search(searcher="pso", callback=lambda r: r.tail()),
        "... `history`": search(searcher="pso", callback=lambda r: r.history),
        "`nsga2`, one that reads `front`": search(
            quick.two_aims, BOX, "nsga2", callback=lambda r: r.front
        ),
    }


def cpu_seconds(run, budget):
    start = time.process_time()
    run(budget)
    return time.process_time() - start


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, run in cases(folder).items():
            run(50)  # Imports and compiles.
            usual, large = cpu_seconds(run, BUDGET), cpu_seconds(run, 10 * BUDGET)
            times = {"Usual, s": f"{usual:.3f}", "10x, s": f"{large:.2f}"}
            rows.append({"Search": name, **times, "Growth": f"{large / usual:.1f}x"})
    publish(
        "The cost of a search's features",
        f"""The driver's CPU time for a whole inline search of an objective that takes microseconds,
with a budget of {BUDGET:,} and ten times that. The searcher is `auto` unless one is named. It fits
models for small budgets only, so a larger budget can take less time.""",
        rows,
    )


if __name__ == "__main__":
    main()

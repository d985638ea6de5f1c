"""How long the plots of a search take, for a page and as a report."""

import json
import tempfile
from functools import partial

import optuna
from optuna import visualization

import evoray as er
from benchmarks.common import best_time, publish
from evoray.reports.charts.interactive import to_plotly
from evoray.reports.search.catalogue import plots_for
from evoray.search.digest import SearchDigest

BOX = er.Box([-5.0] * 9, 5.0)
OPTUNAS = {
    "convergence": visualization.plot_optimization_history,
    "slices": visualization.plot_slice,
    "parallel": visualization.plot_parallel_coordinate,
}


def search(count):
    searcher = er.searchers.PSO(population=200)
    return er.minimize(lambda x: (x * x).sum(axis=1), BOX, searcher, count, 0, vectorized=200)


def for_a_page(result, names=None):
    digest = SearchDigest(result)
    plots = [plot for plot in plots_for(digest) if not plot.slow]
    chosen = [plot for plot in plots if names is None or plot.name in names]
    return json.dumps([to_plotly(plot.chart(digest)) for plot in chosen])


def by_optuna(study):
    return [plot(study).to_json() for plot in OPTUNAS.values()]


def beside_optuna(count):
    result = search(count)
    ours = best_time(partial(for_a_page, result, OPTUNAS))
    theirs = best_time(partial(by_optuna, er.integrations.to_optuna(result)), 1)
    return {
        "Evaluations": f"{count:,}",
        "evoray": f"{ours:.3f} s",
        "Optuna": f"{theirs:.3f} s",
        "Speed-up": f"{theirs / ours:.0f}x",
    }


def all_plots(count):
    result = search(count)
    with tempfile.TemporaryDirectory() as folder:
        report = best_time(partial(er.reports.write_report, result, folder), 1)
    return {
        "Evaluations": f"{count:,}",
        "All but the importances, as JSON": f"{best_time(partial(for_a_page, result)):.2f} s",
        "Size": f"{len(for_a_page(result)) / 1000:,.0f} kB",
        "The whole report": f"{report:.1f} s",
    }


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    all_plots(200), beside_optuna(200)  # These load the libraries.
    publish(
        "Plots of a search",
        """`pso` on a sphere in 9 dimensions, from a result in memory. The first table times
convergence, slices and parallel coordinates as plotly JSON. Optuna draws every trial, and evoray a
sample. The whole report includes the importances, and each figure as SVG and PDF.""",
        [beside_optuna(count) for count in (500, 5000)],
        [all_plots(count) for count in (1000, 1_000_000)],
    )


if __name__ == "__main__":
    main()

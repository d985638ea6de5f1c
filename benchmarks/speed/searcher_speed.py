"""What a searcher and the loop cost for each evaluation, beside their peers."""

import numpy as np
from scipy.optimize import differential_evolution

import evoray as er
from benchmarks.common import best_time, publish, run_peer
from evoray.cluster import limit_threads
from evoray.searchers import DE, DMO, EP, GA, PSO


def sphere(x):
    return np.dot(x, x)


def spheres(points):
    return np.einsum("ij,ij->i", points, points)


def timed(run, repeats=3):
    values = []
    return best_time(lambda: values.append(run()), repeats), values[0]


def ours(searcher, dim, budget, vectorized):
    objective, box = spheres if vectorized else sphere, er.Box([-3] * dim, 7)
    options = {"vectorized": vectorized, "cluster": "inline", "show_progress": False}
    return timed(lambda: er.minimize(objective, box, searcher, budget, 0, **options).value)


def with_scipy(dim, population, generations):
    return differential_evolution(
        lambda columns: spheres(columns.T),
        [(-3, 7)] * dim,
        init=np.random.default_rng(0).uniform(-3, 7, (population, dim)),
        maxiter=generations - 1,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=0,
    ).fun


def row(name, dim, budget, own, peer_name, peer):
    return {
        "Searcher": f"`{name}`",
        "Dim": dim,
        "Peer": peer_name,
        "evoray, µs": f"{own[0] / budget * 1e6:.2f}",
        "Peer, µs": f"{peer[0] / budget * 1e6:.2f}",
        "Speed-up": f"{peer[0] / own[0]:.1f}x",
        "Best, evoray": f"{own[1]:.2g}",
        "Best, peer": f"{peer[1]:.2g}",
    }


def scalar_rows():
    peers = run_peer("mealpy", "mealpy_sphere.py", 30, 100, 100)
    for name, searcher in {"ep": EP, "ga": GA, "pso": PSO, "dmo": DMO}.items():
        budget, *peer = peers[name]
        yield row(name, 30, budget, ours(searcher(100), 30, budget, False), "mealpy", peer)


def vectorised_rows(dim, population, generations):
    peers = run_peer("optimizers", "vectorised_sphere.py", dim, population, generations, 2)
    peers["SciPy"] = timed(lambda: with_scipy(dim, population, generations), 2)
    budget = population * generations
    for name, searcher, rivals in [
        ("pso", PSO, ["pyswarms", "pygmo pso"]),
        ("de", DE, ["SciPy", "pygmo de"]),
    ]:
        own = ours(searcher(population), dim, budget, True)
        yield from (row(name, dim, budget, own, rival, peers[rival]) for rival in rivals)


def main():
    with limit_threads(1):
        tables = (
            [*scalar_rows()],
            [*vectorised_rows(30, 100, 300), *vectorised_rows(1000, 1000, 20)],
        )
    publish(
        "Searcher overhead",
        "Microseconds an evaluation of a sphere, with the objective and a whole `minimize` call "
        "included, at equal budgets. The first table has a scalar objective and the second a "
        "vectorised one (pygmo's `de` takes only scalar ones). The population is 100 in 30 "
        "dimensions and 1,000 in 1,000. There evoray's time includes storing every point, and "
        "varies with how fast the system supplies new memory.",
        *tables,
    )


if __name__ == "__main__":
    main()

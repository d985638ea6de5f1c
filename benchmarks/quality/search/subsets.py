"""How well each searcher finds a subset of genes."""

import numpy as np
from scipy.stats import rankdata

import evoray as er
from benchmarks.common import DATA, publish
from evoray.studies.comparison.gene_problem import GeneSelection

TABLES = "breast_gravier", "colon_alon", "lung_bhattacharjee", "mll_armstrong", "stjude_yeoh"
SEARCHERS = "auto", "ga", "pso", "dmo", "de", "ep", "random"
BUDGETS = 300, 3000
SEEDS = 6


def problems():
    for table in TABLES:
        data = er.datasets.read(DATA / "tables" / f"{table}.csv.gz")
        for fitness, size in ("ridge", 10), ("knn", 5):
            yield GeneSelection(data.X, data.y, max_features=size, fitness=fitness).build(0, 0)


def best_fitness(problem, searcher, budget, seed):
    options = {"vectorized": True, "cluster": "inline", "show_progress": False}
    return er.maximize(problem.objective, problem.space, searcher, budget, seed, **options).value


def main():
    runs = [(problem, seed) for problem in problems() for seed in range(SEEDS)]
    rows = [{"Searcher": f"`{searcher}`"} for searcher in SEARCHERS]
    for budget in BUDGETS:
        found = np.array(
            [[best_fitness(p, s, budget, seed) for s in SEARCHERS] for p, seed in runs]
        )
        for row, rank, values in zip(rows, rankdata(-found, axis=1).T, found.T, strict=True):
            row[f"Mean rank, {budget:,}"] = f"{rank.mean():.2f}"
            row[f"Fitness, {budget:,}"] = f"{values.mean():.3f}"
    publish(
        "Searching gene subsets",
        f"{len(TABLES)} expression sets, each with ridge fitness on at most 10 genes and k-NN "
        f"fitness on at most 5, out of all genes; {SEEDS} seeds; budgets of {BUDGETS[0]} and "
        f"{BUDGETS[1]:,} evaluations. The fitness is what the search maximises. It measures the "
        "searcher and is not an accuracy on new samples.",
        rows,
    )


if __name__ == "__main__":
    main()

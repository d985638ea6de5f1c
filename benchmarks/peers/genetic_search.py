"""sklearn-genetic-opt's best score for each table and seed."""

import json
import random
import sys
import warnings

import numpy as np
from sklearn.svm import SVC
from sklearn_genetic import GASearchCV
from sklearn_genetic.space import Continuous

POPULATION = 10
warnings.simplefilter("ignore")


def scores(X, y, ranges, candidates, seed):
    # It takes no random_state.
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    grid = {name: Continuous(*ends, distribution="log-uniform") for name, ends in ranges.items()}
    search = GASearchCV(
        SVC(max_iter=2000),
        param_grid=grid,
        population_size=POPULATION,
        generations=candidates // POPULATION,
        verbose=False,
        use_cache=False,
    ).fit(X, y)
    # Repeats of a candidate are not counted against it.
    results = search.cv_results_
    distinct = dict(
        zip(
            zip(*(results[f"param_{name}"] for name in grid), strict=True),
            results["mean_test_score"],
            strict=True,
        )
    )
    return list(distinct.values())[:candidates]


tables, (ranges, candidates, seeds) = np.load(sys.argv[1]), json.loads(sys.argv[2])
found = [
    [max(scores(table[:, :-1], table[:, -1], ranges, candidates, seed)) for seed in range(seeds)]
    for table in tables.values()
]
print(json.dumps(found))

"""How many fits EvoSearchCV needs for the score that RandomizedSearchCV ends with."""

import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.stats import loguniform, randint, uniform
from sklearn import datasets
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import RandomizedSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.common import publish
from evoray.models import EvoSearchCV

CANDIDATES, FOLDS, SEEDS, SAMPLES = 60, 5, range(7), 300
KERNEL = {"C": loguniform(1e-3, 1e4), "gamma": loguniform(1e-6, 1e2)}
BOOSTING = {
    "learning_rate": loguniform(0.01, 1),
    "max_depth": randint(1, 7),
    "min_child_weight": loguniform(0.1, 30),
    "subsample": uniform(0.3, 0.7),
    "reg_lambda": loguniform(1e-2, 100),
}
TREE = {"max_depth": randint(1, 15), "min_samples_leaf": randint(1, 60)}
LINEAR = {"alpha": loguniform(1e-7, 10), "l1_ratio": uniform(), "loss": ["hinge", "log_loss"]}
TREES = {"n_estimators": 20, "n_jobs": 1, "max_bin": 32}
FRIEDMAN = datasets.make_friedman1(SAMPLES, noise=1, random_state=0)
CANCER = datasets.load_breast_cancer(return_X_y=True)
DIABETES = datasets.load_diabetes(return_X_y=True)
HASTIE = datasets.make_hastie_10_2(SAMPLES, random_state=0)
PROBLEMS = {
    "SVM, digits": (SVC(), KERNEL, datasets.load_digits(return_X_y=True), None),
    "SVR, Friedman 1": (SVR(max_iter=3000), KERNEL | {"epsilon": uniform(0, 3)}, FRIEDMAN, None),
    "XGBoost, diabetes": (XGBRegressor(**TREES), BOOSTING, DIABETES, None),
    "XGBoost, Hastie": (XGBClassifier(**TREES), BOOSTING, (HASTIE[0], HASTIE[1] > 0), "roc_auc"),
    "Tree, Friedman 1": (DecisionTreeRegressor(random_state=0), TREE, FRIEDMAN, None),
    "SGD, breast cancer": (
        SGDClassifier(penalty="elasticnet", random_state=0),
        LINEAR,
        CANCER,
        None,
    ),
}


def best_by_fits(problem, kind, seed):
    """The best whole candidate's score after each number of fits, and how many were made."""
    warnings.simplefilter("ignore")
    estimator, space, (X, y), scoring = PROBLEMS[problem]
    options = {"n_iter": CANDIDATES, "cv": FOLDS, "scoring": scoring, "refit": False}
    options |= {"cluster": "inline"} if kind is EvoSearchCV else {}
    search = kind(estimator, space, random_state=seed, **options)
    results = search.fit(scale(X[:SAMPLES]), y[:SAMPLES]).cv_results_
    splits = np.array([results[f"split{split}_test_score"] for split in range(FOLDS)])
    fits = np.isfinite(splits).sum(axis=0).cumsum()
    best = np.fmax.accumulate(np.r_[-np.inf, splits.mean(axis=0)])
    return best[fits.searchsorted(np.arange(1, CANDIDATES * FOLDS + 1), "right")], fits[-1]


def row(problem, ours, theirs):
    own, peer = (np.median([best for best, _ in runs], axis=0) for runs in (ours, theirs))
    reached = np.flatnonzero(own >= peer[-1] - 1e-12)
    return {
        "Problem": problem,
        "RandomizedSearchCV's score": f"{peer[-1]:.4f}",
        "EvoSearchCV's score": f"{own[-1]:.4f}",
        "Its fits": f"{np.median([fits for _, fits in ours]):.0f}",
        "Fits to match": reached[0] + 1 if len(reached) else "never",
    }


def main():
    with ProcessPoolExecutor() as pool:
        runs = {
            problem: [
                [pool.submit(best_by_fits, problem, kind, seed) for seed in SEEDS]
                for kind in (EvoSearchCV, RandomizedSearchCV)
            ]
            for problem in PROBLEMS
        }
        rows = [
            row(problem, *([run.result() for run in each] for each in both))
            for problem, both in runs.items()
        ]
    publish(
        "Fits that EvoSearchCV saves",
        f"Both searches try {CANDIDATES} candidates on {FOLDS} folds of {SAMPLES} samples, which "
        f"takes RandomizedSearchCV {CANDIDATES * FOLDS} fits. Scores are the searches' own, and "
        f"medians of {len(SEEDS)} seeds. Fits to match is the number after which EvoSearchCV has "
        "the other's final score. Nothing was tuned on these problems.",
        rows,
    )


if __name__ == "__main__":
    main()
